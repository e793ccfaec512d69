"""Neural networks for PySpark, which train in the JVM.

``chagres.ml`` has the stages, ``chagres.layers`` the layers, and ``chagres.ops`` the functions for a custom loss.
"""
