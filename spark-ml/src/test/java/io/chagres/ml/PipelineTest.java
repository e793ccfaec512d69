package io.chagres.ml;

import static io.chagres.ml.Sparks.classifier;
import static io.chagres.ml.Sparks.partitioned;
import static io.chagres.ml.Sparks.points;
import static io.chagres.ml.Sparks.weights;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.tensor.nn.Layers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.evaluation.BinaryClassificationEvaluator;
import org.apache.spark.ml.evaluation.MulticlassClassificationEvaluator;
import org.apache.spark.ml.feature.StandardScaler;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.tuning.CrossValidator;
import org.apache.spark.ml.tuning.CrossValidatorModel;
import org.apache.spark.ml.tuning.ParamGridBuilder;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(240)
class PipelineTest {
    @Test
    void aCrossValidatedPipelineIsSavedAndLoaded(@TempDir Path folder) throws IOException {
        Dataset<Row> data = partitioned(points(200, true), 100, 100);
        NetworkEstimator network =
                classifier().setFeaturesCol("scaled").setRanks(2).setEpochs(6);
        Pipeline pipeline = new Pipeline().setStages(new PipelineStage[] {
            new StandardScaler().setInputCol("features").setOutputCol("scaled"), network
        });
        CrossValidatorModel tuned = new CrossValidator()
                .setEstimator(pipeline)
                .setEstimatorParamMaps(new ParamGridBuilder()
                        .addGrid(network.learningRate(), new double[] {1e-7, 0.05})
                        .build())
                .setEvaluator(new MulticlassClassificationEvaluator())
                .setNumFolds(2)
                .setParallelism(2)
                .fit(data);
        assertThat(tuned.avgMetrics()[1]).isGreaterThan(0.9).isGreaterThan(tuned.avgMetrics()[0]);

        String path = folder.resolve("tuned").toString();
        tuned.save(path);
        CrossValidatorModel loaded = CrossValidatorModel.load(path);
        assertThat(loaded.transform(data).collectAsList())
                .isEqualTo(tuned.transform(data).collectAsList());
        NetworkModel model = (NetworkModel) ((PipelineModel) loaded.bestModel()).stages()[1];
        assertThat(model.uid()).isEqualTo(network.uid());
        assertThat(((Pipeline) loaded.getEstimator()).getStages()[1].explainParams())
                .isEqualTo(network.explainParams());
    }

    @Test
    void aSavedEstimatorAsksForItsCustomLossAgain(@TempDir Path folder) throws IOException {
        Dataset<Row> data = partitioned(points(20, true), 20);
        NetworkEstimator estimator = classifier().setLoss((prediction, _) -> prediction.square());
        estimator.write().overwrite().save(folder.toString());
        NetworkEstimator loaded = NetworkEstimator.load(folder.toString());
        assertThatThrownBy(() -> loaded.fit(data)).hasMessageContaining("Call setLoss");
        NetworkModel model =
                loaded.setLoss((prediction, _) -> prediction.square()).fit(data);
        assertThat(weights(model)).isEqualTo(weights(estimator.fit(data)));
        assertThat(model.transform(data).columns()).containsExactly("features", "label", "rawPrediction");
    }

    @Test
    void transformKeepsRowsInOrderAndMapsNullToNull() {
        List<Row> rows = points(600, true);
        NetworkModel model = classifier()
                .setNetwork(Layers.dense(2, 1))
                .setLoss("binaryCrossEntropy")
                .fit(partitioned(rows, 600));
        assertThat(new BinaryClassificationEvaluator().evaluate(model.transform(partitioned(rows, 600))))
                .isGreaterThan(0.99);

        rows.set(256, RowFactory.create(null, 7.0));
        List<Row> predicted = model.transform(partitioned(rows, 0, 599, 1)).collectAsList();
        double[] w = weights(model);
        assertThat(predicted).hasSize(600);
        assertThat(predicted.get(256)).isEqualTo(RowFactory.create(null, 7.0, null, null, null));
        for (int i = 0; i < 600; i += i == 255 ? 2 : 1) {
            Vector x = rows.get(i).getAs(0);
            double logit = w[0] * x.apply(0) + w[1] * x.apply(1) + w[2];
            assertThat(predicted.get(i).<Vector>getAs(2).apply(1)).isBetween(logit - 1e-5, logit + 1e-5);
            assertThat(predicted.get(i).getDouble(4)).isEqualTo(logit > 0 ? 1 : 0);
        }
        assertThatThrownBy(() -> model.transform(Sparks.spark().sql("SELECT array(1, 2, 3) AS features"))
                        .collectAsList())
                .hasMessageContainingAll("transform: column 'features'", "[3]", "takes 2 values");
    }
}
