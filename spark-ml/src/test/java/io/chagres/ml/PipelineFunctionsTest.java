package io.chagres.ml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.chagres.ml.internal.models.Definition;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Model;
import io.chagres.testing.Project;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.feature.Imputer;
import org.apache.spark.ml.feature.OneHotEncoder;
import org.apache.spark.ml.feature.SQLTransformer;
import org.apache.spark.ml.feature.StandardScaler;
import org.apache.spark.ml.feature.StringIndexer;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class PipelineFunctionsTest {
    private final SparkSession spark = Sparks.spark();
    private final Dataset<Row> people = spark.range(0, 12, 1, 1)
            .selectExpr(
                    "array('Colón', 'David', 'Penonomé')[id % 3] AS city",
                    "int(20 + id) AS age", "if(id = 5, null, id / 2) AS income", "string(id % 2) AS answer");

    @TempDir
    Path folder;

    private static NetworkModel network(int inputs) {
        try (Model model = Model.create(Layers.dense(inputs, 2), 1)) {
            return NetworkModel.of(model).setPredictionRule("argmax");
        }
    }

    private static VectorAssembler assembler(String output, String... inputs) {
        return new VectorAssembler().setInputCols(inputs).setOutputCol(output);
    }

    private PipelineModel saved(PipelineStage... stages) throws IOException {
        PipelineModel pipeline = new Pipeline().setStages(stages).fit(people);
        pipeline.write().overwrite().save(folder.toString());
        return pipeline;
    }

    private void assertAgree(PipelineModel pipeline, String call) {
        List<Row> rows =
                pipeline.transform(people).selectExpr("rawPrediction", call).collectAsList();
        assertThat(rows)
                .hasSize(12)
                .allSatisfy(row -> assertThat(row.<Double>getList(1).stream()
                                .mapToDouble(Double::doubleValue)
                                .toArray())
                        .containsExactly(row.<Vector>getAs(0).toArray(), within(1e-5)));
    }

    @Test
    void aPipelineIsOneFunctionOfItsRawColumns() throws IOException {
        PipelineModel pipeline = saved(
                new StringIndexer().setInputCol("answer").setOutputCol("label"),
                new Pipeline().setStages(new PipelineStage[] {
                    new StringIndexer()
                            .setInputCol("city")
                            .setOutputCol("index")
                            .setHandleInvalid("skip"),
                    new OneHotEncoder().setInputCol("index").setOutputCol("hot")
                }),
                new Imputer().setInputCol("income").setOutputCol("filled"),
                assembler("all", "hot", "age", "filled"),
                new StandardScaler().setInputCol("all").setOutputCol("scaled"),
                network(4).setFeaturesCol("scaled"));
        ModelFunctions.register(spark, "person", folder.toString());
        assertAgree(pipeline, "person(city, income, age)");
        assertThat(people.selectExpr("person(city, income, age)")
                        .queryExecution()
                        .executedPlan()
                        .toString())
                .contains("BatchEval");
        Row edges = spark.sql(
                        "SELECT person('Boquete', 1D, 30), person('David', 1D, int(null)), person(null, 1D, 30), person('David', null, 30)")
                .first();
        assertThat(edges.json()).matches(".*:null,.*:null,.*:null,.*:\\[.*");
        assertThatThrownBy(() -> spark.sql("SELECT person('David')"))
                .hasStackTraceContaining("it takes the 3 columns city, income, age, but was given 1");
        assertThatThrownBy(() -> spark.sql("SELECT person('David', 1D, 'old')"))
                .hasStackTraceContaining("VectorAssembler does not take the arguments");

        // As from settings, where there is no session yet.
        Definition late = Definitions.read(
                spark.sparkContext(), null, "late", folder.toString(), Map.of("columns", "age, city, income"));
        spark.sessionState().functionRegistry().createOrReplaceTempFunction("late", late, "java_udf");
        assertAgree(pipeline, "late(age, city, income)");
    }

    @Test
    @Tag("long")
    void aStageOfSqlNeedsItsColumnsNamedAndMustWorkRowByRow() throws IOException {
        PipelineModel pipeline = saved(
                new SQLTransformer().setStatement("SELECT *, age * age AS square FROM __THIS__"),
                assembler("features", "age", "square"),
                network(2));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ModelFunctions.register(spark, "aged", folder.toString()))
                .withMessageContaining("the option columns");
        ModelFunctions.register(spark, "aged", folder.toString(), Map.of("columns", "age"));
        assertAgree(pipeline, "aged(age)");
        saved(new SQLTransformer().setStatement("SELECT age, sum(age) OVER () AS features FROM __THIS__"), network(1));
        ModelFunctions.register(spark, "aged", folder.toString(), Map.of("columns", "age"));
        assertThatThrownBy(() -> spark.sql("SELECT aged(1)"))
                .hasStackTraceContaining("no function of one row, since it has Window");
    }

    @Test
    @Tag("long")
    void aNetworkOnEmbeddingsIsAFunctionOfTheText() throws IOException {
        PipelineModel pipeline = saved(
                new OnnxTransformer()
                        .setModelPath(
                                Project.root().resolve("onnx/target/minilm").toString())
                        .setInputCol("city")
                        .setOutputCol("features"),
                network(384));
        ModelFunctions.register(spark, "town", folder.toString());
        assertAgree(pipeline, "town(city)");
    }

    @Test
    @Tag("long")
    void theLastStageMayHaveSeveralInputs() throws IOException {
        NetworkModel last;
        try (Model model = Model.create(
                Layers.sequential(Layers.concat(1, Layers.input(0), Layers.input(1)), Layers.dense(2, 2)), 1)) {
            last = NetworkModel.of(model).setPredictionRule("argmax").setFeaturesCols("index", "age");
        }
        PipelineModel pipeline = saved(new StringIndexer().setInputCol("city").setOutputCol("index"), last);
        ModelFunctions.register(spark, "paired", folder.toString());
        assertAgree(pipeline, "paired(city, age)");
    }

    @Test
    void aPipelineThatEndsInNoModelOfOursIsRefused() throws IOException {
        saved(assembler("features", "age"));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ModelFunctions.register(spark, "none", folder.toString()))
                .withMessageContaining("VectorAssembler, but a function must end in a NetworkModel");
    }
}
