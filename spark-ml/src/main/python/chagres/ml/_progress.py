"""Brings each epoch from the JVM to Python."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from chagres.ml._stage import java_class


@dataclass(frozen=True)
class Epoch:
    """The progress of training after one pass over the rows. ``validationLoss`` is NaN without validation rows."""

    number: int
    loss: float
    validationLoss: float
    rowsPerSecond: float
    metrics: Mapping[str, float]
    _text: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self._text


@contextmanager
def feed(listener: Callable[[Epoch], object]) -> Iterator[Any]:
    """A Java listener that calls this one on a thread of its own. Its exception stops training, and is raised here."""
    java = java_class("internal.python.EpochFeed")()
    failures: list[BaseException] = []

    def follow() -> None:
        try:
            while (epoch := java.next()) is not None:
                numbers = epoch.number(), epoch.loss(), epoch.validationLoss(), epoch.rowsPerSecond()
                listener(Epoch(*numbers, dict(java.metrics()), epoch.toString()))
                java.answer()
        except BaseException as failure:
            failures.append(failure)
            java.close()

    thread = threading.Thread(target=follow, name="chagres-epochs", daemon=True)
    thread.start()
    try:
        yield java
    finally:
        java.close()
        thread.join()
        if failures:
            raise failures[0] from None
