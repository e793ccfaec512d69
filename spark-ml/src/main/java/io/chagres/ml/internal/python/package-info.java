/** What the Python package calls through Py4J, beyond the public API. */
@org.jspecify.annotations.NullMarked
package io.chagres.ml.internal.python;
