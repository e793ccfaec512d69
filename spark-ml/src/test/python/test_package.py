"""The package, against a real Spark. PythonPackageTest submits this file once the wheel is installed.

Its arguments are docs/spark-ml.md and the folder of the formats that Java saved. It runs in an empty folder.
"""

import contextlib
import io
import math
import re
import sys
import unittest
from pathlib import Path

import numpy as np
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.evaluation import BinaryClassificationEvaluator, MulticlassClassificationEvaluator
from pyspark.ml.feature import HashingTF, Tokenizer
from pyspark.ml.tuning import CrossValidator, CrossValidatorModel, ParamGridBuilder
from pyspark.sql import SparkSession

import chagres
from chagres import layers, ops
from chagres.layers import Dense, Input, Model, Sequential
from chagres.ml import NetworkEstimator, NetworkModel, OnnxTransformer, TraceError, register_function

PAGE, FORMATS = map(Path, sys.argv[1:3])
spark = SparkSession.builder.config("spark.sql.shuffle.partitions", 2).getOrCreate()
java = spark._jvm.io.chagres


def tensor(values):
    flat = spark.sparkContext._gateway.new_array(spark._jvm.double, values.size)
    shape = spark.sparkContext._gateway.new_array(spark._jvm.long, values.ndim)
    for array, items in ((flat, values.ravel().tolist()), (shape, values.shape)):
        for i, item in enumerate(items):
            array[i] = item
    return java.tensor.Tensor.of(flat, shape)


def values(result):
    return np.array(list(result.toDoubleArray())).reshape(list(result.shape()))


class Manual(unittest.TestCase):
    def test_the_package_is_the_installed_one(self):
        self.assertIn(Path.cwd(), Path(chagres.__file__).parents)
        self.assertTrue(Path(chagres.__file__).with_name("py.typed").exists())

    def test_the_programs_run(self):
        pages = PAGE, PAGE.with_name("python.md")
        first, second = (re.findall(r"(?sm)^```python\n(.*?)^```", page.read_text())[0] for page in pages)
        names = {}
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(first, names)
            exec(second, {})
        self.assertRegex(printed.getvalue(), r"epoch 20: loss [\d.]+, [\d,]+ rows/s, rmse")
        self.assertAlmostEqual(names["covered"], 0.9, delta=0.04)
        self.assertEqual([epoch.number for epoch in names["model"].history], list(range(1, 21)))


