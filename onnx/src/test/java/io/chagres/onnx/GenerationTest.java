package io.chagres.onnx;

import static io.chagres.onnx.Fixtures.DECODER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.onnx.TextGenerator.Completion;
import io.chagres.onnx.internal.runtime.Cancellation;
import io.chagres.onnx.internal.runtime.Session;
import io.chagres.onnx.internal.text.Decoder;
import io.chagres.onnx.internal.text.Sampler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GenerationTest {
    private static final JsonNode PYTHON = Fixtures.json(Fixtures.resource("text/model-cases.json"));
    private static final List<String> PROMPTS = Fixtures.texts(PYTHON.get("prompts"));

    /** Python ran each prompt alone, and computed every step from the start. */
    @ParameterizedTest
    @ValueSource(strings = {"model.onnx", "no-positions.onnx", "no-cache.onnx", "merged.onnx", "flat-cache.onnx"})
    void everyTokenIsPythonsInABatchAndAlone(String file) {
        for (JsonNode expected : PYTHON.get("generations")) {
            Map<String, String> options = new HashMap<>(Map.of("model", file));
            expected.get("options").forEachEntry((name, value) -> options.put(name, value.asText()));
            try (Budget budget = Budget.root().child("test", 64 << 20);
                    Scope _ = Scope.open(budget);
                    TextGenerator model = (TextGenerator) TextModel.load(DECODER, options)) {
                assertThat(model.isBatched()).isEqualTo(!file.equals("flat-cache.onnx"));
                List<Completion> batch = model.generate(PROMPTS, model.defaults());
                for (int i = 0; i < PROMPTS.size(); i++) {
                    assertThat(batch.get(i).tokens())
                            .as("%s with %s", PROMPTS.get(i), options)
                            .isEqualTo(expected.get("tokens")
                                    .get(i)
                                    .valueStream()
                                    .map(JsonNode::asInt)
                                    .toList());
                    assertThat(batch.get(i).text())
                            .isEqualTo(expected.get("texts").get(i).asText())
                            .isEqualTo(model.generate(PROMPTS.get(i)));
                }
            }
        }
    }

    @Test
    void aStopTokenOrTextEndsACompletionAndIsLeftOut() {
        try (TextGenerator model = TextGenerator.load(DECODER)) {
            GenerationOptions how =
                    model.defaults().withMaxNewTokens(20).withSampling(3, 1).withStopTokens(Set.of());
            Completion whole = model.generate(List.of("The work"), how).getFirst();
            assertThat(whole.stopped()).isFalse();
            assertThat(whole.tokens()).hasSize(20);
            int stop = whole.tokens().get(9);
            Completion byToken = model.generate(List.of("The work"), how.withStopTokens(Set.of(stop)))
                    .getFirst();
            assertThat(byToken.stopped()).isTrue();
            assertThat(byToken.tokens())
                    .isEqualTo(whole.tokens().subList(0, whole.tokens().indexOf(stop)));
            String text = whole.text().substring(6, 12);
            Completion byText = model.generate(List.of("The work"), how.withStopTexts("never", text))
                    .getFirst();
            assertThat(byText.stopped()).isTrue();
            assertThat(byText.text())
                    .isEqualTo(whole.text().substring(0, whole.text().indexOf(text)));
            assertThat(model.generate(List.of("The work"), how.withSampling(3, 2))
                            .getFirst())
                    .isNotEqualTo(whole);
        }
    }

    @Test
    void promptsAtTheEdgesAndDeadlines() {
        try (TextGenerator model = TextGenerator.load(DECODER)) {
            assertThat(model.defaults().stopTokens()).containsExactly(0);
            assertThat(model.generate("")).isEqualTo(model.generate("<|endoftext|>"));
            assertThat(model.generate(List.of(), model.defaults())).isEmpty();
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> model.generate("~".repeat(96)))
                    .withMessageContaining("96 tokens, but the model takes 96");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> model.defaults().withTop(0, 0))
                    .withMessageContaining("topP is 0.0");
            assertThatThrownBy(() ->
                            model.generate(PROMPTS, model.defaults(), RunOptions.DEFAULT.withTimeout(Duration.ZERO)))
                    .isInstanceOf(CancellationException.class);
        }
    }

    @Test
    void aSpecialTokenCanBeTheStopText() {
        try (TextGenerator model = TextGenerator.load(DECODER, Map.of("temperature", "9", "maxNewTokens", "80"))) {
            List<String> prompts = IntStream.range(0, 30).mapToObj(i -> "" + i).toList();
            GenerationOptions byText = model.defaults().withStopTokens(Set.of()).withStopTexts("<|endoftext|>");
            assertThat(model.generate(prompts, byText))
                    .anyMatch(Completion::stopped)
                    .isEqualTo(model.generate(prompts, model.defaults()));
        }
    }

    @Test
    void aMergedDecoderIsFoundWhereOptimumPutIt(@TempDir Path folder) throws IOException {
        Path below = Files.createDirectory(Fixtures.copied(DECODER, folder).resolve("onnx"));
        Files.delete(folder.resolve("model.onnx"));
        assertThatThrownBy(() -> TextModel.load(folder, Map.of()))
                .hasMessageContainingAll("it has no model.onnx", "optimum-cli", "the option model");
        Files.move(folder.resolve("merged.onnx"), below.resolve("decoder_model_merged.onnx"));
        Files.move(folder.resolve("masked.onnx"), below.resolve("decoder_model.onnx"));
        try (TextGenerator found = TextGenerator.load(folder);
                TextGenerator plain = TextGenerator.load(DECODER)) {
            assertThat(found.generate("The work")).isEqualTo(plain.generate("The work"));
        }
    }

    /** The logits of the token after a prompt, and the most memory that the model then has had. */
    @SuppressWarnings("ArrayRecordComponent") // It is not compared.
    private record Next(float[] logits, long peak) {}

    private static Next after(int[] prompt, String file, int piece) {
        List<float[]> seen = new ArrayList<>();
        Decoder.Sequence sequence = new Decoder.Sequence() {
            @Override
            public int[] prompt() {
                return prompt;
            }

            @Override
            public int room() {
                return 2;
            }

            @Override
            public int next(float[] logits) {
                seen.add(logits);
                return seen.size() < 2 ? 5 : Decoder.END;
            }
        };
        try (Budget budget = Budget.root().child("test", 64 << 20);
                Scope _ = Scope.open(budget);
                Session session = Session.load(DECODER.resolve(file), "pieces", 1)) {
            new Decoder(session, session.signature.outputs().getFirst(), new Decoder.Facts(96, 399, true, piece))
                    .complete(List.of(sequence), Cancellation.none());
            return new Next(seen.getLast(), budget.peak());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"model.onnx", "no-positions.onnx", "no-cache.onnx", "merged.onnx"})
    void aPromptInPiecesGivesTheSameInLessMemory(String file) {
        int[] prompt = IntStream.range(100, 181).toArray();
        Next whole = after(prompt, file, Decoder.USUAL_PIECE);
        Next pieces = after(prompt, file, 8);
        assertThat(pieces.logits).containsExactly(whole.logits, within(1e-4f));
        assertThat(pieces.peak < whole.peak).isEqualTo(!file.equals("no-cache.onnx"));
    }

    @Test
    void aDecoderThatQuantizesAsItRunsGetsOnePromptAtATime() {
        try (TextGenerator model =
                TextGenerator.load(DECODER, Map.of("model", "quantized.onnx", "maxNewTokens", "5"))) {
            assertThat(model.isBatched()).isFalse();
            assertThat(model.generate(PROMPTS, model.defaults()))
                    .map(Completion::text)
                    .isEqualTo(PROMPTS.stream().map(model::generate).toList());
        }
    }

    @Test
    void aDecoderWithoutLogitsEmbeds() {
        try (TextEmbedder model =
                (TextEmbedder) TextModel.load(DECODER, Map.of("model", "hidden.onnx", "pooling", "last"))) {
            // Its vectors are the logits of model.onnx, so the highest is at the token that Python took next.
            assertThat(model.embed(PROMPTS))
                    .map(vector -> new Sampler(0, 0, 1, 0, new int[0]).pick(vector))
                    .isEqualTo(PYTHON.at("/generations/0/tokens")
                            .valueStream()
                            .map(tokens -> tokens.path(0).asInt())
                            .toList());
        }
    }

    @Test
    void aModelThatSeesLaterTokensIsNoDecoder(@TempDir Path folder) throws IOException {
        Fixtures.put(Fixtures.copied(DECODER, folder), "config.json", "{'architectures': ['BertForMaskedLM']}");
        assertThatThrownBy(() -> TextModel.load(folder, Map.of("model", "masked.onnx")))
                .hasMessageContaining("it is no decoder");
    }

    @Test
    void tokensAreDrawnAsOftenAsTheyAreLikely() {
        float[] logits = {(float) Math.log(0.1), (float) Math.log(0.6), Float.NEGATIVE_INFINITY, (float) Math.log(0.3)};
        Sampler sampler = new Sampler(1, 0, 0.85, 1, new int[0]);
        int[] counts = new int[logits.length];
        for (int i = 0; i < 9000; i++) {
            counts[sampler.pick(logits)]++;
        }
        assertThat(counts[0] + counts[2]).isZero();
        assertThat(counts[3]).isBetween(2850, 3150);
    }
}
