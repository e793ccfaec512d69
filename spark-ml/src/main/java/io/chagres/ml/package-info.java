/**
 * Training and prediction on Spark.
 *
 * {@snippet :
 * NetworkModel model = new NetworkEstimator()
 *         .setNetwork(Layers.sequential(Layers.dense(784, 256), Layers.relu(), Layers.dense(256, 10)))
 *         .setLoss("crossEntropy")
 *         .fit(training);
 * model.save("hdfs:///models/clothes");
 * ModelFunctions.register(spark, "clothes", "hdfs:///models/clothes");
 * spark.sql("SELECT clothes(features) FROM pictures").show();
 * }
 *
 * <p>Nothing here needs closing. A training task frees its native memory when it ends, however it ends, and an executor
 * frees a model once Spark has dropped its broadcast. Estimators and models follow Spark ML's rule: set them up on one
 * thread, and then use them from any.
 */
@NullMarked
package io.chagres.ml;

import org.jspecify.annotations.NullMarked;
