"""The JVM's layers, and the text that ``Layers.parse`` reads."""

from __future__ import annotations

import operator
from typing import Any


class Part:
    """A layer of the JVM, with its components in order. One instance in several places has one set of weights."""

    def __init__(self, name: str, *components: Any, weighted: bool = False) -> None:
        self.name = name
        self.components = components
        self.weighted = weighted

    def __str__(self) -> str:
        return _text(self, "", {})


def _text(value: Any, path: str, seen: dict[Part, str]) -> str:
    """The path is how the JVM refers to an earlier layer: lists are numbered, and a single part is ``inner``."""
    if isinstance(value, Part):
        if value in seen:
            return "@" + seen[value].removesuffix(".")
        seen[value] = path
        inside = (_text(one, path + "inner." * isinstance(one, Part), seen) for one in value.components)
        return f"{value.name}({', '.join(inside)})"
    if isinstance(value, list | tuple):
        return f"[{', '.join(_text(one, f'{path}{i}.', seen) for i, one in enumerate(value))}]"
    if isinstance(value, bool | float):
        return str(value).lower()
    return str(operator.index(value))


def channels_first(parts: list[Part]) -> list[Part]:
    """Has layers that take their channels first work on values that have them last. No value moves in memory."""
    return [Part("moveAxis", -1, 1), *parts, Part("moveAxis", 1, -1)]


def chain(parts: list[Part]) -> Part:
    """A sequential, without the moves of an axis that undo each other."""
    kept: list[Part] = []
    for part in parts:
        if kept and part.name == kept[-1].name == "moveAxis" and part.components == kept[-1].components[::-1]:
            kept.pop()
        else:
            kept.append(part)
    return Part("sequential", kept)
