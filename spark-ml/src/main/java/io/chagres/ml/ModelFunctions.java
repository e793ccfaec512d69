package io.chagres.ml;

import io.chagres.tensor.nn.Model;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import scala.Function1;

/** Makes saved models SQL functions. {@link ChagresExtensions} does the same from settings. */
public final class ModelFunctions {
    static final DataType RESULT = DataTypes.createArrayType(DataTypes.DoubleType, false);

    private ModelFunctions() {}

    /**
     * Registers a function from a vector, an array of numbers or a number to the network's output as {@code
     * array<double>}. Null gives null. The model is read now, so later changes to its file have no effect.
     *
     * @param path on any Hadoop file system: the folder of {@link NetworkModel#save}, or the file of {@link Model#save}
     * @throws IllegalArgumentException if that is no model that this class path can load
     */
    public static void register(SparkSession spark, String name, String path) {
        UDF1<@Nullable Object, @Nullable Object> function = load(spark.sparkContext(), name, path)::apply;
        spark.udf().register(name, function, RESULT);
    }

    static Call load(SparkContext spark, String name, String path) {
        if (!name.matches("[A-Za-z_]\\w*")) {
            throw new IllegalArgumentException(
                    "'" + name + "' cannot name a SQL function: use letters, digits and _, and no digit first");
        }
        try {
            return new Call(new Predictor(spark, read(spark, path)), new Cells(name + ": its argument"));
        } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
            throw new IllegalArgumentException("cannot register the function " + name + ": " + e.getMessage(), e);
        }
    }

    /** The bytes of a model that is known to load. */
    static byte[] read(SparkContext spark, String location) throws IOException {
        Path path = new Path(location);
        FileSystem files = path.getFileSystem(spark.hadoopConfiguration());
        Path file = files.getFileStatus(path).isDirectory() ? new Path(path, NetworkModel.FILE) : path;
        byte[] bytes = Bytes.read(files, file);
        Bytes.load(bytes, file.toString(), Model::load).close();
        return bytes;
    }

    record Call(Predictor predictor, Cells argument)
            implements Function1<@Nullable Object, @Nullable Object>, Serializable {
        @Override
        public @Nullable Object apply(@Nullable Object cell) {
            return cell == null
                    ? null
                    : predictor
                            .predict(List.of(argument.readFinite(cell)), argument)
                            .getFirst();
        }
    }
}
