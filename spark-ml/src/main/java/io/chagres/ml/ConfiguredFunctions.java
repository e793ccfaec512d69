package io.chagres.ml;

import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import scala.Tuple2;
import scala.Tuple3;

/** The work of {@link ChagresExtensions}, which loads this class by name once it knows that the JVM can. */
final class ConfiguredFunctions implements Consumer<SparkSessionExtensions> {
    private static final String PREFIX = "spark.chagres.function.";

    @Override
    public void accept(SparkSessionExtensions extensions) {
        SparkContext spark = SparkContext.getOrCreate();
        Map<String, String> paths = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        Map<String, Map<String, String>> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (Tuple2<String, String> setting : spark.getConf().getAll()) {
            if (setting._1().regionMatches(true, 0, PREFIX, 0, PREFIX.length())) {
                String[] parts = setting._1().substring(PREFIX.length()).split("\\.", 2);
                Map<String, String> own = options.computeIfAbsent(parts[0], _ -> new TreeMap<>());
                if (parts.length == 1) {
                    paths.put(parts[0], setting._2().strip());
                } else {
                    own.put(parts[1], setting._2());
                }
            }
        }
        options.forEach((name, own) -> {
            String path = paths.get(name);
            if (path == null) {
                throw new IllegalArgumentException(PREFIX + name + " is not set, but its options " + own.keySet()
                        + " are. Set it to a model's path. A function's name has no dot.");
            }
            extensions.injectFunction(new Tuple3<>(
                    new FunctionIdentifier(name),
                    new ExpressionInfo(ChagresExtensions.class.getName(), name),
                    Definitions.read(spark, null, name, path, own)));
        });
    }
}