class Tracing(unittest.TestCase):
    def test_a_traced_loss_gives_what_numpy_does(self):
        p, t = np.array([[0.5, -1, 2], [3, 0.25, -2]]), np.array([[1.0, 0, 2], [2, 1, 0]])
        for loss in [
            lambda p, t: (p - t) ** 2 / 3 + 2**t - abs(-p) ** 1.5,
            lambda p, t: np.where((p > t) & ~(t == 0), np.exp(p), 1 - np.log1p(t)).sum(axis=-1),
            lambda p, t: np.mean(np.clip(p, -1, 1e30) * [1, 2, 3], axis=1, keepdims=True) + (p > 0) * t,
            lambda p, t: p[:, 0] * t[..., -1] + p[:, ::-1][:, 1:].max(1) + np.std(p),
            lambda p, t: p[:, None, :2] - t[..., 1:, None] + np.float32(0.5) * (np.ones((1, 2)) @ p)[0, 1],
            lambda p, t: np.cumsum(np.maximum(p, -math.inf), 1).reshape(-1, 1).T.squeeze(0),
        ]:
            text = NetworkEstimator(loss=loss).getLoss()
            found = values(java.tensor.nn.Loss.parse(text).of(tensor(p), tensor(t)))
            np.testing.assert_allclose(found, loss(p, t), err_msg=text, strict=True)

    def test_every_function_is_known_to_the_jvm(self):
        p, t = tensor(np.array([[0.5, 1, 2], [3, 0.25, 2]])), tensor(np.array([[1.0], [0]]))
        calls = {"where": lambda p, t: ops.where(t, p, 1), "clip": lambda p, t: ops.clip(p, max=1)}
        calls |= {"one_hot": lambda p, t: p * ops.one_hot(t, 3), "reshape": lambda p, t: ops.reshape(p, (-1,))}
        calls |= {"squeeze": lambda p, t: ops.squeeze(p[:, :1]), "matmul": lambda p, t: ops.matmul(p, p.T)}
        calls |= {"binary_cross_entropy": lambda p, t: ops.binary_cross_entropy(p[:, 0], t)}
        more = dict.fromkeys(["maximum", "minimum", "power", "logaddexp", "cross_entropy"], lambda t: [t])
        more |= dict.fromkeys(["cumsum", "expand_dims"], lambda t: [1])
        estimator = NetworkEstimator()
        for name in set(ops.__all__) - {"Traced", "TraceError"}:
            loss = calls.get(name, lambda p, t, name=name: getattr(ops, name)(p, *more.get(name, lambda t: [])(t)))
            found = values(java.tensor.nn.Loss.parse(estimator.setLoss(loss).getLoss()).of(p, t))
            self.assertTrue(np.isfinite(found).all(), name)

    def test_the_order_of_keras_is_known_by_its_names(self):
        ours = NetworkEstimator(loss=lambda prediction, target: prediction - 2 * target).getLoss()
        for loss in [
            lambda y_true, y_pred: y_pred - 2 * y_true,
            lambda y, y_hat: y_hat - 2 * y,
            lambda actual, forecast: forecast - 2 * actual,
            lambda yTrue, yPred: yPred - 2 * yTrue,
            lambda predicted_label, y: predicted_label - 2 * y,
            lambda x, y: x - 2 * y,
        ]:
            self.assertEqual(NetworkEstimator(loss=loss).getLoss(), ours)

    def test_an_error_points_at_its_line(self):
        def branching(prediction, target):
            error = prediction - target
            if error > 0:
                return error
            return -error

        line = branching.__code__.co_firstlineno + 2
        with self.assertRaisesRegex(TraceError, rf'test_package.py", line {line}: it branches.*\n +if error > 0:'):
            NetworkEstimator().setLoss(branching)
        for loss, words in [
            (lambda p, t: math.log(p), "asks for a value"),
            (lambda p, t: max(p, t), "branches"),
            (lambda p, t: sum(p) / len(t), "walks the rows"),
            (lambda p, t: np.median(p), "numpy.median"),
            (lambda p, t: p * "2", "neither a number"),
            (lambda p, t: t * 2, "not computed from the prediction"),
            (lambda p, t: p.numpy(), "AttributeError"),
        ]:
            with self.assertRaisesRegex(TraceError, f"line {loss.__code__.co_firstlineno}: .*{words}"):
                NetworkEstimator(loss=loss)


