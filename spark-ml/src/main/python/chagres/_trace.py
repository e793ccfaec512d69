"""Turns a Python loss into the text that ``Loss.parse`` reads, by running it once on stand-ins."""

from __future__ import annotations

import inspect
import itertools
import math
import numbers
import re
import traceback
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

Axes = int | Sequence[int] | None

# Beyond any size, and exact as a double.
_OPEN_END = 2**62

_SAME_IN_NUMPY = """add subtract multiply divide negative sign square sqrt exp expm1 log log1p log2 log10 sin cos
    sinh cosh tanh floor ceil maximum minimum logaddexp equal less greater matmul"""
_UFUNCS = {name: name for name in _SAME_IN_NUMPY.split()} | {
    "absolute": "abs",
    "fabs": "abs",
    "power": "pow",
    "not_equal": "notEqual",
    "less_equal": "lessEqual",
    "greater_equal": "greaterEqual",
    "logical_and": "logicalAnd",
    "logical_or": "logicalOr",
    "logical_not": "logicalNot",
}

_PREDICTION_WORDS = {
    "pred", "preds", "predicted", "prediction", "predictions", "ypred", "hat", "yhat", "logit", "logits", "output",
    "outputs",
}  # fmt: skip
_TARGET_WORDS = {"true", "ytrue", "truth", "actual", "target", "targets", "label", "labels"}


class TraceError(TypeError):
    """A loss did something that needs the values of its arguments, or that Chagres has no function for."""


def _operator(function: str, *, swapped: bool = False) -> Callable[[Traced, Any], Traced]:
    return lambda one, other: call(function, other, one) if swapped else call(function, one, other)


def _reduction(function: str) -> Callable[..., Traced]:
    def reduce(value: Traced, axis: Axes = None, keepdims: bool = False) -> Traced:
        axes = [] if axis is None else axis if isinstance(axis, Sequence) else [axis]
        return call(function, value, keepdims, *axes)

    return reduce


def _refusal(why: str) -> Callable[..., NoReturn]:
    def refuse(*_: object, **__: object) -> NoReturn:
        raise TraceError(why)

    return refuse


