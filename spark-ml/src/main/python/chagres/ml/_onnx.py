"""The stage for pretrained text models."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

from pyspark.ml.param import TypeConverters as To
from pyspark.ml.util import JavaMLReadable, JavaMLReader, JavaMLWritable
from pyspark.ml.wrapper import JavaTransformer

from chagres.ml._stage import Reader, accessors, java_class, param

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class _Settings(TypedDict, total=False):
    modelPath: str
    inputCol: str
    outputCol: str
    task: str
    model: str
    maxLength: int
    pooling: str
    normalize: bool
    maxNewTokens: int
    temperature: float
    topK: int
    topP: float
    seed: int
    stop: str
    stopTokens: str


class OnnxTransformer(JavaTransformer, JavaMLWritable, JavaMLReadable["OnnxTransformer"]):
    """Adds a text's embedding as a vector, its label with a score, or the text that follows it.

    The model runs in the executors' JVMs, which need ``chagres-onnx.jar``. A saved stage holds a copy of it.
    """

    modelPath = param("modelPath", "the folder with model.onnx and tokenizer.json", To.toString)
    inputCol = param("inputCol", "the column of texts", To.toString)
    outputCol = param("outputCol", "the column to add", To.toString)
    task = param("task", "embed, classify or generate, where the folder does not make it clear", To.toString)
    model = param("model", "another model file, as a path from the folder", To.toString)
    maxLength = param("maxLength", "the most tokens of a text", To.toInt)
    pooling = param("pooling", "mean, cls, max or last", To.toString)
    normalize = param("normalize", "whether an embedding gets the length 1", To.toBoolean)
    maxNewTokens = param("maxNewTokens", "the most tokens to generate", To.toInt)
    temperature = param("temperature", "0 takes the most likely token, and more draws at random", To.toFloat)
    topK = param("topK", "how many of the most likely tokens to draw from; 0 for all", To.toInt)
    topP = param("topP", "the share of probability to draw from", To.toFloat)
    seed = param("seed", "decides the draws, together with the prompt", To.toInt)
    stop = param("stop", "a text that ends generation", To.toString)
    stopTokens = param("stopTokens", "the ids that end generation, with commas between", To.toString)

    setModelPath, getModelPath = accessors(modelPath)
    setInputCol, getInputCol = accessors(inputCol)
    setOutputCol, getOutputCol = accessors(outputCol)
    setTask, getTask = accessors(task)
    setModel, getModel = accessors(model)
    setMaxLength, getMaxLength = accessors(maxLength)
    setPooling, getPooling = accessors(pooling)
    setNormalize, getNormalize = accessors(normalize)
    setMaxNewTokens, getMaxNewTokens = accessors(maxNewTokens)
    setTemperature, getTemperature = accessors(temperature)
    setTopK, getTopK = accessors(topK)
    setTopP, getTopP = accessors(topP)
    setSeed, getSeed = accessors(seed)
    setStop, getStop = accessors(stop)
    setStopTokens, getStopTokens = accessors(stopTokens)

    def __init__(self, **settings: Unpack[_Settings]) -> None:
        super().__init__()
        self._java_obj = java_class("OnnxTransformer")(self.uid)
        self._transfer_params_from_java()
        self.setParams(**settings)

    def setParams(self, **settings: Unpack[_Settings]) -> Self:
        """Sets several parameters."""
        unknown = [name for name in settings if not self.hasParam(name)]
        if unknown:
            raise TypeError(f"OnnxTransformer has no parameter {unknown[0]}, only {[p.name for p in self.params]}")
        return self._set(**settings)

    @classmethod
    def read(cls) -> JavaMLReader[OnnxTransformer]:
        return Reader(cls)