class Networks(unittest.TestCase):
    def weights(self, network, *widths):
        """The names of the weights, once the JVM has given the output the shape that Python expects."""
        parsed = java.tensor.nn.Layers.parse(network.describe())
        self.assertEqual(
            java.tensor.nn.Layers.describe(parsed).lower(), network.describe().lower().replace("1e-05", "1.0e-5")
        )
        model = java.tensor.nn.Model.create(parsed, 1)
        batch = java.tensor.nn.Batch.of(spark.sparkContext._gateway.new_array(java.tensor.Tensor, 0))
        for width in widths:
            batch = getattr(batch, "and")(tensor(np.ones((1, width))))
        self.assertEqual(
            tuple(spark._jvm.java.util.ArrayList(model.predict(batch))[0].shape())[1:], network.output_shape[1:]
        )
        names = list(model.weights())
        model.close()
        return names

    def test_every_layer_gives_the_shape_that_it_promises(self):
        for shape, steps in [
            ((7, 6, 2), [layers.Conv2D(4, (2, 3), 2, "same", activation="softmax"), layers.BatchNormalization()]),
            ((7, 6, 2), [layers.Conv2D(4, 2, dilation_rate=2, groups=2), layers.MaxPooling2D(), layers.Flatten()]),
            ((2, 5, 6), [layers.AveragePooling2D(data_format="channels_first"), layers.BatchNormalization(axis=1)]),
            ((5, 5, 2), [layers.MaxPooling2D(3, 1, "same"), layers.AdaptiveMaxPooling2D((2, 3)), layers.ReLU()]),
            ((5, 5, 2), [layers.AdaptiveAveragePooling2D(3), layers.GlobalMaxPooling2D(), layers.Softmax()]),
            ((4, 4, 3), [layers.GlobalAveragePooling2D(), layers.Reshape((-1, 1)), layers.GlobalMaxPooling1D()]),
            ((9, 2), [layers.Conv1D(3, 3, padding="causal"), layers.MaxPooling1D(), layers.AveragePooling1D()]),
            ((9, 2), [layers.AdaptiveMaxPooling1D(4), layers.AdaptiveAveragePooling1D(3), layers.Dropout(0.5)]),
            (
                (5,),
                [layers.Embedding(3, 4), layers.LSTM(3, return_sequences=True), layers.Bidirectional(layers.GRU(2))],
            ),
            ((3, 4), [layers.MultiHeadAttention(2), layers.LayerNormalization(), layers.RMSNormalization()]),
        ]:
            self.weights(Sequential([Input(shape), *steps]), math.prod(shape))

    def test_a_sequential_has_the_names_of_pytorch(self):
        network = Sequential([Dense(3, "relu", input_shape=(2,), trainable=False), Dense(1, use_bias=False)])
        self.assertEqual(self.weights(network, 2), ["0.weight", "0.bias", "2.weight"])

    def test_freezing_changes_no_name(self):
        base = Sequential([Input((6, 6, 1)), layers.Conv2D(2, 3), layers.MaxPooling2D(), layers.Conv2D(2, 2)])
        network = Sequential([base, layers.BatchNormalization(), layers.Flatten(), Dense(1)])
        names = self.weights(network, 36)
        base.trainable = False
        self.assertIn("frozen(conv", network.describe())
        self.assertEqual(self.weights(network, 36), names)

    def test_a_mask_of_numbers_is_refused(self):
        with self.assertRaisesRegex(TypeError, "output of a PaddingMask"):
            layers.TransformerEncoder(8, 2)(Input((3, 4)), mask=Input((3,)))

    def test_a_shared_layer_has_one_set_of_weights(self):
        ids, other = Input((3,)), Input((2, 4))
        shared = Sequential([Dense(4)], trainable=False)
        x = layers.PositionEmbedding()(layers.Embedding(5, 4)(ids))
        x = layers.TransformerEncoder(8, 2)(shared(x) + x, mask=layers.PaddingMask()(ids))
        network = Model([ids, other], layers.MultiHeadAttention(2)(x, shared(other), use_causal_mask=True))
        self.assertEqual(network.describe().count("dense("), 1)
        self.weights(network, 3, 8)

    def test_a_misfit_names_the_layer_and_the_shape(self):
        with self.assertRaisesRegex(ValueError, r"Conv2D takes .* but was given \(None, 784\)"):
            Sequential([Input((784,)), layers.Conv2D(8, 3)])
        with self.assertRaisesRegex(ValueError, r"Add takes .* \(None, 2\) and \(None, 3\)"):
            Input((2,)) + Input((3,))
        with self.assertRaisesRegex(ValueError, "Start it with Input"):
            NetworkEstimator(network=Sequential([Dense(1)]))


