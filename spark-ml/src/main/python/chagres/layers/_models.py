"""Layers, and the two ways to join them into a model."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypedDict

from chagres.layers._parts import Part, chain

if TYPE_CHECKING:
    from typing_extensions import Unpack

UNKNOWN = -1
"""A size that may differ between predictions."""

Shape = tuple[int, ...]
Built = tuple[list[Part], Shape]


class Options(TypedDict, total=False):
    """What every layer takes."""

    name: str
    trainable: bool
    input_shape: Sequence[int | None]


def show(shape: Shape) -> str:
    """As Keras shows it."""
    return str((None, *(None if size == UNKNOWN else size for size in shape)))


class Symbol:
    """The output of a layer in a functional model. It has a shape, and no values."""

    _serials = itertools.count()

    def __init__(self, shape: Shape, layer: Layer | None = None, inputs: Sequence[Symbol] = ()) -> None:
        self._shape = shape
        self._layer = layer
        self._inputs = inputs
        self._serial = next(self._serials)

    @property
    def shape(self) -> tuple[int | None, ...]:
        """With None for the rows."""
        return (None, *(None if size == UNKNOWN else size for size in self._shape))

    def __add__(self, other: Symbol) -> Symbol:
        from chagres.layers._basic import Add

        return Add()([self, other])


class Input(Symbol):
    """A feature column. Its flat rows get this shape, in C order. One size may be None."""

    def __init__(self, shape: Sequence[int | None] | int, name: str = "") -> None:
        sizes = shape if isinstance(shape, Sequence) else [shape]
        if sum(size is None for size in sizes) > 1 or any(size is not None and size < 1 for size in sizes):
            raise ValueError(f"Input: the sizes {shape} must be above 0, apart from one None")
        super().__init__(tuple(UNKNOWN if size is None else operator.index(size) for size in sizes))
        self.name = name


class Layer:
    """Call it on an ``Input`` or on another layer's output. A layer that is called twice has one set of weights.

    With ``trainable`` false, training leaves its weights and its statistics as they are.
    """

    def __init__(
        self, *, name: str = "", trainable: bool = True, input_shape: Sequence[int | None] | None = None
    ) -> None:
        self.name = name or type(self).__name__
        self.trainable = trainable
        self._input = None if input_shape is None else Input(input_shape)
        self._weights: list[Part] = []

    def __call__(self, inputs: Symbol | Sequence[Symbol]) -> Symbol:
        symbols = list(inputs) if isinstance(inputs, Sequence) else [inputs]
        if not symbols or not all(isinstance(symbol, Symbol) for symbol in symbols):
            raise TypeError(f"{self.name} takes an Input or the outputs of layers, not {inputs!r:.60}")
        return Symbol(self._use([symbol._shape for symbol in symbols])[1], self, symbols)

    def _build(self, shape: Shape) -> Built:
        """The JVM's layers for an input of that shape, in order, and the shape of their output."""
        raise NotImplementedError(f"{self.name}: a layer cannot be written in Python, since training runs none")

    def _build_all(self, shapes: list[Shape]) -> Built:
        if len(shapes) != 1:
            raise self._misfit("one input", *shapes)
        return self._build(shapes[0])

    def _use(self, shapes: list[Shape]) -> Built:
        parts, shape = self._build_all(shapes)
        own = [part for part in parts if part.weighted]
        self._weights = self._weights or own
        if list(map(str, own)) != list(map(str, self._weights)):
            raise self._misfit(f"what fits {self._weights[0]}, which an earlier call made", *shapes)
        shared = iter(self._weights)
        return [self._held(next(shared)) if part.weighted else part for part in parts], shape

    def _held(self, part: Part) -> Part:
        # Moves of an axis must still cancel out, or freezing would change the numbers in the weights' names.
        return part if self.trainable or part.name == "moveAxis" else Part("frozen", part)

    def _misfit(self, expected: str, *shapes: Shape) -> ValueError:
        return ValueError(f"{self.name} takes {expected}, but was given {' and '.join(map(show, shapes))}")

    def _last_size(self, shape: Shape, axes: int | None = None) -> int:
        """The size of the last axis, which must be known."""
        if not shape or shape[-1] == UNKNOWN or axes not in (None, len(shape)):
            raise self._misfit(f"(None, {'..., ' if axes is None else 'size, ' * (axes - 1)}a known size)", shape)
        return shape[-1]


