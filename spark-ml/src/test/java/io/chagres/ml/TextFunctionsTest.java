package io.chagres.ml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.MemorySnapshot;
import io.chagres.onnx.TextClassifier;
import io.chagres.onnx.TextEmbedder;
import io.chagres.onnx.TextGenerator;
import io.chagres.testing.Project;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The module onnx has the comparisons with Python. Here a query must give exactly what that module gives. */
@Timeout(120)
@Tag("slow")
class TextFunctionsTest {
    private static final Path MINILM = Project.root().resolve("onnx/target/minilm");
    private static final Path CLASSIFIER = Project.root().resolve("onnx/src/test/resources/text/classifier");
    private static final Path DECODER = CLASSIFIER.resolveSibling("decoder");

    private final SparkSession spark = Sparks.spark();

    @TempDir
    Path folder;

    /** Texts of mixed length in two partitions, with a null in every seventh row. */
    private Dataset<Row> texts(int count) {
        Dataset<Row> texts = spark.range(0, count, 1, 2)
                .selectExpr("id", "if(id % 7 = 3, null, concat(repeat('The work é ', int(id % 5)), id)) AS text");
        texts.createOrReplaceTempView("texts");
        return texts;
    }

    private static long loaded(String function) {
        return MemorySnapshot.take().budgets().stream()
                .filter(usage -> usage.path().matches("root/onnx " + function + "(#\\d+)?"))
                .count();
    }

    @Test
    void anEmbeddingIsThatOfTheTextAloneAndTheModelIsLoadedOnce() {
        ModelFunctions.register(spark, "embed", MINILM.toString());
        assertThat(loaded("embed")).isZero();
        texts(100);
        Dataset<Row> query = spark.sql("SELECT text, embed(text), embed('the same'), embed(null) FROM texts");
        assertThat(query.queryExecution().executedPlan().toString()).contains("BatchEval");
        List<Row> rows = query.collectAsList();
        assertThat(loaded("embed")).isOne();
        try (TextEmbedder model = TextEmbedder.load(MINILM)) {
            for (Row row : rows.subList(0, 25)) {
                assertThat(row.isNullAt(1)).isEqualTo(row.isNullAt(0));
                if (!row.isNullAt(0)) {
                    assertThat(row.<Float>getList(1).toString())
                            .isEqualTo(Arrays.toString(model.embed(row.getString(0))));
                }
                assertThat(row.<Float>getList(2).getFirst()).isEqualTo(model.embed("the same")[0]);
                assertThat(row.isNullAt(3)).isTrue();
            }
        }
        spark.sql("DROP TEMPORARY FUNCTION embed");
    }

    @Test
    void aClassifierGivesALabelAndADecoderText() {
        Map<String, String> options = Map.of("maxNewTokens", "6", "temperature", "0.8", "seed", "5");
        ModelFunctions.register(spark, "mood", CLASSIFIER.toUri().toString());
        ModelFunctions.register(spark, "more", DECODER.toString(), options);
        texts(200);
        try (TextClassifier classifier = TextClassifier.load(CLASSIFIER);
                TextGenerator generator = TextGenerator.load(DECODER, options)) {
            assertThat(spark.sql(
                                    "SELECT text, mood(text).label, mood(text).score, more(text) FROM texts WHERE text IS NOT NULL")
                            .collectAsList())
                    .hasSize(171)
                    .allSatisfy(row -> {
                        assertThat(new TextClassifier.Label(row.getString(1), row.getDouble(2)))
                                .isEqualTo(classifier.classify(row.getString(0)));
                        assertThat(row.getString(3)).isEqualTo(generator.generate(row.getString(0)));
                    });
            assertThat(spark.sql("SELECT more(col1) FROM VALUES ('a' COLLATE UTF8_LCASE)")
                            .first()
                            .getString(0))
                    .isEqualTo(generator.generate("a"));
        }
    }

