"""Convolution and pooling, over one axis or two."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Literal

from chagres.layers._basic import activated
from chagres.layers._models import UNKNOWN, Built, Layer, Options, Shape
from chagres.layers._parts import Part, channels_first

if TYPE_CHECKING:
    from typing_extensions import Unpack

Sizes = int | Sequence[int]
Padding = Literal["valid", "same", "causal"]
DataFormat = Literal["channels_last", "channels_first"]


class _Spatial(Layer):
    """Its subclasses work with the channels first, as the JVM does."""

    _axes: ClassVar[int]
    _largest: ClassVar[bool]

    def __init__(self, data_format: DataFormat = "channels_last", **options: Unpack[Options]) -> None:
        super().__init__(**options)
        if data_format not in ("channels_last", "channels_first"):
            raise ValueError(f"{self.name}: data_format is channels_last or channels_first, not {data_format!r}")
        self.data_format = data_format

    def _each(self, sizes: Sizes) -> list[int]:
        each = list(sizes) if isinstance(sizes, Sequence) else [sizes] * self._axes
        if len(each) != self._axes or min(each) < 1:
            raise ValueError(f"{self.name}: {sizes} must be one size above 0, or {self._axes} of them")
        return each

    def _slide(self, channels: int, sizes: Shape) -> Built:
        """The layers, and the shape of their output with its channels first."""
        raise NotImplementedError

    def _build(self, shape: Shape) -> Built:
        first = self.data_format == "channels_first"
        turned = shape[1:] + shape[:1] if first else shape
        if len(shape) != self._axes + 1 or turned[-1] == UNKNOWN:
            raise self._misfit(f"{self._axes} axes and the channels, as {self.data_format}", shape)
        parts, result = self._slide(turned[-1], turned[:-1])
        if 0 in result:
            raise self._misfit(f"an input with room for its window, as {self.data_format}", shape)
        return (parts, result) if first or len(result) == 1 else (channels_first(parts), result[1:] + result[:1])

    def _window(
        self, sizes: Shape, spans: list[int], strides: list[int], padding: str
    ) -> tuple[list[int], list[int], Shape]:
        """The padding before and after each axis, and the sizes of the output."""
        if padding not in ("valid", "same") and (padding, self._axes) != ("causal", 1):
            raise ValueError(f"{self.name}: the padding is valid or same, or causal for one axis, not {padding!r}")
        before, after, result = [], [], []
        for size, span, stride in zip(sizes, spans, strides, strict=True):
            if padding == "same" and size == UNKNOWN and stride > 1:
                raise ValueError(f"{self.name}: same padding with a stride needs an input of known size")
            total = {"valid": 0, "causal": span - 1, "same": max(0, span - 1 - (size - 1) % stride)}[padding]
            before.append(total if padding == "causal" else total // 2)
            after.append(total - before[-1])
            result.append(UNKNOWN if size == UNKNOWN else max(0, (size + total - span) // stride + 1))
        return before, after, tuple(result)


class _Conv(_Spatial):
    def __init__(
        self,
        filters: int,
        kernel_size: Sizes,
        strides: Sizes = 1,
        padding: Padding = "valid",
        data_format: DataFormat = "channels_last",
        dilation_rate: Sizes = 1,
        groups: int = 1,
        activation: str | None = None,
        use_bias: bool = True,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(data_format, **options)
        self.filters, self.padding, self.groups = filters, padding, groups
        self.kernel_size, self.strides, self.dilation_rate = map(self._each, (kernel_size, strides, dilation_rate))
        self.activation, self.use_bias = activation, use_bias

    def _slide(self, channels: int, sizes: Shape) -> Built:
        spans = [(size - 1) * step + 1 for size, step in zip(self.kernel_size, self.dilation_rate, strict=True)]
        before, after, result = self._window(sizes, spans, self.strides, self.padding)
        uneven = [] if before == after else [Part("pad", [w for pair in zip(before, after, strict=True) for w in pair])]
        window = self.kernel_size, self.strides, [0] * self._axes if uneven else before, self.dilation_rate
        conv = Part("conv", channels, self.filters, *window, self.groups, bool(self.use_bias), weighted=True)
        after_it = activated(self.activation)
        if self.activation == "softmax":  # It is over the channels.
            after_it = [Part("moveAxis", 1, -1), *after_it, Part("moveAxis", -1, 1)]
        return [*uneven, conv, *after_it], (self.filters, *result)


class _Pooling(_Spatial):
    def __init__(
        self,
        pool_size: Sizes = 2,
        strides: Sizes | None = None,
        padding: Literal["valid", "same"] = "valid",
        data_format: DataFormat = "channels_last",
        **options: Unpack[Options],
    ) -> None:
        super().__init__(data_format, **options)
        self.pool_size, self.padding = self._each(pool_size), padding
        self.strides = self._each(pool_size if strides is None else strides)

    def _slide(self, channels: int, sizes: Shape) -> Built:
        before, after, result = self._window(sizes, self.pool_size, self.strides, self.padding)
        # Keras leaves padding out of an average, and the JVM counts it, as PyTorch does.
        if before != after or (any(before) and not self._largest):
            raise ValueError(f"{self.name}: only a maximum can be padded, and only evenly. Use padding='valid'")
        return [Part("pool", self._largest, self.pool_size, self.strides, before)], (channels, *result)


class _Adaptive(_Spatial):
    def __init__(
        self, output_size: Sizes, data_format: DataFormat = "channels_last", **options: Unpack[Options]
    ) -> None:
        super().__init__(data_format, **options)
        self.output_size = self._each(output_size)

    def _slide(self, channels: int, sizes: Shape) -> Built:
        return [Part("adaptivePool", self._largest, self.output_size)], (channels, *self.output_size)


class _Global(_Spatial):
    def _slide(self, channels: int, sizes: Shape) -> Built:
        turn = [] if self.data_format == "channels_first" else [Part("moveAxis", -1, 1)]
        return [*turn, Part("adaptivePool", self._largest, self._each(1)), Part("flatten")], (channels,)


class Conv1D(_Conv):
    """A convolution of (length, channels)."""

    _axes = 1


class Conv2D(_Conv):
    """A convolution of (height, width, channels)."""

    _axes = 2


class MaxPooling1D(_Pooling):
    """The largest value in each window."""

    _axes, _largest = 1, True


class MaxPooling2D(_Pooling):
    """The largest value in each window."""

    _axes, _largest = 2, True


class AveragePooling1D(_Pooling):
    """The mean of each window."""

    _axes, _largest = 1, False


class AveragePooling2D(_Pooling):
    """The mean of each window."""

    _axes, _largest = 2, False


class AdaptiveMaxPooling1D(_Adaptive):
    """Takes maxima so that the output has that length."""

    _axes, _largest = 1, True


class AdaptiveMaxPooling2D(_Adaptive):
    """Takes maxima so that the output has that size."""

    _axes, _largest = 2, True


class AdaptiveAveragePooling1D(_Adaptive):
    """Takes means so that the output has that length."""

    _axes, _largest = 1, False


class AdaptiveAveragePooling2D(_Adaptive):
    """Takes means so that the output has that size."""

    _axes, _largest = 2, False


class GlobalMaxPooling1D(_Global):
    """The largest value of each channel."""

    _axes, _largest = 1, True


class GlobalMaxPooling2D(_Global):
    """The largest value of each channel."""

    _axes, _largest = 2, True


class GlobalAveragePooling1D(_Global):
    """The mean of each channel."""

    _axes, _largest = 1, False


class GlobalAveragePooling2D(_Global):
    """The mean of each channel."""

    _axes, _largest = 2, False
