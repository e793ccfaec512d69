package io.chagres.ml;

import io.chagres.ml.internal.models.ModelBytes;
import io.chagres.ml.internal.models.Registrations;
import io.chagres.tensor.nn.Model;
import java.io.IOException;
import java.util.Map;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;

/** Makes saved models SQL functions. {@link ChagresExtensions} does the same from settings. */
public final class ModelFunctions {
    private ModelFunctions() {}

    /**
     * Creates or replaces a temporary function. The model is read and checked now, so later changes to its files have no
     * effect. Each executor loads it once, and frees it when the function is dropped or replaced. Null gives null.
     *
     * <ul>
     *   <li>The folder of {@link NetworkModel#save}, or the file of {@link Model#save}, gives a function from a vector, an
     *       array of numbers or a number to the network's output as {@code array<double>}.
     *   <li>A folder with {@code model.onnx} and {@code tokenizer.json}, or a saved {@link OnnxTransformer}, gives a function
     *       from a string to an embedding as {@code array<float>}, to a {@code struct<label, score>}, or to generated text.
     *   <li>A saved {@code PipelineModel} that ends in one of these gives the same result as a function of its raw columns.
     * </ul>
     *
     * @param path on any Hadoop file system
     * @throws IllegalArgumentException if that is no model that this class path can load
     */
    public static void register(SparkSession spark, String name, String path) {
        register(spark, name, path, Map.of());
    }

    /**
     * Like {@link #register(SparkSession, String, String)}.
     *
     * @param options those of {@code io.chagres.onnx.TextModel}; and for a pipeline, {@code columns}: the names of the
     *     arguments, with commas between
     * @throws IllegalArgumentException also if an option is unknown or has a wrong value
     */
    public static void register(SparkSession spark, String name, String path, Map<String, String> options) {
        Registrations.add(spark, name, Definitions.read(spark.sparkContext(), spark, name, path, options));
    }

    /** The bytes of a model that is known to load. */
    static byte[] read(SparkContext spark, String location) throws IOException {
        Path path = new Path(location);
        FileSystem files = path.getFileSystem(spark.hadoopConfiguration());
        Path file = files.getFileStatus(path).isDirectory() ? new Path(path, ModelBytes.IN_SAVED_STAGE) : path;
        byte[] bytes = ModelBytes.read(files, file);
        ModelBytes.load(bytes, file.toString(), Model::load).close();
        return bytes;
    }
}
