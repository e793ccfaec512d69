package io.chagres.examples.search;

import io.chagres.examples.cluster.Driver;
import io.chagres.ml.ModelFunctions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** Finds the passages nearest to a question. Its arguments are a model's folder, the texts, a file with the question, and a count. */
public final class Search {
    private static final String QUERY = """
            SELECT vector_cosine_similarity(embed(text), embed(:question)) AS score, place, text
            FROM passages ORDER BY score DESC, place""";

    private Search() {}

    public static void main(String[] arguments) throws IOException {
        Driver.run(() -> {
            List<Row> passages = Passages.read(Path.of(arguments[1])).stream()
                    .map(passage -> RowFactory.create(passage.place(), passage.text()))
                    .toList();
            String question = Files.readString(Path.of(arguments[2]));
            System.out.println("  starting two executors");
            try (JavaSparkContext context = Driver.start(new SparkConf().setAppName("search"))) {
                SparkSession spark = SparkSession.builder().getOrCreate();
                ModelFunctions.register(
                        spark, "embed", new org.apache.hadoop.fs.Path("file", null, arguments[0]).toString());
                spark.createDataFrame(passages, StructType.fromDDL("place string, text string"))
                        .createOrReplaceTempView("passages");
                System.out.printf(Locale.ROOT, "  embedding %,d passages%n", passages.size());
                List<Row> nearest = spark.sql(QUERY, Map.<String, Object>of("question", question))
                        .takeAsList(Integer.parseInt(arguments[3]));
                Map<String, String> report = new HashMap<>(Map.of("query", QUERY));
                for (int i = 0; i < nearest.size(); i++) {
                    Row row = nearest.get(i);
                    report.put("score " + i, String.format(Locale.ROOT, "%.3f", row.<Float>getAs(0)));
                    report.put("place " + i, row.getString(1));
                    report.put("text " + i, row.getString(2));
                }
                return report;
            }
        });
    }
}
