"""Functions for a custom loss, with the names of NumPy and ``keras.ops``. NumPy's own work too, where it has them.

An argument is a traced tensor, a number, or a list or an array of numbers.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from chagres._trace import Axes, Traced, TraceError, call

__all__ = [
    "TraceError", "Traced", "abs", "binary_cross_entropy", "ceil", "clip", "cos", "cosh", "cross_entropy", "cumsum",
    "erf", "exp", "expand_dims", "expm1", "floor", "log", "log1p", "log2", "log10", "log_sigmoid", "log_softmax",
    "logaddexp", "logsumexp", "matmul", "max", "maximum", "mean", "min", "minimum", "one_hot", "power", "relu",
    "reshape", "sigmoid", "sign", "sin", "sinh", "softmax", "softplus", "sqrt", "square", "squeeze", "std",
    "stop_gradient", "sum", "tanh", "var", "where",
]  # fmt: skip


def _unary(function: str) -> Callable[[Any], Traced]:
    return lambda x: call(function, x)


def _binary(function: str) -> Callable[[Any, Any], Traced]:
    return lambda x, y: call(function, x, y)


def _reduction(method: str) -> Callable[..., Traced]:
    def reduce(x: Any, axis: Axes = None, keepdims: bool = False) -> Traced:
        result: Traced = getattr(call("real", x), method)(axis, keepdims)
        return result

    return reduce


abs, sign, square, sqrt, floor, ceil = map(_unary, ("abs", "sign", "square", "sqrt", "floor", "ceil"))
exp, expm1, log, log1p, log2, log10 = map(_unary, ("exp", "expm1", "log", "log1p", "log2", "log10"))
sin, cos, sinh, cosh, tanh = map(_unary, ("sin", "cos", "sinh", "cosh", "tanh"))
sigmoid, relu, erf, stop_gradient = map(_unary, ("sigmoid", "relu", "erf", "detach"))
maximum, minimum, power, logaddexp, matmul = map(_binary, ("maximum", "minimum", "pow", "logaddexp", "matmul"))
sum, mean, max, min, var, std, logsumexp = map(_reduction, ("sum", "mean", "max", "min", "var", "std", "logsumexp"))


def where(condition: Any, if_true: Any, if_false: Any) -> Traced:
    """Chooses value by value. It takes the place of ``if``."""
    return call("where", condition, if_true, if_false)


def clip(x: Traced, min: Any = None, max: Any = None) -> Traced:
    """Within the bounds, either of which may be left out."""
    return x.clip(min, max)


def softplus(x: Any) -> Traced:
    """``log(1 + exp(x))``, without overflow."""
    return logaddexp(x, 0)


def log_sigmoid(x: Traced) -> Traced:
    """``log(sigmoid(x))``, without underflow."""
    return -softplus(-x)


def softmax(x: Traced, axis: int = -1) -> Traced:
    """Probabilities from logits."""
    return call("softmax", x, axis)


def log_softmax(x: Traced, axis: int = -1) -> Traced:
    """The logarithms of ``softmax``, without underflow."""
    return call("logSoftmax", x, axis)


def cumsum(x: Traced, axis: int) -> Traced:
    """The running sums along an axis."""
    return call("cumulativeSum", x, axis)


def expand_dims(x: Traced, axis: int) -> Traced:
    """With a new axis of size 1."""
    return call("expandDims", x, axis)


def squeeze(x: Traced, axis: int = -1) -> Traced:
    """Without an axis of size 1."""
    return x.squeeze(axis)


def reshape(x: Traced, shape: Any) -> Traced:
    """In that shape, with -1 for the rows."""
    return x.reshape(shape)


def one_hot(classes: Traced, num_classes: int) -> Traced:
    """1 at each class and 0 elsewhere, along a new last axis, or in place of a last axis of size 1."""
    return call("oneHot", classes, num_classes)


def cross_entropy(logits: Traced, classes: Traced) -> Traced:
    """The loss of each row, from a logit for each class and the class counted from 0."""
    return call("crossEntropy", logits, classes)


def binary_cross_entropy(logits: Traced, targets: Traced) -> Traced:
    """The loss of each logit, whose target is from 0 to 1."""
    return call("binaryCrossEntropy", logits, targets)