    private static String branches(int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> " WHEN id = %d THEN 'is %<d'".formatted(1000 + i))
                .collect(Collectors.joining());
    }

    @Test
    void killingATaskEndsItsRun() {
        ModelFunctions.register(spark, "endless", MINILM.toString(), Map.of("maxLength", "512"));
        CompletableFuture<Row> query = CompletableFuture.supplyAsync(
                () -> {
                    spark.sparkContext().setJobGroup("endless", "", false);
                    return spark.sql("SELECT count(endless(repeat(id || ' ', 600))) FROM range(0, 1000000, 1, 1)")
                            .first();
                },
                task -> Thread.ofPlatform().start(task));
        while (loaded("endless") == 0 && !query.isDone()) {
            LockSupport.parkNanos(10_000_000);
        }
        spark.sparkContext().cancelJobGroup("endless");
        assertThatThrownBy(query::join).hasMessageContaining("cancelled");
        spark.sql("DROP TEMPORARY FUNCTION endless");
        while (loaded("endless") > 0) { // A model is freed only when no task uses it.
            LockSupport.parkNanos(10_000_000);
            assertThat(Thread.interrupted()).as("timed out").isFalse();
        }
    }

    @Test
    void aRowThatDoesNotReachTheCallNeverLoadsTheModelAndABadRowFailsOnlyItself() {
        ModelFunctions.register(spark, "guarded", DECODER.toString(), Map.of("maxNewTokens", "2"));
        texts(50);
        for (String query : List.of(
                "SELECT CASE WHEN id * id < 0 THEN guarded(text) END FROM texts",
                "SELECT coalesce(text, guarded(if(id % 7 = 3, null, text))) FROM texts",
                "SELECT guarded(text) FROM texts WHERE id * id < 0",
                "SELECT id FROM texts WHERE id * id < 0 AND guarded(text) = 'a'",
                "SELECT if(sqrt(rand()) > 2, guarded(text), null) FROM texts",
                "SELECT if(id > (SELECT max(id) FROM texts), guarded(text), null) FROM texts",
                "SELECT max(guarded(text)) FILTER (WHERE id * id < 0) FROM texts",
                "SELECT guarded(text) FROM texts WHERE if(id * id < 0, guarded(text), '') > 'a'",
                "SELECT CASE WHEN id * id >= 0 THEN ''" + branches(12) + " ELSE guarded(text) END FROM texts",
                "SELECT CASE WHEN id * id >= 0 THEN ''" + branches(40) + " ELSE guarded(text) END FROM texts")) {
            List<Row> _ = spark.sql(query).collectAsList();
            assertThat(loaded("guarded")).as(query).isZero();
        }
        assertThat(spark.sql("SELECT count(if(id = 1, null, guarded(repeat('~', if(id = 1, 500, 1))))) FROM texts")
                        .first()
                        .getLong(0))
                .isEqualTo(49);
        assertThatThrownBy(() -> spark.sql("SELECT guarded(repeat('~', 500))").first())
                .hasStackTraceContaining("a prompt has 500 tokens");
    }

    @Test
    void aSortKeyIsComputedInBatchesAndALimitStillNeedsNoFullSort() {
        ModelFunctions.register(spark, "rank_by", CLASSIFIER.toString());
        texts(40);
        List<Row> expected = spark.sql(
                        "SELECT id FROM (SELECT id, rank_by(text).score AS s FROM texts) ORDER BY s DESC, id")
                .collectAsList();
        for (String columns : List.of("id", "*", "id, rank_by(text)")) {
            Dataset<Row> sorted = spark.sql("SELECT " + columns + " FROM texts ORDER BY rank_by(text).score DESC, id");
            assertThat(sorted.limit(5).queryExecution().executedPlan().toString())
                    .containsSubsequence("TakeOrderedAndProject", "BatchEval");
            assertThat(sorted.takeAsList(5))
                    .map(row -> row.get(0))
                    .isEqualTo(expected.stream().limit(5).map(row -> row.get(0)).toList());
            assertThat(sorted.collectAsList())
                    .map(row -> row.get(0))
                    .isEqualTo(expected.stream().map(row -> row.get(0)).toList());
        }
    }

    @Test
    void aReplacedOrDroppedModelIsFreedAndOlderQueriesStillRun() throws TimeoutException {
        ModelFunctions.register(spark, "brief", CLASSIFIER.toString());
        Dataset<Row> older = texts(4).selectExpr("brief(text)");
        List<Row> before = older.collectAsList();
        assertThat(loaded("brief")).isOne();
        ModelFunctions.register(spark, "BRIEF", DECODER.toString(), Map.of("name", "second"));
        assertThat(loaded("brief")).isZero();
        assertThat(texts(4).selectExpr("brief(text)").first().get(0)).isInstanceOf(String.class);
        assertThat(loaded("second")).isOne();
        spark.sql("DROP TEMPORARY FUNCTION brief");
        spark.sparkContext().listenerBus().waitUntilEmpty();
        assertThat(loaded("second")).isZero();
        assertThat(older.collectAsList()).isEqualTo(before);
    }

    /** Not the local file system, as far as Chagres can tell. */
    public static final class Elsewhere extends RawLocalFileSystem {
        @Override
        public URI getUri() {
            return URI.create("elsewhere:///");
        }
    }

    private Path copy(Path from, String... names) throws IOException {
        for (String name : names) {
            Files.copy(from.resolve(name), folder.resolve(name));
        }
        return folder;
    }

    @Test
    void aFolderOnAnotherFileSystemIsReadAtOnceAndServesAStream() throws Exception {
        spark.sparkContext().hadoopConfiguration().set("fs.elsewhere.impl", Elsewhere.class.getName());
        ModelFunctions.register(
                spark, "far", "elsewhere://" + copy(CLASSIFIER, "model.onnx", "tokenizer.json", "config.json"));
        FileUtil.fullyDeleteContents(folder.toFile());
        String input = folder.resolve("input").toString();
        texts(20).select("text").write().parquet(input);
        StreamingQuery stream = spark.readStream()
                .schema("text string")
                .parquet(input)
                .selectExpr("far(text).score")
                .writeStream()
                .format("memory")
                .queryName("streamed")
                .start();
        stream.processAllAvailable();
        stream.stop();
        assertThat(spark.table("streamed").collectAsList())
                .containsExactlyInAnyOrderElementsOf(
                        texts(20).selectExpr("far(text).score").collectAsList());
    }

    private void assertRefused(Path path, Map<String, String> options, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ModelFunctions.register(spark, "bad", path.toString(), options))
                .withMessageContainingAll("cannot register the function bad", message);
    }

    @Test
    void aMistakeShowsAtRegistrationOrInTheAnalysis() throws IOException {
        assertRefused(folder, Map.of(), "holds no model");
        assertRefused(copy(CLASSIFIER, "model.onnx"), Map.of(), folder + "/tokenizer.json: there is no such file");
        assertRefused(copy(MINILM, "tokenizer.json"), Map.of(), "Is tokenizer.json that of this model?");
        assertRefused(folder.resolve("model.onnx"), Map.of(), "Name the folder");
        assertRefused(DECODER, Map.of("temperature", "0,7"), "the option temperature is '0,7'");
        assertRefused(DECODER, Map.of("model", "../classifier/model.onnx"), "must be a file inside");
        Files.write(folder.resolve("model.onnx"), new byte[] {1, 2, 3});
        assertRefused(folder, Map.of(), folder + "/model.onnx: it is no ONNX model");
        ModelFunctions.register(spark, "good", CLASSIFIER.toString());
        assertThatThrownBy(() -> spark.sql("SELECT good(1)"))
                .hasStackTraceContaining("good: its argument is int, but must be a string");
        assertThatThrownBy(() -> spark.sql("SELECT good('a', 'b')"))
                .hasStackTraceContaining("it takes one string, but was given 2");
    }

    @Test
    void theStageGivesAVectorToTheNextOne() {
        OnnxTransformer stage = new OnnxTransformer()
                .setModelPath(MINILM.toString())
                .setPooling("cls")
                .setOutputCol("embedding");
        Dataset<Row> data = texts(3);
        PipelineModel pipeline = new Pipeline()
                .setStages(new PipelineStage[] {
                    stage,
                    new VectorAssembler()
                            .setInputCols(new String[] {"embedding", "id"})
                            .setOutputCol("all")
                })
                .fit(data);
        Vector all = pipeline.transform(data).first().getAs("all");
        try (TextEmbedder model = TextEmbedder.load(MINILM, Map.of("pooling", "cls"))) {
            float[] expected = model.embed("0");
            assertThat(all.toArray())
                    .hasSize(385)
                    .startsWith(IntStream.range(0, 384)
                            .mapToDouble(i -> expected[i])
                            .toArray());
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> stage.setInputCol("id").transform(data))
                .withMessageContaining("column 'id' is bigint");
    }

    @Test
    void aStageOfFormat1Opens() {
        OnnxTransformer stage = OnnxTransformer.load(Project.root()
                .resolve("spark-ml/src/test/resources/formats/onnx-1")
                .toString());
        Row best = stage.transform(spark.sql("SELECT 'The card sends the bytes.' AS text"))
                .first()
                .getAs("mood");
        try (TextClassifier model = TextClassifier.load(CLASSIFIER, Map.of("maxLength", "6"))) {
            assertThat(best.getDouble(1))
                    .isEqualTo(model.classify("The card sends the bytes.").score());
        }
    }

    @Test
    void aSavedStageHoldsItsModelAndRegistersWithItsOptions() throws IOException {
        Path source = copy(DECODER, "no-cache.onnx", "tokenizer.json", "config.json");
        OnnxTransformer stage = new OnnxTransformer()
                .setModelPath(source.toString())
                .setModel("no-cache.onnx")
                .setMaxNewTokens(5)
                .setTemperature(1.5)
                .setSeed(1L << 40);
        List<Row> expected = stage.transform(texts(9)).select("output").collectAsList();
        FileUtil.fullyDeleteContents(source.toFile());
        String saved = folder.resolve("saved").toString();
        stage.save(saved);
        OnnxTransformer.load(saved).write().overwrite().save(saved);
        assertThat(OnnxTransformer.load(saved)
                        .transform(texts(9))
                        .select("output")
                        .collectAsList())
                .isEqualTo(expected);
        ModelFunctions.register(spark, "saved", saved);
        assertThat(texts(9).selectExpr("saved(text)").collectAsList()).isEqualTo(expected);
    }
}
