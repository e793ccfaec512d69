package io.chagres.onnx;

import static io.chagres.onnx.Fixtures.CLASSIFIER;
import static io.chagres.onnx.Fixtures.MINILM;
import static io.chagres.onnx.Fixtures.put;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EncodersTest {
    private static final JsonNode PYTHON = Fixtures.json(Fixtures.resource("text/model-cases.json"));
    private static final List<String> SENTENCES = Fixtures.texts(PYTHON.get("sentences"));

    @TempDir
    Path folder;

    private static float[] recorded(String name, int index) {
        return Fixtures.JSON.convertValue(PYTHON.get(name).get(index), float[].class);
    }

    @Test
    void miniLmGivesPythonsMeansAndTheSameBitsInAnyBatch() {
        TextEmbedder model = (TextEmbedder) TextModel.load(MINILM, Map.of());
        try (model) {
            assertThat(model.dimensions()).isEqualTo(384);
            assertThat(model.isBatched()).isTrue();
            List<float[]> together = model.embed(SENTENCES);
            for (int i = 0; i < SENTENCES.size(); i++) {
                assertThat(together.get(i))
                        .containsExactly(recorded("mean", i), within(2e-5f))
                        .isEqualTo(model.embed(SENTENCES.get(i)));
            }
            List<String> many = IntStream.range(0, 150)
                    .mapToObj(i -> "word ".repeat(i % 3) + i)
                    .toList();
            List<float[]> vectors = model.embed(many);
            for (int i = 0; i < many.size(); i += 13) {
                assertThat(vectors.get(i)).isEqualTo(model.embed(many.get(i)));
            }
        }
        assertThatIllegalStateException().isThrownBy(() -> model.embed("a")).withMessageContaining("is closed");
    }

    @ParameterizedTest
    @ValueSource(strings = {"max", "last"})
    void anOptionChoosesThePooling(String pooling) {
        try (TextEmbedder model = TextEmbedder.load(MINILM, Map.of("Pooling", " " + pooling))) {
            assertThat(model.embed(SENTENCES.getFirst())).containsExactly(recorded(pooling, 0), within(2e-5f));
        }
    }

    @Test
    void theFilesOfSentenceTransformersAreFollowed() throws IOException {
        Files.copy(MINILM.resolve("tokenizer.json"), folder.resolve("tokenizer.json"));
        Fixtures.copied(MINILM, Files.createDirectory(folder.resolve("onnx")));
        put(folder, "1_Pooling/config.json", "{'pooling_mode_cls_token': true, 'pooling_mode_mean_tokens': false}");
        put(
                folder,
                "modules.json",
                "[{'type': 'sentence_transformers.models.Pooling'}, {'type': 'sentence_transformers.models.Normalize'}]");
        put(folder, "sentence_bert_config.json", "{'max_seq_length': 256}");
        float[] cls = recorded("cls", 0);
        double length = Math.sqrt(
                IntStream.range(0, cls.length).mapToDouble(i -> cls[i] * cls[i]).sum());
        IntStream.range(0, cls.length).forEach(i -> cls[i] = (float) (cls[i] / length));
        try (TextEmbedder model = TextEmbedder.load(folder)) {
            assertThat(model.embed(SENTENCES.getFirst())).containsExactly(cls, within(1e-5f));
            assertThat(model.tokenizer().maxLength()).hasValue(256);
        }
        put(folder, "modules.json", "[{'type': 'sentence_transformers.models.Dense'}]");
        assertThatThrownBy(() -> TextEmbedder.load(folder)).hasMessageContainingAll("modules.json", "Dense");
    }

    @ParameterizedTest
    @CsvSource({"model.onnx, true", "fixed.onnx, false"})
    void aClassifierGivesPythonsLabelsAndScores(String file, boolean batched) {
        try (TextClassifier model = (TextClassifier) TextModel.load(CLASSIFIER, Map.of("model", file))) {
            assertThat(model.isBatched()).isEqualTo(batched);
            List<TextClassifier.Label> labels = model.classify(SENTENCES);
            for (int i = 0; i < SENTENCES.size(); i++) {
                float[] logits = recorded("logits", i);
                double[] weights = IntStream.range(0, 3)
                        .mapToDouble(id -> Math.exp(logits[id]))
                        .toArray();
                double best = Arrays.stream(weights).max().orElseThrow();
                assertThat(weights[
                                List.of("bad", "fair", "good")
                                        .indexOf(labels.get(i).label())])
                        .isEqualTo(best);
                assertThat(labels.get(i).score())
                        .isCloseTo(best / Arrays.stream(weights).sum(), within(1e-4));
            }
        }
    }

    private float[] embed(String text, String... options) {
        Map<String, String> all = new HashMap<>(Map.of("model", "sentence.onnx"));
        for (int i = 0; i < options.length; i += 2) {
            all.put(options[i], options[i + 1]);
        }
        try (TextEmbedder model = TextEmbedder.load(folder, all)) {
            return model.embed(text);
        }
    }

    @Test
    void aModelsOwnPoolingCountsUnlessTheFolderOrAnOptionNamesOne() throws IOException {
        Fixtures.copied(CLASSIFIER, folder);
        float[] mean = embed("the work", "pooling", "mean");
        assertThat(embed("the work"))
                .isEqualTo(embed("the work", "pooling", "cls"))
                .isNotEqualTo(mean);
        put(folder, "1_Pooling/config.json", "{'pooling_mode_mean_tokens': true}");
        assertThat(embed("the work")).isEqualTo(mean);
    }

    @Test
    void theDefaultPromptComesBeforeEachText() throws IOException {
        String prompts = "{'prompts': {'query': 'any ', 'passage': 'no '}, 'default_prompt_name': %s}";
        put(Fixtures.copied(CLASSIFIER, folder), "config_sentence_transformers.json", prompts.formatted("null"));
        float[] expected = embed("any work");
        put(folder, "config_sentence_transformers.json", prompts.formatted("'query'"));
        assertThat(embed("work")).isEqualTo(expected);
        put(folder, "1_Pooling/config.json", "{'include_prompt': false}");
        assertThatThrownBy(() -> embed("work")).hasMessageContaining("include_prompt is 'false'");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'model_type': 'roberta', 'max_position_embeddings': 98, 'id2label': {'0': 1, '1': 2, '2': 3}}",
                "{'model_type': 'bert', 'max_position_embeddings': 96}"
            })
    void aLongTextIsCutToThePositionsThatTheModelHas(String config) throws IOException {
        put(Fixtures.copied(CLASSIFIER, folder), "config.json", config);
        put(folder, "tokenizer_config.json", "{'model_max_length': 1000000000000000019884624838656}");
        Path tokenizer = folder.resolve("tokenizer.json");
        Files.writeString(
                tokenizer,
                Files.readString(tokenizer).replace("\"truncation\":null", "\"truncation\":{\"max_length\":512}"));
        try (TextClassifier model = TextClassifier.load(folder)) {
            assertThat(model.classify("a ".repeat(1_000_000))).isEqualTo(model.classify("a ".repeat(94)));
            assertThat(model.tokenizer().maxLength()).hasValue(96);
            assertThatThrownBy(() -> model.classify(Arrays.asList("a", null)))
                    .hasMessage("classify: the text at index 1 is null");
        }
    }

    @Test
    void severalLabelsAtOnceAreScoredByTheSigmoid() throws IOException {
        put(
                Fixtures.copied(CLASSIFIER, folder),
                "config.json",
                "{'problem_type': 'multi_label_classification', 'max_position_embeddings': 96}");
        try (TextClassifier model = TextClassifier.load(folder)) {
            TextClassifier.Label best = model.classify(SENTENCES.getFirst());
            float logit = recorded("logits", 0)[Integer.parseInt(best.label().replace("LABEL_", ""))];
            assertThat(best.score()).isCloseTo(1 / (1 + Math.exp(-logit)), within(1e-4));
        }
    }

    @Test
    void aModelThatQuantizesAsItRunsGetsOneTextAtATime() {
        try (TextClassifier model = TextClassifier.load(CLASSIFIER, Map.of("model", "quantized.onnx"))) {
            List<String> texts = List.of("a b c", "x y z", "1 2 3");
            assertThat(model.isBatched()).isFalse();
            assertThat(model.classify(texts))
                    .isEqualTo(texts.stream().map(model::classify).toList());
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            pooling     | mean     | a model whose task is classify has no option 'pooling'
            max_length  | 5        | has no option 'max_length'
            maxLength   | 1,000    | the option maxLength is '1,000', but must be a whole number from 1 to 96
            task        | generate | it has no output with logits for each token
            task        | sing     | one of embed, classify, generate
            model       | none     | there is no such file
            """)
    void aWrongOptionIsRefusedAndNothingLeaks(String option, String value, String message) {
        try (Budget budget = Budget.root().child("test", 1 << 30);
                Scope _ = Scope.open(budget)) {
            assertThatThrownBy(() -> TextModel.load(CLASSIFIER, Map.of(option, value)))
                    .hasMessageContaining(message);
        }
    }

    @Test
    void filesThatDoNotBelongTogetherShowAtLoading() throws IOException {
        put(Fixtures.copied(CLASSIFIER, folder), "config.json", "{}");
        assertThatThrownBy(() -> TextModel.load(folder, Map.of()))
                .hasMessageContainingAll("512 tokens", "Set the option maxLength");
        Files.delete(folder.resolve("tokenizer.json"));
        Files.copy(MINILM.resolve("tokenizer.json"), folder.resolve("tokenizer.json"));
        assertThatThrownBy(() -> TextModel.load(folder, Map.of()))
                .hasMessageContaining("Is tokenizer.json that of this model?");
        assertThatThrownBy(() -> TextModel.load(
                        folder, Map.of("model", Fixtures.graph("dense").toString())))
                .hasMessageContaining("a text cannot fill its input 'x' float32 [batch, 3]");
    }
}
