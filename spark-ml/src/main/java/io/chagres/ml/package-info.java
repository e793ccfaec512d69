/**
 * Training and prediction on Spark: an estimator, its model, and models as SQL functions.
 *
 * {@snippet :
 * import io.chagres.ml.*;
 * import io.chagres.tensor.nn.Layers;
 * import org.apache.spark.sql.*;
 *
 * void main() throws IOException {
 *     try (SparkSession spark = SparkSession.builder().master("local[2]").getOrCreate()) {
 *         Dataset<Row> line = spark.range(100).selectExpr("id / 100 as features", "id / 50 + 1 as label");
 *         NetworkModel model = new NetworkEstimator()
 *                 .setNetwork(Layers.dense(1, 1))
 *                 .setLoss("squared")
 *                 .setLearningRate(0.1)
 *                 .setEpochs(200)
 *                 .fit(line);
 *         model.save("line");
 *         ModelFunctions.register(spark, "line", "line");
 *         IO.println(spark.sql("SELECT round(line(0.5D)[0], 1)").first()); // Prints: [2.0]
 *     }
 * }
 * }
 *
 * <h2>Ownership</h2>
 *
 * Only the model from {@code toModel} needs closing. A training task frees its native memory when it ends, however it
 * ends, and an executor frees a model once Spark has dropped its broadcast.
 *
 * <h2>Threads</h2>
 *
 * Estimators and models follow Spark ML's rule: set them up on one thread, and then use them from any.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.ml;
