package io.chagres.ml;

import static org.apache.spark.ml.functions.array_to_vector;
import static org.apache.spark.sql.functions.avg;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.window;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.nn.Forward;
import io.chagres.tensor.nn.Layer;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Model;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.apache.spark.ml.feature.IndexToString;
import org.apache.spark.ml.feature.StringIndexer;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.ExplainMode;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The network is 2 x + 1 on whole numbers, so a query must give exactly what it gives with SQL's own arithmetic. */
@Timeout(180)
class TransformTest {
    private static final Queue<Long> BATCHES = new ConcurrentLinkedQueue<>();

    @TempDir
    static Path folder;

    private static SparkSession spark;
    private static NetworkModel model;
    private static String table;

    /** Notes how many rows it is given at once. */
    public record Counted() implements Layer {
        @Override
        public Tensor forward(Forward pass, Tensor input) {
            BATCHES.add(input.size(0));
            return input;
        }
    }

    /** Four small files, which one task reads. Every seventh feature is null, and {@code dirty} has NaNs too. */
    @BeforeAll
    static void prepare() throws IOException {
        spark = Sparks.spark().newSession();
        spark.conf().set("spark.sql.files.minPartitionNum", 1);
        table = folder.resolve("table").toString();
        spark.range(0, 600, 1, 2)
                .selectExpr("id", "if(id % 7 = 3, null, id) AS features", "if(id % 10 = 9, 'NaN', id || '') AS dirty")
                .selectExpr("id", "features", "double(dirty) AS dirty", "timestamp_seconds(id) AS t", "id % 2 AS part")
                .write()
                .partitionBy("part")
                .parquet(table);
        Map<String, Tensor> weights =
                Map.of("1.weight", Tensor.of(new float[] {2}, 1, 1), "1.bias", Tensor.of(new float[] {1}));
        try (Model line = Model.of(Layers.sequential(new Counted(), Layers.dense(1, 1)), weights)) {
            model = NetworkModel.of(line);
        }
        model.save(folder.resolve("model").toString());
        ModelFunctions.register(spark, "f", folder.resolve("model").toString());
        rows().createOrReplaceTempView("rows");
    }

    @BeforeEach
    void forgetBatches() {
        BATCHES.clear();
    }

    private static Dataset<Row> rows() {
        return spark.read().parquet(table);
    }

    private static Dataset<Row> byArithmetic(Dataset<Row> data) {
        return data.withColumn("prediction", expr("2D * features + 1"));
    }

    private static void assertLikeArithmetic(Dataset<Row> data, UnaryOperator<Dataset<Row>> query) {
        assertThat(query.apply(model.transform(data)).collectAsList())
                .isNotEmpty()
                .isEqualTo(query.apply(byArithmetic(data)).collectAsList());
    }

    /** A task's first call also predicts one row, to learn the size of the output. */
    private static void assertBatched(long mostRows) {
        assertThat(BATCHES).hasSizeBetween(1, 16);
        assertThat(BATCHES.stream().mapToLong(rows -> rows).sum()).isLessThanOrEqualTo(mostRows + 4);
    }

    private static String plan(Dataset<Row> query) {
        return query.queryExecution().executedPlan().toString();
    }

    @Test
    void otherColumnsPassUntouched() {
        Dataset<Row> data = spark.range(0, 4, 1, 1)
                .selectExpr(
                        "id AS features",
                        "collate('Oslo', 'UTF8_LCASE') AS city",
                        "string(x'4AF67267') AS bytes",
                        "date'1582-10-10' AS day",
                        "'c' || id AS name",
                        "1 AS twice",
                        "2 AS twice");
        assertLikeArithmetic(
                data, all -> all.where("city = 'oslo'").selectExpr("hex(bytes)", "string(day)", "prediction"));
        assertLikeArithmetic(data, all -> all.select(data.col("name"), col("prediction")));
        assertThatThrownBy(() -> model.transform(data.selectExpr("features", "1 AS features")))
                .hasMessageContaining("several columns 'features'");
        assertThat(model.transform(data).schema()).isEqualTo(model.transformSchema(data.schema()));

        Dataset<Row> names = data.select("features", "name");
        Dataset<Row> indexed = new StringIndexer()
                .setInputCol("name")
                .setOutputCol("index")
                .fit(names)
                .transform(names);
        Dataset<Row> back =
                new IndexToString().setInputCol("index").setOutputCol("back").transform(model.transform(indexed));
        assertThat(back.select("back").as(Encoders.STRING()).collectAsList()).containsExactly("c0", "c1", "c2", "c3");
    }

