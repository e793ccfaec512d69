package io.chagres.ml;

import io.chagres.ml.internal.data.Cells;
import io.chagres.ml.internal.predict.Outputs;
import io.chagres.ml.internal.train.FitSettings;
import io.chagres.ml.internal.train.Objective;
import io.chagres.ml.internal.train.Training;
import io.chagres.tensor.nn.Layer;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Loss;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.param.DoubleArrayParam;
import org.apache.spark.ml.param.DoubleParam;
import org.apache.spark.ml.param.IntArrayParam;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.LongParam;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.ParamValidators;
import org.apache.spark.ml.param.StringArrayParam;
import org.apache.spark.ml.util.DefaultParamsReader;
import org.apache.spark.ml.util.DefaultParamsReader$;
import org.apache.spark.ml.util.DefaultParamsWritable;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import scala.Function1;

/**
 * Trains a network in float32 on the rows of a dataset. It needs a network and a loss; {@link #explainParams} and
 * docs/spark-ml.md describe the rest.
 */
public final class NetworkEstimator extends Estimator<NetworkModel> implements DefaultParamsWritable {
    private static final long serialVersionUID = 1L;

    private final String uid;
    private @Nullable Loss customLoss;
    private transient @Nullable Consumer<Epoch> listener;

    public NetworkEstimator() {
        this(Identifiable.randomUID("network"));
    }

    public NetworkEstimator(String uid) {
        this.uid = uid;
        Outputs.setDefaults(this);
        setDefault(labelCol(), "label");
        setDefault(validationIndicatorCol(), "");
        setDefault(weightCol(), "");
        setDefault(initialWeights(), "");
        setDefault(labelSmoothing(), 0.0);
        setDefault(huberDelta(), 1.0);
        setDefault(optimizer(), "adamW");
        setDefault(learningRate(), 1e-3);
        setDefault(momentum(), 0.9);
        setDefault(weightDecay(), 0.0);
        setDefault(clipNorm(), 0.0);
        setDefault(schedule(), "constant");
        setDefault(epochs(), 10);
        setDefault(batchSize(), 128);
        setDefault(patience(), 3);
        setDefault(seed(), 1L);
        setDefault(ranks(), 0);
        setDefault(checkpointPath(), "");
        setDefault(checkpointInterval(), 0);
        setDefault(resumeFrom(), "");
    }

    @Override
    public String uid() {
        return uid;
    }

    private static Function1<String, Object> oneOf(String... values) {
        return ParamValidators.inArray(new ArrayList<>(List.of(values)));
    }

    private <T> NetworkEstimator with(Param<T> param, T value) {
        return (NetworkEstimator) set(param, value);
    }

    public Param<String> network() {
        return new Param<>(this, "network", "the network, as Layers.describe writes it");
    }

    public NetworkEstimator setNetwork(Layer network) {
        return with(network(), Layers.describe(network));
    }

    public Param<String> loss() {
        return new Param<>(
                this,
                "loss",
                "squared, absolute, huber, crossEntropy, binaryCrossEntropy, a text for Loss.parse, or custom");
    }

    /**
     * {@code squared}, {@code absolute}, {@code huber}, {@code crossEntropy}, {@code binaryCrossEntropy}, or a text for {@link
     * Loss#parse}, which is saved with the estimator.
     */
    public NetworkEstimator setLoss(String name) {
        Objective.requireKnown(name);
        return with(loss(), name);
    }

    /**
     * A loss of your own. No file holds code, so a loaded estimator refuses to fit until this is called again. For a classifier, also set the
     * prediction rule.
     */
    public NetworkEstimator setLoss(Loss loss) {
        customLoss = loss;
        return with(loss(), Objective.CUSTOM);
    }

    public DoubleArrayParam classWeights() {
        return new DoubleArrayParam(this, "classWeights", "the weight of each class in a cross entropy");
    }

    /** One for each class, for either cross entropy. */
    public NetworkEstimator setClassWeights(double... weights) {
        return with(classWeights(), weights.clone());
    }

    public DoubleParam labelSmoothing() {
        return new DoubleParam(
                this,
                "labelSmoothing",
                "the share of a label that is spread over all classes",
                ParamValidators.inRange(0, 1));
    }

    /** For either cross entropy. */
    public NetworkEstimator setLabelSmoothing(double share) {
        return with(labelSmoothing(), share);
    }

    public IntParam ignoreIndex() {
        return new IntParam(this, "ignoreIndex", "a label that crossEntropy leaves out");
    }

    /** It need not be a class. */
    public NetworkEstimator setIgnoreIndex(int label) {
        return with(ignoreIndex(), label);
    }

    public DoubleParam huberDelta() {
        return new DoubleParam(
                this, "huberDelta", "the error from which huber is a straight line", ParamValidators.gt(0));
    }

    /** It must be above 0. */
    public NetworkEstimator setHuberDelta(double delta) {
        return with(huberDelta(), delta);
    }

    public Param<String> initialWeights() {
        return new Param<>(this, "initialWeights", "a saved model or a safetensors file to start from; empty for none");
    }

