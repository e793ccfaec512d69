package io.chagres.tests.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.ml.ModelFunctions;
import io.chagres.ml.NetworkEstimator;
import io.chagres.ml.NetworkModel;
import io.chagres.tensor.io.Safetensors;
import io.chagres.tensor.nn.Layer;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Model;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The docs' fragments on Spark ML, word for word, with what they take as given. */
final class SparkPages {
    private SparkPages() {}

    static void main() throws IOException {
        try (SparkSession spark = SparkSession.builder().master("local[1]").getOrCreate()) {
            Dataset<Row> pictures = spark.range(10).selectExpr("array_repeat(id / 10, 784) as features", "id as label");
            pictures.createOrReplaceTempView("pictures");
            train(spark, pictures, pictures);
            try (Model fromPyTorch =
                    Model.create(Layers.parse("sequential([dense(3, 6, true), gelu(), dense(6, 2, true)])"), 1)) {
                Safetensors.write(Path.of("weights.safetensors"), fromPyTorch.weights());
            }
            convert(spark);
            assertThat(spark.sql("SELECT net(array(1, 2, 3))").first().getList(0))
                    .hasSize(2);
        }
        System.out.println("done");
    }

    private static void train(SparkSession spark, Dataset<Row> training, Dataset<Row> pictures) throws IOException {
        NetworkModel model = new NetworkEstimator()
                .setNetwork(Layers.sequential(Layers.dense(784, 256), Layers.relu(), Layers.dense(256, 10)))
                .setLoss("crossEntropy")
                .setListener(System.out::println)
                .fit(training);
        model.transform(pictures).select("prediction").show();
        model.save("models/clothes");
        ModelFunctions.register(spark, "clothes", "models/clothes");
        spark.sql("SELECT clothes(features) FROM pictures").show();
    }

    private static void convert(SparkSession spark) {
        Layer network = Layers.sequential(Layers.dense(3, 6), Layers.gelu(), Layers.dense(6, 2), Layers.sigmoid());
        try (Model model = Model.of(network, Safetensors.read(Path.of("weights.safetensors")))) {
            model.save(Path.of("net.safetensors"));
        }
        ModelFunctions.register(spark, "net", Path.of("net.safetensors").toUri().toString());
    }
}
