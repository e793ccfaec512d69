package io.chagres.ml;

import io.chagres.ml.internal.sql.Batching;
import io.chagres.tensor.nn.Model;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.NullType;
import scala.Function1;
import scala.collection.immutable.Seq;

/** Makes saved models SQL functions. {@link ChagresExtensions} does the same from settings. */
public final class ModelFunctions {
    private ModelFunctions() {}

    /**
     * Registers a function from a vector, an array of numbers or a number to the network's output as {@code
     * array<double>}. Null gives null. The model is read now, so later changes to its file have no effect.
     *
     * @param path on any Hadoop file system: the folder of {@link NetworkModel#save}, or the file of {@link Model#save}
     * @throws IllegalArgumentException if that is no model that this class path can load
     */
    public static void register(SparkSession spark, String name, String path) {
        spark.sessionState()
                .functionRegistry()
                .createOrReplaceTempFunction(name, builder(spark.sparkContext(), name, path), "java_udf");
    }

    /** Reads the model, and returns what makes a call of it from the arguments in a query. */
    static Function1<Seq<Expression>, Expression> builder(SparkContext spark, String name, String path) {
        if (!name.matches("[A-Za-z_]\\w*")) {
            throw new IllegalArgumentException(
                    "'" + name + "' cannot name a SQL function: use letters, digits and _, and no digit first");
        }
        try {
            Predictor predictor = new Predictor(spark, read(spark, path));
            Inference function = new Inference(name, predictor, new Cells(name + ": its argument"));
            return arguments -> call(function, arguments);
        } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
            throw new IllegalArgumentException("cannot register the function " + name + ": " + e.getMessage(), e);
        }
    }

    private static Expression call(Inference function, Seq<Expression> arguments) {
        if (arguments.size() != 1) {
            throw new IllegalArgumentException(function.name() + ": it takes one array or vector, but was given "
                    + arguments.size() + " arguments");
        }
        Expression argument = arguments.head();
        if (!(Cells.element(argument.dataType()) instanceof NullType)) {
            function.requireArgument(argument.dataType());
        }
        return Batching.call(SparkSession.active(), function, argument);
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
}
