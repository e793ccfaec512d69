package io.chagres.ml;

import io.chagres.ml.internal.models.ModelBytes;
import io.chagres.ml.internal.predict.Inference;
import io.chagres.ml.internal.predict.Outputs;
import io.chagres.ml.internal.predict.Predictor;
import io.chagres.ml.internal.sql.Batching;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Model;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkContext;
import org.apache.spark.ml.param.BooleanParam;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.StringArrayParam;
import org.apache.spark.ml.util.DefaultParamsReader;
import org.apache.spark.ml.util.DefaultParamsReader$;
import org.apache.spark.ml.util.DefaultParamsWriter$;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWritable;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.CreateStruct;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;

/** A trained network as a stage of Spark ML. It keeps its weights on the heap, and needs no closing. */
public final class NetworkModel extends org.apache.spark.ml.Model<NetworkModel> implements MLWritable {

    private static final long serialVersionUID = 1L;

    private final String uid;
    private final byte[] file;
    private transient @Nullable Sent sent;

    private record Sent(SparkContext spark, Predictor predictor) {}

    NetworkModel(String uid, byte[] file) {
        this.uid = uid;
        this.file = file;
        Outputs.setDefaults(this);
        setDefault(givesProbabilities(), false);
    }

    /** With a copy of weights from elsewhere, such as PyTorch. For a classifier, set the prediction rule. */
    public static NetworkModel of(Model model) {
        NetworkModel stage = new NetworkModel(Identifiable.randomUID("network"), ModelBytes.savedBy(model::save));
        return (NetworkModel)
                stage.set(stage.givesProbabilities(), Outputs.areProbabilities(Layers.last(model.network())));
    }

    /** A copy of the network and its weights, for the caller to close. */
    public Model toModel() {
        return ModelBytes.load(file, uid, Model::load);
    }

    @Override
    public String uid() {
        return uid;
    }

    public Param<String> featuresCol() {
        return Outputs.featuresCol(this);
    }

    public NetworkModel setFeaturesCol(String name) {
        return (NetworkModel) set(featuresCol(), name);
    }

    public StringArrayParam featuresCols() {
        return Outputs.featuresCols(this);
    }

    /** For a network with several inputs: a column for each, in order. */
    public NetworkModel setFeaturesCols(String... names) {
        return (NetworkModel) set(featuresCols(), names.clone());
    }

    public Param<String> probabilityCol() {
        return Outputs.probabilityCol(this);
    }

    /** Only the rules {@code argmax} and {@code positive} add that column. */
    public NetworkModel setProbabilityCol(String name) {
        return (NetworkModel) set(probabilityCol(), name);
    }

    /** Whether the network ends in a softmax or a sigmoid. It is set when the model is made. */
    public BooleanParam givesProbabilities() {
        return new BooleanParam(this, "givesProbabilities", "whether the network gives probabilities, and not logits");
    }

    public Param<String> rawPredictionCol() {
        return Outputs.rawPredictionCol(this);
    }

    public NetworkModel setRawPredictionCol(String name) {
        return (NetworkModel) set(rawPredictionCol(), name);
    }

    public Param<String> predictionCol() {
        return Outputs.predictionCol(this);
    }

    public NetworkModel setPredictionCol(String name) {
        return (NetworkModel) set(predictionCol(), name);
    }

    public Param<String> predictionRule() {
        return Outputs.predictionRule(this);
    }

    /** {@code argmax}, {@code positive} or {@code value}. */
    public NetworkModel setPredictionRule(String rule) {
        return (NetworkModel) set(predictionRule(), rule);
    }

    @Override
    public StructType transformSchema(StructType schema) {
        return outputs().schema("transform", schema);
    }

    @Override
    public Dataset<Row> transform(Dataset<?> data) {
        Outputs outputs = outputs();
        StructType _ = transformSchema(data.schema());
        Inference network = new Inference(
                "network", predictor(data.sparkSession().sparkContext()), outputs.inputs("transform", data.schema()));
        List<Expression> features = outputs.features().stream()
                .<Expression>map(name -> data.queryExecution()
                        .analyzed()
                        .output()
                        .apply(data.schema().fieldIndex(name)))
                .toList();
        List<Column> columns = new ArrayList<>(List.of(functions.col("*")));
        columns.addAll(outputs.columns(Batching.call(data, network, argument(features))));
        return data.select(columns.toArray(Column[]::new));
    }

    Outputs outputs() {
        return Outputs.of(this, getOrDefault(predictionRule()), (boolean) getOrDefault(givesProbabilities()));
    }

    /** The one input, or a struct of them all that is null if any is. */
    private static Expression argument(List<Expression> features) {
        if (features.size() == 1) {
            return features.getFirst();
        }
        Expression struct =
                CreateStruct.apply(CollectionConverters.asScala(features).toList());
        Expression anyNull =
                features.stream().<Expression>map(IsNull::new).reduce(Or::new).orElseThrow();
        return new If(anyNull, new Literal(null, struct.dataType()), struct);
    }

    private synchronized Predictor predictor(SparkContext spark) {
        if (sent == null || !sent.spark.equals(spark)) {
            sent = new Sent(spark, new Predictor(spark, file));
        }
        return sent.predictor;
    }

    @Override
    public NetworkModel copy(ParamMap extra) {
        return copyValues(new NetworkModel(uid, file), extra).setParent(parent());
    }

    @Override
    public MLWriter write() {
        return new MLWriter() {
            @Override
            public void saveImpl(String folder) {
                Path path = new Path(folder, ModelBytes.IN_SAVED_STAGE);
                try {
                    ModelBytes.write(path.getFileSystem(sc().hadoopConfiguration()), path, file);
                } catch (IOException e) {
                    throw new UncheckedIOException("cannot save " + path + ": " + e.getMessage(), e);
                }
                DefaultParamsWriter$.MODULE$.saveMetadata(NetworkModel.this, folder, sparkSession());
            }
        };
    }

    public static MLReader<NetworkModel> read() {
        return new MLReader<>() {
            @Override
            public NetworkModel load(String folder) {
                DefaultParamsReader.Metadata metadata =
                        DefaultParamsReader$.MODULE$.loadMetadata(folder, sparkSession(), NetworkModel.class.getName());
                try {
                    NetworkModel model = new NetworkModel(metadata.uid(), ModelFunctions.read(sc(), folder));
                    metadata.getAndSetParams(model, Option.empty());
                    Outputs.keepSavedColumns(model, metadata);
                    return model;
                } catch (IOException e) {
                    throw new UncheckedIOException("cannot load " + folder + ": " + e.getMessage(), e);
                }
            }
        };
    }

    public static NetworkModel load(String folder) {
        return read().load(folder);
    }
}
