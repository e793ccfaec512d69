package io.chagres.ml.internal.text;

import io.chagres.ml.internal.models.Definition;
import io.chagres.ml.internal.models.SharedModel;
import io.chagres.ml.internal.models.TaskResources;
import io.chagres.ml.internal.sql.BatchFunction;
import io.chagres.ml.internal.sql.Batching;
import io.chagres.onnx.RunOptions;
import io.chagres.onnx.TextClassifier;
import io.chagres.onnx.TextEmbedder;
import io.chagres.onnx.TextGenerator;
import io.chagres.onnx.TextModel;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A text model as a function from a string to its embedding, its label with a score, or the text that follows it. */
@SuppressWarnings("serial") // Every type is serializable.
public final class TextFunction implements BatchFunction<String> {
    private static final long serialVersionUID = 1L;

    private static final DataType EMBEDDING = DataTypes.createArrayType(DataTypes.FloatType, false);
    private static final DataType LABEL =
            new StructType().add("label", DataTypes.StringType, false).add("score", DataTypes.DoubleType, false);

    private static final int REMEMBERED = 16;

    private final String name;
    private final String origin;
    private final SortedMap<String, String> options;
    private final SharedFiles files;
    private final SharedModel<TextModel> resident;
    private final DataType resultType;
    private final int dimensions;

    /** The latest texts that came alone, as a constant argument does. A task has its own copy of this function. */
    private transient @Nullable LinkedHashMap<String, Object> recent;

    private TextFunction(
            SparkContext spark,
            String name,
            String origin,
            SortedMap<String, String> options,
            SharedFiles files,
            TextModel model) {
        this.name = name;
        this.origin = origin;
        this.options = options;
        this.files = files;
        resident = new SharedModel<>(spark);
        resultType = model instanceof TextEmbedder
                ? EMBEDDING
                : model instanceof TextClassifier ? LABEL : DataTypes.StringType;
        dimensions = model instanceof TextEmbedder embedder ? embedder.dimensions() : 0;
    }

    /** Reads the folder, and tries the model on the driver. */
    public static TextFunction read(SparkContext spark, String name, Path folder, Map<String, String> given)
            throws IOException {
        SortedMap<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        given.forEach((option, value) -> options.put(option.strip(), value));
        options.putIfAbsent("name", name);
        try (LocalCopy copy = new LocalCopy(folder.toString())) {
            copy.fetch(folder.getFileSystem(spark.hadoopConfiguration()), folder, options);
            try (TextModel model = copy.load(withThreads(options))) {
                return new TextFunction(
                        spark, name, folder.toString(), options, SharedFiles.of(spark, copy.folder, copy.names), model);
            }
        }
    }

    private static Map<String, String> withThreads(SortedMap<String, String> options) {
        TaskContext task = TaskContext.get();
        Map<String, String> all = new TreeMap<>(options);
        all.putIfAbsent("threads", Integer.toString(task == null ? 1 : TaskResources.cpus(task)));
        return all;
    }

    private TextModel load() {
        TaskResources.declareContainer();
        try (LocalCopy copy = new LocalCopy(origin)) {
            files.writeTo(copy::create);
            Map<String, String> all = withThreads(options);
            TextModel model = copy.load(all);
            LoggerFactory.getLogger(TextFunction.class).info("Loaded {} with {}", origin, all);
            return model;
        } catch (IOException e) {
            throw new UncheckedIOException("cannot copy " + origin + " to Spark's local folder: " + e.getMessage(), e);
        }
    }

    /** For a session's registry. */
    public Definition definition() {
        return Definition.ofOne(
                name,
                "string",
                argument -> call(SparkSession.active(), argument, name + ": its argument"),
                this::release);
    }

    /** Frees the model in every JVM, until it is used again. */
    public void release() {
        resident.release();
        files.release();
    }

    /** A call for a query of this session. An error calls the argument {@code subject}. */
    public Expression call(SparkSession session, Expression argument, String subject) {
        requireText(argument.dataType(), subject);
        return Batching.callOnExecutors(session, this, argument);
    }

    public static void requireText(DataType type, String subject) {
        if (!(type instanceof StringType || type instanceof NullType)) {
            throw new IllegalArgumentException(subject + " is " + type.simpleString() + ", but must be a string.");
        }
    }

    public SharedFiles files() {
        return files;
    }

    /** The length of an embedding, or 0 for a model that gives none. */
    public int dimensions() {
        return dimensions;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public DataType resultType() {
        return resultType;
    }

    @Override
    public String read(Object value, DataType type) {
        return value.toString();
    }

    @Override
    public long bytes(String input) {
        return 2L * input.length() + (long) Float.BYTES * dimensions;
    }

    /** Few at first, since a query may want only its first rows. Then enough that many texts have one length. */
    @Override
    public int rows(int batchesSoFar) {
        return (resultType instanceof StringType ? 4 : 32) << Math.min(2 * Math.min(batchesSoFar, 3), 5);
    }

    @Override
    public List<Object> applyAll(List<String> inputs) {
        List<String> texts = inputs.stream().distinct().toList();
        List<?> computed = texts.size() == 1 ? List.of(remembered(texts.getFirst())) : compute(texts);
        Map<String, Object> results = new HashMap<>();
        for (int i = 0; i < texts.size(); i++) {
            results.put(texts.get(i), computed.get(i));
        }
        return inputs.stream()
                .map(text -> Objects.requireNonNull(results.get(text)))
                .toList();
    }

    private synchronized Object remembered(String text) {
        if (recent == null) {
            recent = new LinkedHashMap<>();
        }
        Object result = recent.containsKey(text)
                ? recent.get(text)
                : compute(List.of(text)).getFirst();
        recent.putLast(text, result);
        if (recent.size() > REMEMBERED) {
            recent.pollFirstEntry();
        }
        return result;
    }

    private List<?> compute(List<String> texts) {
        TaskContext task = TaskContext.get();
        if (task != null) {
            task.killTaskIfInterrupted(); // It must not load again what was dropped meanwhile.
        }
        RunOptions run = task == null ? RunOptions.DEFAULT : RunOptions.DEFAULT.withCancellation(task::isInterrupted);
        return resident.use(this::load, model -> compute(model, texts, run));
    }

    private static List<?> compute(TextModel model, List<String> texts, RunOptions run) {
        return switch (model) {
            case TextEmbedder embedder ->
                embedder.embed(texts, run).stream()
                        .map(UnsafeArrayData::fromPrimitiveArray)
                        .toList();
            case TextClassifier classifier ->
                classifier.classify(texts, run).stream()
                        .map(best -> new GenericInternalRow(
                                new Object[] {UTF8String.fromString(best.label()), best.score()}))
                        .toList();
            case TextGenerator generator ->
                generator.generate(texts, generator.defaults(), run).stream()
                        .map(completion -> UTF8String.fromString(completion.text()))
                        .toList();
        };
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TextFunction function && resident.equals(function.resident);
    }

    @Override
    public int hashCode() {
        return resident.hashCode();
    }
}