class Network(Layer):
    """A whole model, which can also be a layer of another."""

    def _use(self, shapes: list[Shape]) -> Built:
        parts, shape = self._build_all(shapes)
        return [self._held(part) for part in parts], shape

    def _input_shapes(self) -> list[Shape]:
        raise NotImplementedError

    def describe(self) -> str:
        """The text that ``Layers.parse`` reads in Java, and that a saved stage holds."""
        shapes = self._input_shapes()
        parts = self._use(shapes)[0]
        if len(shapes) > 1:
            each = [chain([Part("input", [i]), Part("reshape", shape)]) for i, shape in enumerate(shapes)]
            return str(chain([Part("branches", each), *parts]))
        return str(chain(parts) if len(shapes[0]) == 1 else Part("shaped", shapes[0], chain(parts)))

    @property
    def output_shape(self) -> tuple[int | None, ...]:
        """With None for the rows."""
        return Symbol(self._use(self._input_shapes())[1]).shape


class Sequential(Network):
    """Layers in a row. The first is an ``Input``, or has an ``input_shape``."""

    def __init__(self, layers: Sequence[Layer | Input] = (), **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self.layers: list[Layer] = []
        for layer in layers:
            self.add(layer)

    def add(self, layer: Layer | Input) -> None:
        """Appends a layer, and checks that it fits."""
        if isinstance(layer, Input) and not self.layers:
            self._input = layer
            return
        if not isinstance(layer, Layer):
            raise TypeError(f"{self.name} takes an Input first, and then layers of chagres.layers, not {layer!r:.60}")
        if not self.layers:
            self._input = self._input or layer._input
        if self._input is not None:
            layer._use([self._use(self._input_shapes())[1]])
        self.layers.append(layer)

    def _input_shapes(self) -> list[Shape]:
        if self._input is None:
            raise ValueError(f"{self.name} does not know the shape of its input. Start it with Input(shape=...)")
        return [self._input._shape]

    def _build(self, shape: Shape) -> Built:
        parts: list[Part] = []
        for layer in self.layers:
            more, shape = layer._use([shape])
            parts += more
        return parts, shape


class Model(Network):
    """The layers that lead from the inputs to the output. The inputs are the ``featuresCols``, in order."""

    def __init__(
        self, inputs: Input | Sequence[Input], outputs: Symbol | Sequence[Symbol], **options: Unpack[Options]
    ) -> None:
        super().__init__(**options)
        self.inputs = list(inputs) if isinstance(inputs, Sequence) else [inputs]
        waiting = list(outputs) if isinstance(outputs, Sequence) else [outputs]
        if len(waiting) != 1:
            raise ValueError(f"{self.name} has {len(waiting)} outputs. Join them with Concatenate, for a custom loss")
        self._input = self.inputs[0] if len(self.inputs) == 1 else None
        self._output = waiting[0]
        steps: dict[Symbol, Layer] = {}
        while waiting:
            symbol = waiting.pop()
            if symbol not in steps and symbol not in self.inputs:
                if symbol._layer is None:
                    raise ValueError(f"{self.name} needs an Input of {show(symbol._shape)} that is not in its inputs")
                steps[symbol] = symbol._layer
                waiting += symbol._inputs
        self._steps = sorted(steps.items(), key=lambda step: step[0]._serial)
        self.layers = list(dict.fromkeys(layer for _, layer in self._steps))

    def _input_shapes(self) -> list[Shape]:
        return [symbol._shape for symbol in self.inputs]

    def _build_all(self, shapes: list[Shape]) -> Built:
        if len(shapes) != len(self.inputs):
            raise self._misfit(f"{len(self.inputs)} inputs", *shapes)
        places: dict[Symbol, int] = {symbol: i for i, symbol in enumerate(self.inputs)}
        known, steps = list(shapes), []
        for symbol, layer in self._steps:
            sources = [places[source] for source in symbol._inputs]
            parts, shape = layer._use([known[source] for source in sources])
            steps.append(chain([Part("input", sources), *parts]))
            places[symbol] = len(known)
            known.append(shape)
        last = places[self._output]
        return [Part("graph", steps) if steps else Part("input", [last])], known[last]
