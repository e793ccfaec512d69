"""Stages of PySpark ML. They need ``--jars chagres-spark-ml.jar``, and no Python on the executors."""

import sys

from chagres._trace import TraceError
from chagres.ml._network import NetworkEstimator, NetworkModel, register_function
from chagres.ml._onnx import OnnxTransformer
from chagres.ml._progress import Epoch

__all__ = ["Epoch", "NetworkEstimator", "NetworkModel", "OnnxTransformer", "TraceError", "register_function"]

# To load a pipeline, PySpark imports each stage's class by its Java name.
sys.modules["io.chagres.ml"] = sys.modules[__name__]
