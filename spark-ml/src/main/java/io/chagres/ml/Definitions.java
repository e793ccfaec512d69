package io.chagres.ml;

import io.chagres.ml.internal.data.Cells;
import io.chagres.ml.internal.models.Definition;
import io.chagres.ml.internal.models.ModelBytes;
import io.chagres.ml.internal.models.Preprocessing;
import io.chagres.ml.internal.models.SavedStage;
import io.chagres.ml.internal.predict.Inference;
import io.chagres.ml.internal.predict.Predictor;
import io.chagres.ml.internal.sql.Batching;
import io.chagres.ml.internal.text.OnnxModule;
import io.chagres.ml.internal.text.TextFunction;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkContext;
import org.apache.spark.ml.Transformer;
import org.apache.spark.ml.util.DefaultParamsReader$;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.NullType;
import org.jspecify.annotations.Nullable;

/** Finds out what kind of model a path holds, and makes it a function. */
final class Definitions {
    private final SparkContext spark;
    private final String name;
    private final FileSystem files;
    private final Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    private Definitions(SparkContext spark, String name, FileSystem files, Map<String, String> options) {
        this.spark = spark;
        this.name = name;
        this.files = files;
        this.options.putAll(options);
    }

    /** Without a session, the stages before a pipeline's model are loaded at the first call. */
    static Definition read(
            SparkContext spark,
            @Nullable SparkSession session,
            String name,
            String location,
            Map<String, String> options) {
        if (!name.matches("[A-Za-z_]\\w*")) {
            throw new IllegalArgumentException(
                    "'" + name + "' cannot name a SQL function: use letters, digits and _, and no digit first");
        }
        try {
            Path path = new Path(location);
            return new Definitions(spark, name, path.getFileSystem(spark.hadoopConfiguration()), options)
                    .read(session, path);
        } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
            throw new IllegalArgumentException("cannot register the function " + name + ": " + e.getMessage(), e);
        }
    }

    private Definition read(@Nullable SparkSession session, Path path) throws IOException {
        if (!files.getFileStatus(path).isDirectory()) {
            if (path.getName().endsWith(".onnx")) {
                throw new IOException(path + " is a file. Name the folder that holds it and tokenizer.json");
            }
            return network(path);
        }
        if (SavedStage.isPipeline(files, path)) {
            return pipeline(session, path);
        }
        if (files.exists(new Path(path, ModelBytes.IN_SAVED_STAGE))) {
            return network(path);
        }
        if (files.exists(new Path(path, "metadata"))) {
            return model(SavedStage.read(files, path));
        }
        for (String sign : List.of("tokenizer.json", "model.onnx", "onnx")) {
            if (files.exists(new Path(path, sign))) {
                return text(path);
            }
        }
        throw new IOException(path + " holds no model: it has neither " + ModelBytes.IN_SAVED_STAGE
                + ", nor model.onnx with tokenizer.json, nor the stages of a pipeline");
    }

    private Definition model(SavedStage stage) throws IOException {
        if (stage.className().equals(OnnxTransformer.class.getName())) {
            stage.parameters().forEach((option, value) -> {
                if (!OnnxTransformer.OWN.contains(option)) {
                    options.putIfAbsent(option, value.getFirst());
                }
            });
            return text(new Path(stage.folder(), OnnxTransformer.DATA));
        }
        if (!stage.className().equals(NetworkModel.class.getName())) {
            throw new IOException(stage.folder() + " holds a " + stage.className()
                    + ", but a function must end in a NetworkModel or an OnnxTransformer");
        }
        return network(stage.folder());
    }

    private Definition text(Path folder) throws IOException {
        OnnxModule.require();
        return TextFunction.read(spark, name, folder, options).definition();
    }

    private Definition network(Path path) throws IOException {
        if (!options.isEmpty()) {
            throw new IllegalArgumentException("a network takes no options, but was given " + options.keySet());
        }
        Predictor predictor = new Predictor(spark, ModelFunctions.read(spark, path.toString()));
        Inference function = new Inference(name, predictor, new Cells(name + ": its argument"));
        return Definition.ofOne(name, "array or vector", argument -> call(function, argument), predictor::release);
    }

    private static Expression call(Inference function, Expression argument) {
        if (!(Cells.element(argument.dataType()) instanceof NullType)) {
            function.requireArgument(argument.dataType());
        }
        return Batching.call(SparkSession.active(), function, argument);
    }

    private Definition pipeline(@Nullable SparkSession session, Path folder) throws IOException {
        List<SavedStage> before = new ArrayList<>(SavedStage.ofPipeline(files, folder));
        SavedStage last = before.removeLast();
        String named = options.remove("columns");
        List<String> columns = named == null
                ? List.of()
                : Arrays.stream(named.split(",", -1)).map(String::strip).toList();
        Definition model = model(last);
        List<String> input = last.columns("inputCol", "featuresCols", "featuresCol");
        AtomicReference<@Nullable Preprocessing> loaded = new AtomicReference<>();
        Function<SparkSession, Preprocessing> stages = active -> Objects.requireNonNull(loaded.updateAndGet(
                known -> known != null ? known : new Preprocessing(name, load(active, before), input, columns)));
        if (session != null) {
            Preprocessing _ = stages.apply(session);
        }
        return new Definition(
                arguments -> {
                    SparkSession active = SparkSession.active();
                    return model.call().apply(List.of(stages.apply(active).of(active, arguments)));
                },
                () -> {
                    model.release().run();
                    release(loaded.get());
                });
    }

    private static void release(@Nullable Preprocessing before) {
        for (Transformer stage : before == null ? List.<Transformer>of() : before.stages()) {
            if (stage instanceof OnnxTransformer text) {
                text.release();
            }
        }
    }

    private static List<Transformer> load(SparkSession session, List<SavedStage> stages) {
        List<Transformer> loaded = new ArrayList<>();
        for (SavedStage stage : stages) {
            try {
                loaded.add((Transformer) DefaultParamsReader$.MODULE$.<Object>loadParamsInstance(
                        stage.folder().toString(), session));
            } catch (Exception e) { // Scala throws checked exceptions without declaring them.
                throw new IllegalArgumentException("cannot load " + stage.folder() + " as a fitted stage: " + e, e);
            }
        }
        return loaded;
    }
}
