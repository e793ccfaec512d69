"""The estimator and its model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

from pyspark.ml.param import Params
from pyspark.ml.param import TypeConverters as To
from pyspark.ml.util import JavaMLReadable, JavaMLReader, JavaMLWritable
from pyspark.ml.wrapper import JavaEstimator, JavaModel
from pyspark.sql import DataFrame, SparkSession

from chagres._trace import Traced, trace
from chagres.layers._models import Network
from chagres.ml._progress import Epoch, feed
from chagres.ml._stage import Reader, accessors, java_class, param

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Loss = str | Callable[[Traced, Traced], Traced]
Listener = Callable[[Epoch], object]

_KERAS_LOSSES = {
    "mse": "squared",
    "mean_squared_error": "squared",
    "mae": "absolute",
    "mean_absolute_error": "absolute",
    "sparse_categorical_crossentropy": "crossEntropy",
    "binary_crossentropy": "binaryCrossEntropy",
}


def _to_network(network: Any) -> Network | str:
    if not isinstance(network, Network | str):
        raise TypeError(f"it must be a Sequential or a Model of chagres.layers, not {network!r:.60}")
    return network.describe() if isinstance(network, Network) else network


def _to_loss(loss: Any) -> Loss:
    if callable(loss):
        return trace(loss)
    name = To.toString(loss)
    if name == "categorical_crossentropy":
        raise ValueError("categorical_crossentropy is not there. Label each row with its class, for crossEntropy")
    return _KERAS_LOSSES.get(name, name)


def _to_optimizer(optimizer: Any) -> str:
    """Keras's Adam decays weights as AdamW does."""
    name = To.toString(optimizer)
    known = {"adam": "adamW", "adamw": "adamW", "sgd": "sgd"}.get(name.lower())
    if known is None:
        raise ValueError(f"there is no optimizer {name!r}. Use adamW or sgd")
    return known


class _Columns(Params):
    """The parameters that the estimator and the model share."""

    featuresCol = param("featuresCol", "the input: a vector, an array of numbers or a number", To.toString)
    featuresCols = param("featuresCols", "a column for each of several inputs", To.toListString)
    rawPredictionCol = param("rawPredictionCol", "the network's output; empty for none", To.toString)
    probabilityCol = param("probabilityCol", "a classifier's probabilities; empty for none", To.toString)
    predictionCol = param("predictionCol", "the predicted class or value; empty for none", To.toString)
    predictionRule = param("predictionRule", "argmax, positive or value", To.toString)

    setFeaturesCol, getFeaturesCol = accessors(featuresCol)
    setFeaturesCols, getFeaturesCols = accessors(featuresCols)
    setRawPredictionCol, getRawPredictionCol = accessors(rawPredictionCol)
    setProbabilityCol, getProbabilityCol = accessors(probabilityCol)
    setPredictionCol, getPredictionCol = accessors(predictionCol)
    setPredictionRule, getPredictionRule = accessors(predictionRule)


class _Settings(TypedDict, total=False):
    network: Network | str
    loss: Loss
    labelCol: str
    weightCol: str
    validationIndicatorCol: str
    featureShape: list[int]
    classWeights: list[float]
    labelSmoothing: float
    ignoreIndex: int
    huberDelta: float
    initialWeights: str
    optimizer: str
    learningRate: float
    momentum: float
    weightDecay: float
    clipNorm: float
    schedule: str
    epochs: int
    batchSize: int
    patience: int
    seed: int
    ranks: int
    rowMemory: int
    checkpointPath: str
    checkpointInterval: int
    resumeFrom: str
    featuresCol: str
    featuresCols: list[str]
    rawPredictionCol: str
    probabilityCol: str
    predictionCol: str
    predictionRule: str


