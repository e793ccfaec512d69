package io.chagres.ml;

import io.chagres.ml.internal.data.Cells;
import io.chagres.ml.internal.sql.FunctionCall;
import io.chagres.ml.internal.sql.RowFunction;
import io.chagres.ml.internal.text.OnnxModule;
import io.chagres.ml.internal.text.TextFunction;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkContext;
import org.apache.spark.ml.Transformer;
import org.apache.spark.ml.attribute.AttributeGroup;
import org.apache.spark.ml.linalg.VectorUDT;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.param.BooleanParam;
import org.apache.spark.ml.param.DoubleParam;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.LongParam;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.DefaultParamsReader;
import org.apache.spark.ml.util.DefaultParamsReader$;
import org.apache.spark.ml.util.DefaultParamsWriter$;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWritable;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * A pretrained text model as a stage of Spark ML. It adds what {@link ModelFunctions#register} would give for the same folder
 * and options, except that an embedding is a vector, as the next stage expects. It needs {@code chagres-onnx.jar}.
 *
 * <p>The folder is read and checked at the first use. A saved stage holds a copy of the model.
 */
public final class OnnxTransformer extends Transformer implements MLWritable {
    /** Below the folder of a saved stage. */
    static final String DATA = "data";

    /** The parameters that are not options of the model. */
    static final List<String> OWN = List.of("modelPath", "inputCol", "outputCol");

    private static final long serialVersionUID = 1L;

    private final String uid;
    private transient volatile @Nullable Read read;

    private record Read(List<Object> key, TextFunction function) {}

    public OnnxTransformer() {
        this(Identifiable.randomUID("onnx"));
    }

    public OnnxTransformer(String uid) {
        this.uid = uid;
        setDefault(inputCol(), "text");
        setDefault(outputCol(), "output");
    }

    @Override
    public String uid() {
        return uid;
    }

    public Param<String> modelPath() {
        return new Param<>(
                this, "modelPath", "the folder with model.onnx and tokenizer.json, on any Hadoop file system");
    }

    /** The folder with model.onnx and tokenizer.json, on any Hadoop file system. */
    public OnnxTransformer setModelPath(String value) {
        return (OnnxTransformer) set(modelPath(), value);
    }

    public Param<String> inputCol() {
        return new Param<>(this, "inputCol", "the column of texts");
    }

    /** The column of texts. */
    public OnnxTransformer setInputCol(String value) {
        return (OnnxTransformer) set(inputCol(), value);
    }

    public Param<String> outputCol() {
        return new Param<>(this, "outputCol", "the column to add");
    }

    /** The column to add. */
    public OnnxTransformer setOutputCol(String value) {
        return (OnnxTransformer) set(outputCol(), value);
    }

    public Param<String> task() {
        return new Param<>(this, "task", "embed, classify or generate, where the folder does not make it clear");
    }

    /** One of embed, classify or generate, where the folder does not make it clear. */
    public OnnxTransformer setTask(String value) {
        return (OnnxTransformer) set(task(), value);
    }

    public Param<String> model() {
        return new Param<>(this, "model", "another model file, as a path from the folder");
    }

    /** Another model file, as a path from the folder. */
    public OnnxTransformer setModel(String value) {
        return (OnnxTransformer) set(model(), value);
    }

    public IntParam maxLength() {
        return new IntParam(this, "maxLength", "the most tokens of a text");
    }

    /** The most tokens of a text. */
    public OnnxTransformer setMaxLength(int value) {
        return (OnnxTransformer) set(maxLength(), value);
    }

    public Param<String> pooling() {
        return new Param<>(this, "pooling", "mean, cls, max or last");
    }

    /** One of mean, cls, max or last. */
    public OnnxTransformer setPooling(String value) {
        return (OnnxTransformer) set(pooling(), value);
    }

    public BooleanParam normalize() {
        return new BooleanParam(this, "normalize", "whether an embedding gets the length 1");
    }

    /** Whether an embedding gets the length 1. */
    public OnnxTransformer setNormalize(boolean value) {
        return (OnnxTransformer) set(normalize(), value);
    }

    public IntParam maxNewTokens() {
        return new IntParam(this, "maxNewTokens", "the most tokens to generate");
    }

    /** The most tokens to generate. */
    public OnnxTransformer setMaxNewTokens(int value) {
        return (OnnxTransformer) set(maxNewTokens(), value);
    }

    public DoubleParam temperature() {
        return new DoubleParam(this, "temperature", "0 takes the most likely token, and more draws tokens at random");
    }

    /** 0 takes the most likely token, and more draws tokens at random. */
    public OnnxTransformer setTemperature(double value) {
        return (OnnxTransformer) set(temperature(), value);
    }

    public IntParam topK() {
        return new IntParam(this, "topK", "how many of the most likely tokens to draw from; 0 for all");
    }

    /** How many of the most likely tokens to draw from; 0 for all. */
    public OnnxTransformer setTopK(int value) {
        return (OnnxTransformer) set(topK(), value);
    }

    public DoubleParam topP() {
        return new DoubleParam(this, "topP", "the share of probability to draw from");
    }

    /** The share of probability to draw from. */
    public OnnxTransformer setTopP(double value) {
        return (OnnxTransformer) set(topP(), value);
    }

    public LongParam seed() {
        return new LongParam(this, "seed", "decides the draws, together with the prompt");
    }

    /** Decides the draws, together with the prompt. */
    public OnnxTransformer setSeed(long value) {
        return (OnnxTransformer) set(seed(), value);
    }

    public Param<String> stop() {
        return new Param<>(this, "stop", "a text that ends generation");
    }

    /** A text that ends generation. */
    public OnnxTransformer setStop(String value) {
        return (OnnxTransformer) set(stop(), value);
    }

    public Param<String> stopTokens() {
        return new Param<>(this, "stopTokens", "the ids that end generation, with commas between");
    }

    /** The ids that end generation, with commas between. */
    public OnnxTransformer setStopTokens(String value) {
        return (OnnxTransformer) set(stopTokens(), value);
    }

    /** The model for today's parameters. */
    private TextFunction function(SparkSession session) {
        OnnxModule.require();
        if (!isSet(modelPath())) {
            throw new IllegalArgumentException(
                    "OnnxTransformer: there is no model. Call setModelPath with its folder.");
        }
        Map<String, String> options = new HashMap<>();
        for (Param<?> parameter : params()) {
            if (isSet(parameter) && !OWN.contains(parameter.name())) {
                options.put(parameter.name(), String.valueOf(getOrDefault(parameter)));
            }
        }
        SparkContext spark = session.sparkContext();
        String folder = getOrDefault(modelPath());
        List<Object> key = List.of(spark, folder, options);
        Read known = read;
        if (known == null || !known.key.equals(key)) {
            try {
                known = new Read(key, TextFunction.read(spark, "onnx", new Path(folder), options));
            } catch (IOException | UncheckedIOException e) {
                throw new IllegalArgumentException("OnnxTransformer: " + e.getMessage(), e);
            }
            read = known;
        }
        return known.function;
    }

    void release() {
        Read known = read;
        if (known != null) {
            known.function.release();
        }
    }

    @Override
    public StructType transformSchema(StructType schema) {
        return schema.add(output(SparkSession.active(), schema));
    }

    private StructField output(SparkSession session, StructType schema) {
        TextFunction function = function(session);
        String input = getOrDefault(inputCol());
        String name = getOrDefault(outputCol());
        TextFunction.requireText(
                Cells.field("transform", schema, input).dataType(), "transform: column '" + input + "'");
        if (schema.getFieldIndex(name).isDefined()) {
            throw new IllegalArgumentException(
                    "transform: there is a column '" + name + "' already. Drop it, or set another outputCol.");
        }
        return function.dimensions() == 0
                ? new StructField(name, function.resultType(), true, Metadata.empty())
                : new StructField(
                        name, new VectorUDT(), true, new AttributeGroup(name, function.dimensions()).toMetadata());
    }

    @Override
    public Dataset<Row> transform(Dataset<?> data) {
        StructField field = output(data.sparkSession(), data.schema());
        Expression text =
                data.queryExecution().analyzed().output().apply(data.schema().fieldIndex(getOrDefault(inputCol())));
        Expression call = function(data.sparkSession()).call(data.sparkSession(), text, "transform: its input");
        Expression result = field.dataType() instanceof VectorUDT ? new FunctionCall(call, new ToVector()) : call;
        return data.select(functions.col("*"), ExpressionUtils.column(result).as(field.name(), field.metadata()));
    }

    private record ToVector() implements RowFunction {
        private static final VectorUDT VECTORS = new VectorUDT();

        @Override
        public String name() {
            return "vector";
        }

        @Override
        public DataType resultType() {
            return VECTORS;
        }

        @Override
        public Object apply(Object value, DataType type) {
            double[] values = new double[((ArrayData) value).numElements()];
            Arrays.setAll(values, ((ArrayData) value)::getFloat);
            return VECTORS.serialize(Vectors.dense(values));
        }
    }

    @Override
    public OnnxTransformer copy(ParamMap extra) {
        OnnxTransformer copy = copyValues(new OnnxTransformer(uid), extra);
        copy.read = read;
        return copy;
    }

    @Override
    public MLWriter write() {
        // Now, because overwriting first deletes the folder, from which this stage may have been loaded.
        TextFunction function = function(SparkSession.active());
        return new MLWriter() {
            @Override
            public void saveImpl(String folder) {
                Path data = new Path(folder, DATA);
                try {
                    FileSystem files = data.getFileSystem(sc().hadoopConfiguration());
                    function.files().writeTo(name -> files.create(new Path(data, name)));
                } catch (IOException e) {
                    throw new UncheckedIOException("cannot save " + data + ": " + e.getMessage(), e);
                }
                DefaultParamsWriter$.MODULE$.saveMetadata(
                        copy(ParamMap.empty()).setModelPath(DATA), folder, sparkSession());
            }
        };
    }

    public static MLReader<OnnxTransformer> read() {
        return new MLReader<>() {
            @Override
            public OnnxTransformer load(String folder) {
                DefaultParamsReader.Metadata metadata = DefaultParamsReader$.MODULE$.loadMetadata(
                        folder, sparkSession(), OnnxTransformer.class.getName());
                OnnxTransformer stage = new OnnxTransformer(metadata.uid());
                metadata.getAndSetParams(stage, Option.empty());
                TextFunction _ =
                        stage.setModelPath(new Path(folder, DATA).toString()).function(sparkSession());
                return stage;
            }
        };
    }

    public static OnnxTransformer load(String folder) {
        return read().load(folder);
    }
}
