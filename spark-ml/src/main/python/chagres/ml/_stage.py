"""What every stage with a Java twin in ``io.chagres.ml`` needs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from py4j.java_gateway import JavaPackage
from pyspark import SparkContext
from pyspark.ml.param import Param, Params
from pyspark.ml.util import JavaMLReader

T = TypeVar("T")
S = TypeVar("S", bound=Params)


def java_class(name: str) -> Any:
    """A class below ``io.chagres.ml``."""
    context = SparkContext._active_spark_context
    if context is None:
        raise RuntimeError(f"{name} needs a running SparkSession, and not one of Spark Connect. Make that first")
    found = getattr(context._jvm, "io.chagres.ml." + name)
    if isinstance(found, JavaPackage):
        raise RuntimeError(f"Spark cannot find io.chagres.ml.{name}. Start it with --jars chagres-spark-ml.jar")
    return found


class Reader(JavaMLReader[Any]):
    """Loads a stage through the Java class of the same name."""

    @classmethod
    def _load_java_obj(cls, clazz: Any) -> Any:
        ours = next(base for base in clazz.__mro__ if base.__module__.startswith("chagres."))
        return java_class(ours.__name__)


def param(name: str, doc: str, convert: Callable[[Any], T]) -> Param[T]:
    """A parameter to declare in a class. Its default and its range are the Java stage's."""
    return Param(Params._dummy(), name, doc, convert)


class Setter(Generic[T]):
    """The method ``setName`` of a parameter."""

    def __init__(self, of: Param[T]) -> None:
        self._name = of.name

    def __get__(self, stage: S, _: object = None) -> Callable[[T], S]:
        return lambda value: stage._set(**{self._name: value})


class Getter(Generic[T]):
    """The method ``getName`` of a parameter."""

    def __init__(self, of: Param[T]) -> None:
        self._name = of.name

    def __get__(self, stage: Params, _: object = None) -> Callable[[], T]:
        return lambda: stage.getOrDefault(stage.getParam(self._name))


def accessors(of: Param[T]) -> tuple[Setter[T], Getter[T]]:
    """For ``setName, getName = accessors(name)``."""
    return Setter(of), Getter(of)