class NetworkEstimator(JavaEstimator["NetworkModel"], _Columns, JavaMLWritable, JavaMLReadable["NetworkEstimator"]):
    """Trains a network on the executors' JVMs. It needs a ``network`` and a ``loss``.

    The loss is a name, or a function of the prediction and the target. A function is traced when it is set, so later
    changes to what it captures have no effect. The same goes for the network. Both are then held and saved as text.
    """

    network = param("network", "the layers", _to_network)
    loss = param("loss", "a loss's name, or a function of the prediction and the target", _to_loss)
    labelCol = param("labelCol", "the target: a number, a vector or an array of numbers", To.toString)
    weightCol = param("weightCol", "the weight of each row; empty for equal ones", To.toString)
    validationIndicatorCol = param("validationIndicatorCol", "true in validation rows; empty for none", To.toString)
    featureShape = param("featureShape", "the shape of a row of the first feature column", To.toListInt)
    classWeights = param("classWeights", "the weight of each class in a cross entropy", To.toListFloat)
    labelSmoothing = param("labelSmoothing", "the share of a label that is spread over all classes", To.toFloat)
    ignoreIndex = param("ignoreIndex", "a label that crossEntropy leaves out", To.toInt)
    huberDelta = param("huberDelta", "the error from which huber is a straight line", To.toFloat)
    initialWeights = param("initialWeights", "a saved model or a safetensors file to start from", To.toString)
    optimizer = param("optimizer", "adamW or sgd", _to_optimizer)
    learningRate = param("learningRate", "above 0", To.toFloat)
    momentum = param("momentum", "SGD's momentum or AdamW's beta1", To.toFloat)
    weightDecay = param("weightDecay", "0 for none", To.toFloat)
    clipNorm = param("clipNorm", "the gradient's largest norm; 0 for any", To.toFloat)
    schedule = param("schedule", "constant, or cosine down to 0 over all epochs", To.toString)
    epochs = param("epochs", "the most passes over the rows", To.toInt)
    batchSize = param("batchSize", "the rows of one step, on all ranks together", To.toInt)
    patience = param("patience", "how many epochs with no better validation loss end training", To.toInt)
    seed = param("seed", "for the first weights, the batches and dropout", To.toInt)
    ranks = param("ranks", "how many tasks train at once; 0 to choose", To.toInt)
    rowMemory = param("rowMemory", "the bytes of rows that a rank holds before it spills", To.toInt)
    checkpointPath = param("checkpointPath", "a folder on any Hadoop file system; empty for none", To.toString)
    checkpointInterval = param("checkpointInterval", "steps between checkpoints; 0 for one an epoch", To.toInt)
    resumeFrom = param("resumeFrom", "a checkpoint, or one run's folder, to start from", To.toString)

    setNetwork, getNetwork = accessors(network)
    setLoss, getLoss = accessors(loss)
    setLabelCol, getLabelCol = accessors(labelCol)
    setWeightCol, getWeightCol = accessors(weightCol)
    setValidationIndicatorCol, getValidationIndicatorCol = accessors(validationIndicatorCol)
    setFeatureShape, getFeatureShape = accessors(featureShape)
    setClassWeights, getClassWeights = accessors(classWeights)
    setLabelSmoothing, getLabelSmoothing = accessors(labelSmoothing)
    setIgnoreIndex, getIgnoreIndex = accessors(ignoreIndex)
    setHuberDelta, getHuberDelta = accessors(huberDelta)
    setInitialWeights, getInitialWeights = accessors(initialWeights)
    setOptimizer, getOptimizer = accessors(optimizer)
    setLearningRate, getLearningRate = accessors(learningRate)
    setMomentum, getMomentum = accessors(momentum)
    setWeightDecay, getWeightDecay = accessors(weightDecay)
    setClipNorm, getClipNorm = accessors(clipNorm)
    setSchedule, getSchedule = accessors(schedule)
    setEpochs, getEpochs = accessors(epochs)
    setBatchSize, getBatchSize = accessors(batchSize)
    setPatience, getPatience = accessors(patience)
    setSeed, getSeed = accessors(seed)
    setRanks, getRanks = accessors(ranks)
    setRowMemory, getRowMemory = accessors(rowMemory)
    setCheckpointPath, getCheckpointPath = accessors(checkpointPath)
    setCheckpointInterval, getCheckpointInterval = accessors(checkpointInterval)
    setResumeFrom, getResumeFrom = accessors(resumeFrom)

    def __init__(self, *, listener: Listener | None = None, **settings: Unpack[_Settings]) -> None:
        super().__init__()
        self._java_obj = java_class("NetworkEstimator")(self.uid)
        self._listener = listener
        self._transfer_params_from_java()
        self.setParams(**settings)

    def setParams(self, **settings: Unpack[_Settings]) -> Self:
        """Sets several parameters."""
        unknown = [name for name in settings if not self.hasParam(name)]
        if unknown:
            raise TypeError(f"NetworkEstimator has no parameter {unknown[0]}, only {[p.name for p in self.params]}")
        return self._set(**settings)

    def setListener(self, listener: Listener | None) -> Self:
        """Is told of each epoch while training waits, as ``print`` can be. It is not saved."""
        self._listener = listener
        return self

    def _set(self, **settings: Any) -> Self:
        # PySpark would turn a TraceError into a plain TypeError.
        if callable(settings.get("loss")):
            settings["loss"] = _to_loss(settings["loss"])
        return super()._set(**settings)

    def _create_model(self, java_model: Any) -> NetworkModel:
        return NetworkModel(java_model)

    def _fit(self, dataset: DataFrame) -> NetworkModel:
        history: list[Epoch] = []

        def record(epoch: Epoch) -> None:
            history[:] = [earlier for earlier in history if earlier.number < epoch.number] + [epoch]
            if self._listener is not None:
                self._listener(epoch)

        java = self._to_java().copy(self._empty_java_param_map())
        with feed(record) as listener:
            model = self._create_model(java.setListener(listener).fit(dataset._jdf))
        model.history = history
        return model

    @classmethod
    def read(cls) -> JavaMLReader[NetworkEstimator]:
        return Reader(cls)


class NetworkModel(JavaModel, _Columns, JavaMLWritable, JavaMLReadable["NetworkModel"]):
    """A trained network. Its ``history`` has the epochs of the ``fit`` that made it, and is not saved."""

    def __init__(self, java_model: Any = None) -> None:
        super().__init__(java_model)
        self.history: Sequence[Epoch] = []
        if java_model is not None:
            self._transfer_params_from_java()

    @classmethod
    def read(cls) -> JavaMLReader[NetworkModel]:
        return Reader(cls)


def register_function(spark: SparkSession, name: str, path: str, **options: str | float) -> None:
    """Makes a saved model, a pipeline or a text model's folder a SQL function."""
    texts = {option: str(value) for option, value in options.items()}
    java_class("ModelFunctions").register(spark._jsparkSession, name, path, texts)
