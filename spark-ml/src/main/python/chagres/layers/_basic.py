"""Dense layers, norms, activations, and the layers that reshape or join."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from chagres.layers._models import UNKNOWN, Built, Layer, Options, Shape
from chagres.layers._parts import Part, channels_first

if TYPE_CHECKING:
    from typing_extensions import Unpack

_ACTIVATIONS = ("linear", "relu", "gelu", "tanh", "sigmoid", "softmax")


def activated(name: str | None) -> list[Part]:
    """The layer of an activation, if it needs one."""
    if name is not None and name not in _ACTIVATIONS:
        raise ValueError(f"there is no activation {name!r}. Use one of {', '.join(_ACTIVATIONS)}")
    return [] if name is None or name == "linear" else [Part(name)]


class Dense(Layer):
    """Over the last axis. As the first layer, it keeps sparse vectors sparse."""

    def __init__(
        self, units: int, activation: str | None = None, use_bias: bool = True, **options: Unpack[Options]
    ) -> None:
        super().__init__(**options)
        self.units, self.activation, self.use_bias = units, activation, use_bias

    def _build(self, shape: Shape) -> Built:
        dense = Part("dense", self._last_size(shape), self.units, bool(self.use_bias), weighted=True)
        return [dense, *activated(self.activation)], (*shape[:-1], self.units)


class Activation(Layer):
    """One of relu, gelu, tanh, sigmoid, softmax and linear."""

    def __init__(self, activation: str, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self.activation = activation

    def _build(self, shape: Shape) -> Built:
        return activated(self.activation), shape


class ReLU(Activation):
    """``Activation("relu")``."""

    def __init__(self, **options: Unpack[Options]) -> None:
        super().__init__("relu", **options)


class Softmax(Activation):
    """``Activation("softmax")``."""

    def __init__(self, **options: Unpack[Options]) -> None:
        super().__init__("softmax", **options)


class Dropout(Layer):
    """In training, zeroes that share of the values and scales up the others."""

    def __init__(self, rate: float, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self.rate = rate

    def _build(self, shape: Shape) -> Built:
        return [Part("dropout", float(self.rate))], shape


class Embedding(Layer):
    """Adds an axis of ``output_dim`` values for each id from 0 to ``input_dim - 1``."""

    def __init__(self, input_dim: int, output_dim: int, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self.input_dim, self.output_dim = input_dim, output_dim

    def _build(self, shape: Shape) -> Built:
        return [Part("embedding", self.input_dim, self.output_dim, weighted=True)], (*shape, self.output_dim)


class BatchNormalization(Layer):
    """The axis of the channels is -1 or 1. As in Keras, ``momentum`` is the share of the old statistics.

    The defaults are PyTorch's, whose statistics catch up within tens of steps, and not within hundreds.
    """

    def __init__(
        self, axis: int = -1, momentum: float = 0.9, epsilon: float = 1e-5, **options: Unpack[Options]
    ) -> None:
        super().__init__(**options)
        self.axis, self.momentum, self.epsilon = axis, momentum, epsilon

    def _build(self, shape: Shape) -> Built:
        if self.axis not in (-1, 1, len(shape)):
            raise self._misfit(f"its channels first or last, and not on axis {self.axis}", shape)
        first = self.axis == 1 or len(shape) == 1
        channels = self._last_size(shape[:1] if first else shape)
        norm = [Part("batchNorm", channels, float(self.epsilon), round(1.0 - self.momentum, 15), weighted=True)]
        return norm if first else channels_first(norm), shape


class LayerNormalization(Layer):
    """Over the last axis."""

    def __init__(self, *, epsilon: float = 1e-5, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self.epsilon = epsilon

    def _build(self, shape: Shape) -> Built:
        return [Part("layerNorm", self._last_size(shape), float(self.epsilon), weighted=True)], shape


class RMSNormalization(Layer):
    """Over the last axis. The default epsilon is the precision of float32."""

    def __init__(self, *, epsilon: float | None = None, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self.epsilon = epsilon

    def _build(self, shape: Shape) -> Built:
        return [Part("rmsNorm", self._last_size(shape), float(self.epsilon or 0), weighted=True)], shape


class Flatten(Layer):
    """Joins all axes of a row."""

    def _build(self, shape: Shape) -> Built:
        return [Part("flatten")], (UNKNOWN if UNKNOWN in shape else math.prod(shape),)


class Reshape(Layer):
    """Gives each row that shape. One size may be -1, for whatever is left."""

    def __init__(self, target_shape: Sequence[int], **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self.target_shape = tuple(target_shape)

    def _build(self, shape: Shape) -> Built:
        result = self.target_shape
        if UNKNOWN not in shape:
            rest = math.prod(shape) // max(1, abs(math.prod(result)))
            result = tuple(rest if size == UNKNOWN else size for size in result)
            if math.prod(result) != math.prod(shape):
                raise self._misfit(f"rows whose values fill {self.target_shape}", shape)
        return [Part("reshape", self.target_shape)], result


class Add(Layer):
    """The sum of a list of inputs of one shape, as ``a + b`` is."""

    def _build_all(self, shapes: list[Shape]) -> Built:
        if len(set(shapes)) != 1:
            raise self._misfit("inputs of one shape", *shapes)
        return [Part("add", [Part("input", list(range(len(shapes))))])], shapes[0]


class Concatenate(Layer):
    """Joins a list of inputs along an axis. Axis 0 is that of the rows."""

    def __init__(self, axis: int = -1, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self.axis = axis

    def _build_all(self, shapes: list[Shape]) -> Built:
        first = shapes[0]
        at = self.axis - 1 if self.axis >= 0 else len(first) + self.axis
        if not 0 <= at < len(first) or len({(len(shape), shape[:at], shape[at + 1 :]) for shape in shapes}) != 1:
            raise self._misfit(f"inputs that differ only on axis {self.axis}", *shapes)
        sizes = [shape[at] for shape in shapes]
        joined = (*first[:at], UNKNOWN if UNKNOWN in sizes else sum(sizes), *first[at + 1 :])
        return [Part("concat", self.axis, [Part("input", list(range(len(shapes))))])], joined
