package io.chagres.benchmarks.train;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.spark.ml.feature.HashingTF;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** Generated texts on four topics, as hashed counts of their words. */
final class Texts {
    /** MLlib's perceptron makes every row dense, so {@code HashingTF}'s default of 2^18 would not fit its memory. */
    static final int FEATURES = 1 << 14;

    static final int TOPICS = 4;
    private static final int WORDS = 60;
    private static final double ON_TOPIC = 0.15;

    private Texts() {}

    static Dataset<Row> generate(SparkSession spark, int count, long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        List<Row> rows = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int topic = random.nextInt(TOPICS);
            Stream<String> words = Stream.generate(() ->
                    random.nextDouble() < ON_TOPIC ? topic + ":" + rank(random, 2_000) : "" + rank(random, 30_000));
            rows.add(RowFactory.create(words.limit(WORDS).toArray(String[]::new), (double) topic));
        }
        StructType schema = new StructType()
                .add("words", DataTypes.createArrayType(DataTypes.StringType))
                .add("label", DataTypes.DoubleType);
        Dataset<Row> hashed = new HashingTF()
                .setInputCol("words")
                .setOutputCol("features")
                .setNumFeatures(FEATURES)
                .transform(spark.createDataFrame(rows, schema).repartition(2))
                .drop("words")
                .cache();
        long _ = hashed.count();
        return hashed;
    }

    /** By Zipf's law. */
    private static int rank(SplittableRandom random, int vocabulary) {
        return (int) Math.pow(vocabulary, random.nextDouble());
    }
}
