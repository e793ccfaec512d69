package io.chagres.tests.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Scope;
import io.chagres.ml.ModelFunctions;
import io.chagres.ml.OnnxTransformer;
import io.chagres.onnx.Encoding;
import io.chagres.onnx.GenerationOptions;
import io.chagres.onnx.OnnxModel;
import io.chagres.onnx.RunOptions;
import io.chagres.onnx.TextEmbedder;
import io.chagres.onnx.TextGenerator;
import io.chagres.onnx.Tokenizer;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.testing.Project;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** The docs' fragments on pretrained models, word for word, with what they take as given. */
final class OnnxPages {
    private OnnxPages() {}

    static void main() throws IOException {
        try (SparkSession spark = SparkSession.builder()
                .master("local[1]")
                .config("spark.sql.extensions", "io.chagres.ml.ChagresExtensions")
                .config("spark.chagres.function.embed", "minilm")
                .config("spark.chagres.function.embed.maxLength", "64")
                .getOrCreate()) {
            spark.sql("SELECT * FROM VALUES 'Taxes are due.', 'Air scatters blue light.' AS t(text)")
                    .createOrReplaceTempView("passages");
            String query =
                    Sample.read(Project.root().resolve("docs/onnx.md")).replaceAll("(?s).*```sql(.*?)```.*", "$1");
            assertThat(spark.sql(query).first().getString(0)).startsWith("Air");
            onSpark(spark);
        }
        inAProgram();
        System.out.println("done");
    }

    private static void onSpark(SparkSession spark) {
        ModelFunctions.register(spark, "embed", "minilm");
        ModelFunctions.register(spark, "complete", "decoder", Map.of("maxNewTokens", "20"));
        spark.sql("SELECT embed(text), complete(text) FROM passages").show();
        OnnxTransformer stage =
                new OnnxTransformer().setModelPath("minilm").setInputCol("text").setOutputCol("features");
        stage.transform(spark.table("passages")).show();
    }

    private static void inAProgram() {
        try (TextEmbedder embedder = TextEmbedder.load(Path.of("minilm"));
                TextGenerator generator = TextGenerator.load(Path.of("decoder"))) {
            List<float[]> vectors = embedder.embed(List.of("A dog barks.", "Taxes are due."));
            GenerationOptions how = generator.defaults().withSampling(0.7, 42).withStopTexts("\n");
            IO.println(vectors.size()
                    + generator.generate(List.of("The work"), how).getFirst().text());
        }
        try (OnnxModel model = OnnxModel.load(Path.of("minilm/model.onnx"));
                Scope scope = Scope.open()) {
            Encoding tokens = Tokenizer.load(Path.of("minilm/tokenizer.json")).encode("A dog barks.");
            Map<String, Tensor> inputs = Map.of(
                    "input_ids", Tensor.of(tokens.ids(), 1, tokens.length()).astype(DType.INT64),
                    "attention_mask",
                            Tensor.of(tokens.attentionMask(), 1, tokens.length())
                                    .astype(DType.INT64),
                    "token_type_ids",
                            Tensor.of(tokens.typeIds(), 1, tokens.length()).astype(DType.INT64));
            IO.println(model.run(inputs, RunOptions.DEFAULT.withTimeout(Duration.ofSeconds(30)))
                    .keySet());
        }
    }
}