    /** For fine-tuning. Weights are taken by name, and only the last layers may be missing there or have other shapes. */
    public NetworkEstimator setInitialWeights(String path) {
        return with(initialWeights(), path);
    }

    public IntArrayParam featureShape() {
        return new IntArrayParam(this, "featureShape", "the shape of a row of the first feature column");
    }

    /** Such as 1, 28, 28 for pictures. It becomes part of the model, so SQL functions take flat rows too. */
    public NetworkEstimator setFeatureShape(int... sizes) {
        return with(featureShape(), sizes.clone());
    }

    public StringArrayParam featuresCols() {
        return Outputs.featuresCols(this);
    }

    /** For a network with several inputs: a column for each, in order. */
    public NetworkEstimator setFeaturesCols(String... names) {
        return with(featuresCols(), names.clone());
    }

    public Param<String> probabilityCol() {
        return Outputs.probabilityCol(this);
    }

    /** Only the rules {@code argmax} and {@code positive} add that column. */
    public NetworkEstimator setProbabilityCol(String name) {
        return with(probabilityCol(), name);
    }

    public Param<String> weightCol() {
        return new Param<>(this, "weightCol", "the weight of each row, 0 or more; empty for equal ones");
    }

    /** The loss of a batch is then a weighted mean, and so are the metrics. */
    public NetworkEstimator setWeightCol(String name) {
        return with(weightCol(), name);
    }

    public Param<String> featuresCol() {
        return Outputs.featuresCol(this);
    }

    public NetworkEstimator setFeaturesCol(String name) {
        return with(featuresCol(), name);
    }

    public Param<String> labelCol() {
        return new Param<>(this, "labelCol", "the target: a number, a vector or an array of numbers");
    }

    public NetworkEstimator setLabelCol(String name) {
        return with(labelCol(), name);
    }

    public Param<String> rawPredictionCol() {
        return Outputs.rawPredictionCol(this);
    }

    public NetworkEstimator setRawPredictionCol(String name) {
        return with(rawPredictionCol(), name);
    }

    public Param<String> predictionCol() {
        return Outputs.predictionCol(this);
    }

    public NetworkEstimator setPredictionCol(String name) {
        return with(predictionCol(), name);
    }

    public Param<String> predictionRule() {
        return Outputs.predictionRule(this);
    }

    /** {@code argmax}, {@code positive} or {@code value}. Unless it is set, it follows the loss. */
    public NetworkEstimator setPredictionRule(String rule) {
        return with(predictionRule(), rule);
    }

    public Param<String> validationIndicatorCol() {
        return new Param<>(this, "validationIndicatorCol", "a boolean that is true in validation rows; empty for none");
    }

    public NetworkEstimator setValidationIndicatorCol(String name) {
        return with(validationIndicatorCol(), name);
    }

    public IntParam patience() {
        return new IntParam(
                this,
                "patience",
                "how many epochs with no better validation loss end training",
                ParamValidators.gtEq(1));
    }

    public NetworkEstimator setPatience(int epochs) {
        return with(patience(), epochs);
    }

    public Param<String> optimizer() {
        return new Param<>(this, "optimizer", "adamW or sgd", oneOf("adamW", "sgd"));
    }

    public NetworkEstimator setOptimizer(String name) {
        return with(optimizer(), name);
    }

    public DoubleParam learningRate() {
        return new DoubleParam(this, "learningRate", "above 0", ParamValidators.gt(0));
    }

    public NetworkEstimator setLearningRate(double rate) {
        return with(learningRate(), rate);
    }

    public DoubleParam momentum() {
        return new DoubleParam(
                this, "momentum", "SGD's momentum or AdamW's beta1", ParamValidators.inRange(0, 1, true, false));
    }

    public NetworkEstimator setMomentum(double momentum) {
        return with(momentum(), momentum);
    }

    public DoubleParam weightDecay() {
        return new DoubleParam(this, "weightDecay", "0 for none", ParamValidators.gtEq(0));
    }

    public NetworkEstimator setWeightDecay(double decay) {
        return with(weightDecay(), decay);
    }

    public DoubleParam clipNorm() {
        return new DoubleParam(this, "clipNorm", "the gradient's largest norm; 0 for any", ParamValidators.gtEq(0));
    }

    public NetworkEstimator setClipNorm(double norm) {
        return with(clipNorm(), norm);
    }

    public Param<String> schedule() {
        return new Param<>(
                this, "schedule", "constant, or cosine down to 0 over all epochs", oneOf("constant", "cosine"));
    }

    public NetworkEstimator setSchedule(String name) {
        return with(schedule(), name);
    }

    public IntParam epochs() {
        return new IntParam(this, "epochs", "the most passes over the rows", ParamValidators.gtEq(1));
    }

    public NetworkEstimator setEpochs(int count) {
        return with(epochs(), count);
    }

    public IntParam batchSize() {
        return new IntParam(this, "batchSize", "the rows of one step, on all ranks together", ParamValidators.gtEq(1));
    }