class Stages(unittest.TestCase):
    def test_a_cross_validated_pipeline_on_text_is_saved_and_loaded(self):
        texts = spark.range(60).selectExpr(
            "concat(if(id % 2 = 0, 'bad', 'good'), ' w', id) AS text", "id % 2 * 1D AS label"
        )
        network = Sequential([Input((4096,)), Dense(4, "tanh"), Dense(2, "softmax")])
        estimator = NetworkEstimator(
            network=network, loss="sparse_categorical_crossentropy", optimizer="adam", epochs=20, classWeights=[1, 2]
        )
        hashing = HashingTF(inputCol="words", outputCol="features", numFeatures=4096)
        pipeline = Pipeline(stages=[Tokenizer(inputCol="text", outputCol="words"), hashing, estimator])
        grid = ParamGridBuilder().addGrid(estimator.learningRate, [1e-9, 0.05]).build()
        judge = MulticlassClassificationEvaluator(metricName="logLoss")
        CrossValidator(estimator=pipeline, estimatorParamMaps=grid, evaluator=judge, numFolds=2, seed=1).fit(
            texts
        ).save("cv")
        loaded = CrossValidatorModel.load("cv")
        self.assertLess(loaded.avgMetrics[1], 0.3 * loaded.avgMetrics[0])
        self.assertIsInstance(loaded.bestModel, PipelineModel)
        self.assertIsInstance(loaded.bestModel.stages[-1], NetworkModel)
        self.assertEqual(loaded.getEstimator().getStages()[-1].getClassWeights(), [1, 2])
        self.assertEqual(BinaryClassificationEvaluator().evaluate(loaded.transform(texts)), 1)

    def test_a_traced_loss_is_saved_for_either_language(self):
        rows = spark.range(32).selectExpr("id / 32 AS features", "id / 16 AS label")
        network = Sequential([Input((1,)), Dense(1)])
        NetworkEstimator(network=network, loss=lambda p, t: (p[:, 0] - 3 * t) ** 2, learningRate=0.3, epochs=150).save(
            "e"
        )
        java.ml.NetworkEstimator.load("e").fit(rows._jdf).save("m")
        in_java, in_python = NetworkModel.load("m"), NetworkEstimator.load("e").fit(rows)
        self.assertEqual(in_java.transform(rows).collect(), in_python.transform(rows).collect())
        register_function(spark, "line", "m")
        self.assertAlmostEqual(spark.sql("SELECT line(0.5D)[0]").first()[0], 3, delta=0.05)

    def test_a_text_model_is_a_stage_that_is_saved_and_a_function(self):
        decoder = str(PAGE.parents[1] / "onnx/src/test/resources/text/decoder")
        texts = spark.sql("SELECT * FROM VALUES 'The work', null AS t(text)")
        stage = OnnxTransformer(modelPath=decoder, maxNewTokens=4, temperature=1).setSeed(7).setOutputCol("more")
        Pipeline(stages=[stage]).fit(texts).save("text pipeline")
        loaded = PipelineModel.load("text pipeline")
        self.assertEqual(loaded.stages[0].getSeed(), 7)
        register_function(spark, "more", decoder, maxNewTokens=4, temperature=1, seed=7)
        register_function(spark, "saved", "text pipeline")
        first, second = loaded.transform(texts).selectExpr("more", "more(text)", "saved(text)").collect()
        self.assertTrue(first[0])
        self.assertEqual((set(first), set(second)), ({first[0]}, {None}))

    def test_a_model_of_the_last_release_loads(self):
        model = NetworkModel.load(str(FORMATS / "model-1"))
        self.assertEqual(model.transform(spark.sql("SELECT array(10D, 1D) AS point")).first().answer, 18)

    def test_a_listener_that_raises_stops_training(self):
        estimator = NetworkEstimator(network=Sequential([Input(1), Dense(1)]), loss="mse", epochs=10**6)
        with self.assertRaises(ZeroDivisionError):
            estimator.setListener(lambda epoch: 1 / (epoch.number - 2)).fit(
                spark.sql("SELECT 1 AS features, 2 AS label")
            )
        with self.assertRaisesRegex(TypeError, "no parameter epoch,"):
            NetworkEstimator(epoch=3)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], warnings="ignore")