class Traced:
    """A tensor in a loss. It has NumPy's operators, indexing and reductions, but no values yet."""

    _serials = itertools.count()

    def __init__(self, function: str, arguments: Sequence[Traced | float] = ()) -> None:
        self._function = function
        self._arguments = arguments
        self._serial = next(self._serials)

    __add__, __radd__ = _operator("add"), _operator("add", swapped=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", swapped=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", swapped=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", swapped=True)
    __matmul__, __rmatmul__ = _operator("matmul"), _operator("matmul", swapped=True)
    __and__, __rand__ = _operator("logicalAnd"), _operator("logicalAnd")
    __or__, __ror__ = _operator("logicalOr"), _operator("logicalOr")
    __lt__, __le__ = _operator("less"), _operator("lessEqual")
    __gt__, __ge__ = _operator("greater"), _operator("greaterEqual")
    __eq__, __ne__ = _operator("equal"), _operator("notEqual")  # type: ignore[assignment]
    __rpow__ = _operator("pow", swapped=True)

    sum, mean, max, min = _reduction("sum"), _reduction("mean"), _reduction("max"), _reduction("min")
    var, std, logsumexp = _reduction("var"), _reduction("std"), _reduction("logsumexp")

    __bool__ = _refusal("it branches on a value that is not known yet. Use ops.where, ops.maximum or ops.minimum")
    __float__ = __int__ = __index__ = __array__ = item = _refusal(
        "it asks for a value that is not known yet. Use the functions of chagres.ops"
    )
    __len__ = __iter__ = _refusal("it counts or walks the rows, whose number varies. Use whole tensors, and mean()")

    @property
    def shape(self) -> NoReturn:
        raise TraceError("it asks for a shape, which is not known yet. Count axes from the end, and use mean()")

    def __pow__(self, exponent: Any) -> Traced:
        squares = isinstance(exponent, int | float) and exponent == 2
        return call("square", self) if squares else call("pow", self, exponent)

    def __neg__(self) -> Traced:
        return call("negative", self)

    def __pos__(self) -> Traced:
        return self

    def __abs__(self) -> Traced:
        return call("abs", self)

    def __invert__(self) -> Traced:
        return call("logicalNot", self)

    @property
    def T(self) -> Traced:
        """With the last two axes swapped."""
        return call("transpose", self)

    def astype(self, dtype: object) -> Traced:
        """As numbers of the prediction's type. Only a floating type can be asked for."""
        if "float" not in str(dtype):
            raise TraceError(f"it converts to {dtype}. Classes may stay floats, and ops.floor rounds")
        return call("real", self)

    def clip(self, min: Any = None, max: Any = None) -> Traced:
        """Within the bounds, either of which may be left out."""
        return call("clip", self, -math.inf if min is None else min, math.inf if max is None else max)

    def reshape(self, *shape: Any) -> Traced:
        """In that shape, with -1 for the rows."""
        return call("reshape", self, *(shape[0] if shape and isinstance(shape[0], Sequence) else shape))

    def squeeze(self, axis: int = -1) -> Traced:
        """Without an axis of size 1."""
        return call("squeeze", self, axis)

    def __getitem__(self, key: Any) -> Traced:
        parts = key if isinstance(key, tuple) else (key,)
        split = next((i for i, part in enumerate(parts) if part is Ellipsis), len(parts))
        result = self
        for side, axis, onward in ((parts[:split], 0, 1), (parts[:split:-1], -1, -1)):
            for part in side:
                result = _index(result, axis, part)
                axis += 0 if isinstance(part, numbers.Integral) else onward
        return result

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Traced:
        if method != "__call__" or options or ufunc.__name__ not in _UFUNCS:
            raise TraceError(f"this use of numpy.{ufunc.__name__} has no counterpart. See chagres.ops")
        return call(_UFUNCS[ufunc.__name__], *inputs)

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        from chagres import ops

        if function.__name__ not in ops.__all__:
            raise TraceError(f"numpy.{function.__name__} has no counterpart. See chagres.ops")
        return getattr(ops, function.__name__)(*arguments, **options)

    def __repr__(self) -> str:
        return f"<traced {self._function}>"


def _index(value: Traced, axis: int, part: Any) -> Traced:
    if part is None:
        return call("expandDims", value, axis)
    if isinstance(part, numbers.Integral):
        return call("select", value, axis, part)
    if not isinstance(part, slice):
        raise TraceError("it indexes with something other than numbers and slices. Use ops.where or ops.one_hot")
    step = 1 if part.step is None else int(part.step)
    end = _OPEN_END if step > 0 else -_OPEN_END
    start, stop = -end if part.start is None else int(part.start), end if part.stop is None else int(part.stop)
    return call("slice", value, axis, start, stop, step)


def _operand(value: Any) -> Traced | float:
    if isinstance(value, Traced):
        return value
    plain = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(plain, numbers.Real) and not math.isnan(plain):
        return float(plain)
    shape, flat = [], [plain]
    while flat and all(isinstance(row, list | tuple) and len(row) == len(flat[0]) for row in flat):
        shape.append(len(flat[0]))
        flat = [number for row in flat for number in row]
    if not shape or not flat or not all(isinstance(one, numbers.Real) and not math.isnan(one) for one in flat):
        raise TraceError(f"it computes with {value!r:.60}, which is neither a number nor an array of numbers")
    return Traced("reshape", [Traced("array", [float(number) for number in flat]), *map(float, shape)])


def call(function: str, *arguments: Any) -> Traced:
    """Records a call of one of the functions that ``Loss.parse`` knows."""
    return Traced(function, [_operand(argument) for argument in arguments])


def trace(loss: Callable[..., Any]) -> str:
    """The text of a function of the prediction and the target. The other order, as in Keras, is known by the names."""
    prediction, target = Traced("prediction"), Traced("target")
    try:
        result = loss(target, prediction) if _takes_target_first(loss) else loss(prediction, target)
    except Exception as error:
        frames = [
            traceback.FrameSummary(frame.f_code.co_filename, line, frame.f_code.co_name)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if str(frame.f_globals.get("__name__")).partition(".")[0] not in ("chagres", "numpy")
        ]
        why = str(error) if isinstance(error, TraceError) else f"{type(error).__name__}: {error}"
        raise _failure(frames[-1] if frames else _definition(loss), why) from error
    steps = _steps(call("real", result)) if isinstance(result, Traced) else []
    if not any(step is prediction for step in steps):
        raise _failure(_definition(loss), f"it returns {result!r:.60}, which is not computed from the prediction")
    names = {prediction._serial: "prediction", target._serial: "target"}
    statements: list[str] = []
    for step in steps:
        if step._serial not in names:
            if not step._arguments:
                raise _failure(_definition(loss), "it uses a value that was left over from tracing another loss")
            names[step._serial] = f"v{len(statements)}"
            arguments = (names[one._serial] if isinstance(one, Traced) else _number(one) for one in step._arguments)
            statements.append(f"{names[step._serial]} = {step._function}({', '.join(arguments)})")
    return "; ".join(statements)


def _takes_target_first(loss: Callable[..., Any]) -> bool:
    try:
        names = list(inspect.signature(loss).parameters)[:2]
    except ValueError:  # Some built-in functions have no signature.
        return False
    roles = [_role(name) for name in names]
    return len(roles) == 2 and roles[0] < roles[1]


def _role(name: str) -> int:
    """1 if a parameter's name says that it is the prediction, -1 if the target, and else 0."""
    words = set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))
    return 1 if words & _PREDICTION_WORDS else -1 if words & _TARGET_WORDS else 0


def _steps(result: Traced) -> list[Traced]:
    """All that the result depends on, in the order of computing."""
    found, waiting = {}, [result]
    while waiting:
        step = waiting.pop()
        if step._serial not in found:
            found[step._serial] = step
            waiting += [one for one in step._arguments if isinstance(one, Traced)]
    return [found[serial] for serial in sorted(found)]


def _number(value: float) -> str:
    return repr(value).replace("inf", "Infinity").removesuffix(".0")


def _definition(loss: Callable[..., Any]) -> traceback.FrameSummary | None:
    code = getattr(loss, "__code__", None)
    return None if code is None else traceback.FrameSummary(code.co_filename, code.co_firstlineno, code.co_name)


def _failure(where: traceback.FrameSummary | None, why: str) -> TraceError:
    if where is None:
        return TraceError(f"cannot trace the loss: {why}.")
    source = f"\n    {where.line}" if where.line else ""
    return TraceError(f'cannot trace the loss at "{where.filename}", line {where.lineno}: {why}.{source}')