    public NetworkEstimator setBatchSize(int rows) {
        return with(batchSize(), rows);
    }

    public LongParam seed() {
        return new LongParam(this, "seed", "for the first weights, the batches and dropout");
    }

    public NetworkEstimator setSeed(long seed) {
        return with(seed(), seed);
    }

    public IntParam ranks() {
        return new IntParam(this, "ranks", "how many tasks train at once; 0 to choose", ParamValidators.gtEq(0));
    }

    public NetworkEstimator setRanks(int count) {
        return with(ranks(), count);
    }

    public LongParam rowMemory() {
        return new LongParam(
                this, "rowMemory", "the bytes of rows that a rank holds before it spills", ParamValidators.gtEq(0));
    }

    public NetworkEstimator setRowMemory(long bytes) {
        return with(rowMemory(), bytes);
    }

    public Param<String> checkpointPath() {
        return new Param<>(this, "checkpointPath", "a folder on any Hadoop file system; empty for no checkpoints");
    }

    public NetworkEstimator setCheckpointPath(String folder) {
        return with(checkpointPath(), folder);
    }

    public IntParam checkpointInterval() {
        return new IntParam(
                this, "checkpointInterval", "steps between checkpoints; 0 for one an epoch", ParamValidators.gtEq(0));
    }

    public NetworkEstimator setCheckpointInterval(int steps) {
        return with(checkpointInterval(), steps);
    }

    /** The checkpoint to start from; see {@link #setResumeFrom}. */
    public Param<String> resumeFrom() {
        return new Param<>(this, "resumeFrom", "a checkpoint, or one run's folder, to start from; empty for none");
    }

    /**
     * Starts from a checkpoint that {@code fit} cannot prove to be its own run's. It must be of the same network and kind of
     * optimizer, and it is never changed or deleted.
     *
     * @param path on any Hadoop file system: a {@code step-N.zip}, or a folder whose newest one is meant
     */
    public NetworkEstimator setResumeFrom(String path) {
        return with(resumeFrom(), path);
    }

    /** Is told of each epoch, on a thread of the driver, while training waits. Epochs repeat after a failure. */
    public NetworkEstimator setListener(Consumer<Epoch> listener) {
        this.listener = listener;
        return this;
    }

    @Override
    public StructType transformSchema(StructType schema) {
        Cells _ = Cells.of("fit", schema, getOrDefault(labelCol()));
        String weight = getOrDefault(weightCol());
        if (!weight.isEmpty() && !(Cells.field("fit", schema, weight).dataType() instanceof NumericType)) {
            throw new IllegalArgumentException("fit: column '" + weight + "' is "
                    + schema.apply(weight).dataType().simpleString() + ", but must be a number");
        }
        String validation = getOrDefault(validationIndicatorCol());
        if (!validation.isEmpty()
                && !Cells.field("fit", schema, validation).dataType().equals(DataTypes.BooleanType)) {
            throw new IllegalArgumentException("fit: column '" + validation + "' is "
                    + schema.apply(validation).dataType().simpleString() + ", but must be boolean");
        }
        return EstimatorParams.outputs(this).schema("fit", schema);
    }

    @Override
    public NetworkModel fit(Dataset<?> data) {
        StructType _ = transformSchema(data.schema());
        if (!isDefined(network()) || !isDefined(loss())) {
            throw new IllegalArgumentException("fit: call setNetwork and setLoss first");
        }
        FitSettings settings = EstimatorParams.read(this, customLoss);
        Objective objective = settings.objective();
        Training training = new Training(settings, data);
        Consumer<Epoch> own = listener;
        byte[] file = training.run(report -> tell(Epoch.of(report), own));
        NetworkModel model = copyValues(new NetworkModel(uid, file), ParamMap.empty());
        model.setPredictionRule(objective.rule()).set(model.givesProbabilities(), objective.probabilities());
        if (training.outputs() != 1 && !model.outputs().rule().equals(Outputs.ARGMAX)) {
            model.setPredictionCol("");
        }
        return model.setParent(this);
    }

    private static void tell(Epoch epoch, @Nullable Consumer<Epoch> listener) {
        LoggerFactory.getLogger(NetworkEstimator.class).info("{}", epoch);
        if (listener != null) {
            listener.accept(epoch);
        }
    }

    @Override
    public NetworkEstimator copy(ParamMap extra) {
        NetworkEstimator copy = defaultCopy(extra);
        copy.customLoss = customLoss;
        copy.listener = listener;
        return copy;
    }

    public static MLReader<NetworkEstimator> read() {
        return new DefaultParamsReader<>() {
            @Override
            public NetworkEstimator load(String folder) {
                NetworkEstimator estimator = super.load(folder);
                Outputs.keepSavedColumns(
                        estimator, DefaultParamsReader$.MODULE$.loadMetadata(folder, sparkSession(), ""));
                return estimator;
            }
        };
    }

    public static NetworkEstimator load(String folder) {
        return read().load(folder);
    }
}