    @ParameterizedTest
    @ValueSource(strings = {"true", "prediction % 3 = 0", "rand(5) < 0.5 AND prediction > 99 AND id % 3 = 0"})
    void functionsOfTheCurrentRowGiveThatRowsAnswer(String condition) {
        assertLikeArithmetic(
                rows(),
                all -> all.where(condition)
                        .selectExpr(
                                "id",
                                "prediction",
                                "input_file_name()",
                                "input_file_block_length()",
                                "_metadata.file_path",
                                "monotonically_increasing_id()",
                                "spark_partition_id()",
                                "rand(1)"));
        assertBatched(600);
    }

    @Test
    void aComputedConditionAfterACallStillPrunesPartitions() {
        assertThat(plan(spark.sql("SELECT id FROM rows WHERE f(id)[0] > 9 AND 2 div (part + 1) = 1")))
                .containsPattern("PartitionFilters: \\[[^]]*div");
    }

    @Test
    void aFilterStillPrunesPartitionsAndColumns() {
        Dataset<Row> query = model.transform(rows())
                .where("prediction > 100")
                .where("part = 1 AND id < 500")
                .select("prediction", "rawPrediction");
        assertThat(plan(query))
                .containsPattern("PartitionFilters: \\[[^]]*part")
                .doesNotContain("dirty");
        assertThat(query.collectAsList()).hasSize(193);
        assertBatched(250);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT id, <features>, <features> + 1 FROM rows",
                "SELECT id, <features> FROM rows WHERE <features> > 9 AND part = 1",
                "SELECT id, <features> FROM rows WHERE part = 1 OR <features> > 900",
                "SELECT id, CASE WHEN isnan(dirty) THEN 0 WHEN id > 5 THEN <dirty> END FROM rows",
                "SELECT id FROM rows WHERE isnan(dirty) OR <dirty> > 900",
                "SELECT id, coalesce(if(isnan(dirty), 0, null), <dirty>) FROM rows",
                "SELECT id FROM rows WHERE <id> > 1 AND 600 div id > 3",
                "SELECT id, if(id = 0, 0, <600 div id>) FROM rows",
                "SELECT part, sum(<features>), count(DISTINCT <features>) FROM rows GROUP BY part",
                "SELECT sum(<dirty>) FILTER (WHERE NOT isnan(dirty)) FROM rows",
                "SELECT part, if(max(id) > 9, sum(<features>), 0) FROM rows GROUP BY part",
                "SELECT id FROM rows WHERE sqrt(rand(1)) < 0.9 AND <features> > 9",
                "SELECT id, <max(features)>, count(*) FROM rows GROUP BY id",
                "SELECT <features> % 5, count(*) FROM rows GROUP BY 1",
                "SELECT (SELECT max(<features>) FROM rows)",
                "SELECT id FROM range(50) WHERE id IN (SELECT <features> FROM rows)"
            })
    void aFunctionIsEvaluatedInBatchesAndOnlyFailsWhereItIsReached(String query) {
        assertThat(answer(query, "f($1)[0]")).isNotEmpty().isEqualTo(answer(query, "(2D * ($1) + 1)"));
        assertBatched(600);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT id, transform(array(id, 1), x -> <x + id>), <id> FROM rows WHERE id < 9",
                "SELECT id, <floor(rand(3) * 9)>, <id + (SELECT max(id) FROM rows)> FROM rows WHERE id < 9",
                "SELECT <1>, <0 - 3>, <1Y>, <1.5>, <1F>, <NULL> FROM (SELECT count(*) FROM rows)",
                "SELECT id, if(id % 9 = (SELECT min(id) FROM rows), <id>, 0), sum(<id>) FROM rows GROUP BY id",
                "SELECT id, <id> FROM (SELECT * FROM rows ORDER BY id DESC LIMIT 3)",
                "SELECT a.id FROM range(9) a WHERE EXISTS (SELECT 1 FROM rows b WHERE <b.features> = a.id)"
            })
    void aFunctionIsRightWhereItCannotBeMoved(String query) {
        assertThat(answer(query, "f($1)[0]")).isNotEmpty().isEqualTo(answer(query, "(2D * ($1) + 1)"));
    }

    private static List<String> answer(String query, String function) {
        return spark.sql(query.replaceAll("<(\\w[^<>]*)>", function)).collectAsList().stream()
                .map(Row::toString)
                .sorted()
                .toList();
    }

    @Test
    void aRowFailsOnlyTheQueryThatReachesIt() {
        Dataset<Row> ids = spark.range(0, 50, 1, 1).toDF();
        for (String features : List.of("if(id = 9, double('NaN'), id)", "id + 0 div (9 - id)")) {
            Dataset<Row> data = ids.selectExpr(features + " AS features", "id");
            assertLikeArithmetic(
                    data, all -> all.select("prediction", "features").limit(9));
            assertThatThrownBy(() -> model.transform(data).collectAsList())
                    .hasMessageFindingMatch("column 'features' has NaN at index 0|DIVIDE_BY_ZERO");
        }
        Dataset<Row> ragged = ids.selectExpr("if(id = 9, array(1, 2), array(id)) AS features");
        assertThat(model.transform(ragged).takeAsList(9).getLast().<Double>getAs("prediction"))
                .isEqualTo(17);
    }

    @Test
    void onlyTheVectorsThatABranchReachesArePredicted() {
        Dataset<Row> vectors =
                rows().select(col("id"), array_to_vector(expr("array(id)")).as("features"));
        assertThat(model.transform(vectors)
                        .selectExpr("if(id < 10, prediction, 0) AS some")
                        .selectExpr("sum(some)")
                        .first()
                        .getDouble(0))
                .isEqualTo(100);
        assertBatched(10);
    }

    @Test
    void anOutputOfNaNIsNoClass() {
        Map<String, Tensor> weights = Map.of("weight", Tensor.of(new float[] {1, Float.NaN}, 2, 1));
        try (Model broken = Model.of(Layers.dense(1, 2, false), weights)) {
            Row row = NetworkModel.of(broken)
                    .setPredictionRule("argmax")
                    .transform(spark.sql("SELECT 1 AS features"))
                    .first();
            assertThat(row.<Double>getAs("prediction")).isNaN();
        }
    }

    @Test
    void modelsChainAndPlansStayPlans() {
        NetworkModel second = model.copy(ParamMap.empty())
                .setFeaturesCol("prediction")
                .setPredictionCol("again")
                .setRawPredictionCol("");
        Dataset<Row> chained = second.transform(model.transform(rows())).select("again");
        assertThat(chained.collectAsList())
                .isEqualTo(rows().selectExpr("4D * features + 3").collectAsList());
        assertBatched(1200);
        assertThat(chained.queryExecution().optimizedPlan().toJSON()).contains("BatchEval");
        assertThat(chained.queryExecution().explainString(ExplainMode.fromString("formatted")))
                .contains("BatchEval");

        assertThat(plan(model.transform(rows().orderBy("id")).limit(3))).contains("TakeOrderedAndProject");
        assertLikeArithmetic(
                rows(),
                all -> all.as("a")
                        .join(all.as("b"), expr("a.prediction = b.prediction + 2"))
                        .selectExpr("count(*)", "sum(a.id * b.prediction)"));
    }

    @Test
    void anySourceIsPredictedInBatches() {
        List<Long> ids = LongStream.range(0, 600).boxed().toList();
        Dataset<Row> local = spark.createDataset(ids, Encoders.LONG()).toDF("features");
        Dataset<Row> cached = spark.range(0, 600, 1, 1).toDF("features").cache();
        for (Dataset<Row> data : List.of(local.coalesce(1), cached, cached.distinct())) {
            BATCHES.clear();
            assertLikeArithmetic(data, all -> all.selectExpr("sum(prediction)"));
            assertBatched(600);
        }
        cached.unpersist();
        BATCHES.clear();
        assertLikeArithmetic(local, all -> all.select("prediction"));
        assertBatched(604);
    }

    @Test
    void withoutItsOperatorAQueryGivesTheSameAnswer() {
        SparkSession own = spark.newSession();
        own.conf().set("spark.sql.codegen.wholeStage", false);
        own.conf().set("spark.sql.codegen.factoryMode", "NO_CODEGEN");
        Dataset<Row> predicted = model.transform(own.range(0, 3, 1, 1).toDF("features"));
        Function<Dataset<Row>, List<Double>> run =
                data -> data.select("prediction").as(Encoders.DOUBLE()).collectAsList();
        assertThat(run.apply(predicted)).containsExactly(1.0, 3.0, 5.0);
        own.experimental().extraStrategies_$eq(own.newSession().experimental().extraStrategies());
        assertThat(run.apply(predicted)).containsExactly(1.0, 3.0, 5.0);
    }

    @Test
    void aStreamKeepsItsWatermark() throws Exception {
        Dataset<Row> stream =
                spark.readStream().schema(rows().schema()).parquet(table).withWatermark("t", "1 second");
        for (String name : List.of("network", "arithmetic")) {
            StreamingQuery query = (name.equals("network") ? model.transform(stream) : byArithmetic(stream))
                    .groupBy(window(col("t"), "100 seconds"))
                    .agg(avg("prediction"))
                    .writeStream()
                    .format("memory")
                    .queryName(name)
                    .option("checkpointLocation", folder.resolve(name).toString())
                    .trigger(Trigger.AvailableNow())
                    .start();
            query.awaitTermination();
        }
        assertThat(spark.table("network").collectAsList())
                .hasSize(5)
                .containsExactlyInAnyOrderElementsOf(spark.table("arithmetic").collectAsList());
        assertBatched(600);
    }
}
