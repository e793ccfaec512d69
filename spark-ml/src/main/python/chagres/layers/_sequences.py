"""Recurrent layers and attention, on (positions, size)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Literal

from chagres.layers._models import UNKNOWN, Built, Layer, Options, Shape, Symbol
from chagres.layers._parts import Part

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Recurrent(Layer):
    _is_lstm: ClassVar[bool]

    def __init__(self, units: int, *, return_sequences: bool = False, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self.units, self.return_sequences = units, return_sequences

    def _build(self, shape: Shape, directions: int = 1) -> Built:
        sizes = self._last_size(shape, axes=2), self.units, 1
        last_only = not self.return_sequences
        part = Part("recurrent", self._is_lstm, *sizes, directions == 2, 0.0, last_only, False, weighted=True)
        return [part], (directions * self.units,) if last_only else (shape[0], directions * self.units)


class LSTM(_Recurrent):
    """Gives its last state, or with ``return_sequences`` that at each position."""

    _is_lstm = True


class GRU(_Recurrent):
    """Gives its last state, or with ``return_sequences`` that at each position."""

    _is_lstm = False


class Bidirectional(Layer):
    """A recurrent layer like the given one in each direction. Their outputs are joined."""

    def __init__(self, layer: LSTM | GRU, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        if not isinstance(layer, _Recurrent):
            raise TypeError(f"{self.name} takes an LSTM or a GRU, not {layer!r:.60}")
        self.layer = layer
        self.trainable &= layer.trainable
        self._input = self._input or layer._input

    def _build(self, shape: Shape) -> Built:
        return self.layer._build(shape, directions=2)


class PositionEmbedding(Layer):
    """Adds a learned vector to each position. The length is that of its input, unless it is given."""

    def __init__(self, sequence_length: int | None = None, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self.sequence_length = sequence_length

    def _build(self, shape: Shape) -> Built:
        size = self._last_size(shape, axes=2)
        length = self.sequence_length or shape[0]
        if length == UNKNOWN:
            raise self._misfit("a sequence of known length, unless it has a sequence_length", shape)
        return [Part("positionEmbedding", length, size, weighted=True)], shape


class PaddingMask(Layer):
    """Marks the positions that have that id, for the ``mask`` of attention, which then hides them."""

    def __init__(self, mask_value: int = 0, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self.mask_value = mask_value

    def _build(self, shape: Shape) -> Built:
        return [Part("paddingMask", self.mask_value)], shape


def _masks(owner: Layer, mask: Symbol | None) -> list[Symbol]:
    """A column of 0 and 1 would be added to the scores, and hide nothing."""
    if mask is not None and not isinstance(getattr(mask, "_layer", None), PaddingMask):
        raise TypeError(
            f"{owner.name} takes the output of a PaddingMask as its mask. PaddingMask(0)(x) hides x's zeros"
        )
    return [] if mask is None else [mask]


class MultiHeadAttention(Layer):
    """In a ``Sequential``, a sequence attends to itself. The heads share its size, which fixes ``key_dim``."""

    def __init__(
        self, num_heads: int, key_dim: int | None = None, *, dropout: float = 0, **options: Unpack[Options]
    ) -> None:
        super().__init__(**options)
        self.num_heads, self.key_dim, self.dropout = num_heads, key_dim, dropout
        self._causal = False

    def __call__(
        self,
        inputs: Symbol | Sequence[Symbol],
        value: Symbol | None = None,
        key: Symbol | None = None,
        *,
        mask: Symbol | None = None,
        use_causal_mask: bool = False,
    ) -> Symbol:
        self._causal = use_causal_mask
        query = list(inputs) if isinstance(inputs, Sequence) else [inputs]
        return super().__call__(query + [symbol for symbol in (key, value) if symbol is not None] + _masks(self, mask))

    def _build_all(self, shapes: list[Shape]) -> Built:
        size = self._last_size(shapes[0], axes=2)
        if size % self.num_heads or self.key_dim not in (None, size // self.num_heads):
            raise self._misfit(f"a last axis of {self.num_heads} times {self.key_dim or 'some size'}", shapes[0])
        settings = size, self.num_heads, float(self.dropout), bool(self._causal)
        return [Part("attention", *settings, weighted=True)], shapes[0]


class TransformerEncoder(Layer):
    """One encoder layer: self-attention and a feed-forward part, each with a residual and a layer norm."""

    def __init__(
        self,
        intermediate_dim: int,
        num_heads: int,
        dropout: float = 0.1,
        activation: Literal["relu", "gelu"] = "relu",
        *,
        normalize_first: bool = False,
        use_causal_mask: bool = False,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        if activation not in ("relu", "gelu"):
            raise ValueError(f"{self.name}: the activation is relu or gelu, not {activation!r}")
        self.intermediate_dim, self.num_heads, self.dropout = intermediate_dim, num_heads, dropout
        self.activation, self.normalize_first, self.use_causal_mask = activation, normalize_first, use_causal_mask

    def __call__(self, inputs: Symbol | Sequence[Symbol], *, mask: Symbol | None = None) -> Symbol:
        sequence = list(inputs) if isinstance(inputs, Sequence) else [inputs]
        return super().__call__(sequence + _masks(self, mask))

    def _build_all(self, shapes: list[Shape]) -> Built:
        sizes = self._last_size(shapes[0], axes=2), self.num_heads, self.intermediate_dim
        choices = self.activation == "gelu", bool(self.normalize_first), bool(self.use_causal_mask)
        return [Part("transformerEncoderLayer", *sizes, float(self.dropout), *choices, weighted=True)], shapes[0]
