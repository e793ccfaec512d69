package io.chagres.onnx;

import io.chagres.onnx.internal.json.Json;
import io.chagres.onnx.internal.runtime.Cancellation;
import io.chagres.onnx.internal.text.Decoder;
import io.chagres.onnx.internal.text.ModelFolder;
import io.chagres.onnx.internal.text.Options;
import io.chagres.onnx.internal.text.Sampler;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Continues prompts with a decoder model. It uses the model's KV cache, if that was exported with one. A prompt is taken as
 * it stands, so a chat model's must have the model's template around it.
 *
 * <p>The options {@code maxNewTokens}, {@code temperature}, {@code topK}, {@code topP}, {@code seed}, {@code stopTokens} (ids
 * with commas between) and {@code stop} (one text) set the {@linkplain #defaults defaults}. Here {@code maxLength} counts the
 * prompt and the new tokens together.
 */
public final class TextGenerator extends LoadedText implements TextModel {
    private static final int USUAL_NEW_TOKENS = 64;

    /** For a folder that names no stop token. */
    private static final List<String> USUAL_STOPS =
            List.of("<|endoftext|>", "<|end_of_text|>", "<|im_end|>", "<|eot_id|>", "</s>", "<eos>");

    /**
     * What follows a prompt.
     *
     * @param text without the prompt, special tokens, or a stop text
     * @param tokens the new ids, without a stop token
     * @param stopped true if a stop token or text ended it, and false if a limit on length did
     */
    public record Completion(String text, List<Integer> tokens, boolean stopped) {}

    private final GenerationOptions defaults;
    private final int context;
    private final int[] start;
    private final Decoder decoder;

    TextGenerator(TextParts parts) {
        super(parts.session(), parts.tokenizer().withoutTruncation());
        parts.require(TextParts.GENERATE, Options.GENERATION);
        Options options = parts.options();
        defaults = new GenerationOptions(
                options.count("maxNewTokens", 1, Integer.MAX_VALUE).orElse(USUAL_NEW_TOKENS),
                options.number("temperature").orElse(0.0),
                options.count("topK", 0, Integer.MAX_VALUE).orElse(0),
                options.number("topP").orElse(1.0),
                options.whole("seed").orElse(0L),
                Set.copyOf(options.ids("stopTokens").orElseGet(() -> stopTokens(parts.folder(), parts.tokenizer()))),
                options.text("stop").stream().toList());
        int positions = parts.folder().context().orElse(Integer.MAX_VALUE);
        context = options.count("maxLength", 2, positions).orElse(positions);
        Json first = parts.folder().generation("bos_token_id");
        start = first.isNull() || first.number() < 0 ? new int[0] : new int[] {first.count()};
        decoder = new Decoder(
                parts.session(),
                parts.output("logits", 3, "logits for each token"),
                new Decoder.Facts(
                        context,
                        parts.lastId(),
                        parts.folder().architecture().matches(".*(ForCausalLM|LMHeadModel)"),
                        parts.folder().rescalesPositions() ? Integer.MAX_VALUE : Decoder.USUAL_PIECE));
    }

    private static List<Integer> stopTokens(ModelFolder folder, Tokenizer tokenizer) {
        Json ids = folder.generation("eos_token_id");
        if (!ids.isNull()) {
            return (ids.isList() ? ids.items() : List.of(ids))
                    .stream().map(Json::count).toList();
        }
        Json named = folder.tokenizerConfig().get("eos_token");
        Stream<String> tokens = named.isNull()
                ? USUAL_STOPS.stream().filter(tokenizer::isSpecial)
                : Stream.of((named.isText() ? named : named.get("content")).text());
        return tokens.flatMap(token -> tokenizer.id(token).stream().boxed()).toList();
    }

    /** {@link #load(Path, Map)} with no options. */
    public static TextGenerator load(Path folder) {
        return load(folder, Map.of());
    }

    /** Like {@link TextModel#load}, for a model that generates. */
    public static TextGenerator load(Path folder, Map<String, String> options) {
        return TextParts.load(folder, options, TextGenerator::new);
    }

    /** Unless options said otherwise: greedy, for up to 64 tokens, with the folder's {@code eos_token_id} as stop tokens. */
    public GenerationOptions defaults() {
        return defaults;
    }

    /** The text that follows one prompt, by the defaults. */
    public String generate(String prompt) {
        return generate(List.of(prompt), defaults).getFirst().text();
    }

    /**
     * What follows each prompt, in order. This is faster than one at a time, and gives the same. An empty prompt starts from
     * the folder's {@code bos_token_id}, and without one nothing follows it.
     *
     * @throws IllegalArgumentException if a prompt leaves no room in the model's context
     */
    public List<Completion> generate(List<String> prompts, GenerationOptions how) {
        return generate(prompts, how, RunOptions.DEFAULT);
    }

    /** Like {@link #generate(List, GenerationOptions)}, with a deadline for all of it or a way to cancel. */
    public List<Completion> generate(List<String> prompts, GenerationOptions how, RunOptions options) {
        Cancellation limits = options.start();
        List<Growing> texts = prepare("generate", prompts, prompt -> new Growing(ids(prompt), how));
        decoder.complete(texts.stream().filter(text -> text.prompt.length > 0).toList(), limits);
        return texts.stream().map(Growing::completion).toList();
    }

    private int[] ids(String prompt) {
        int[] ids = tokenizer().encode(prompt).ids();
        if (ids.length >= context) {
            throw new IllegalArgumentException("generate: a prompt has " + ids.length + " tokens, but the model takes "
                    + context + " with the new ones. Shorten it.");
        }
        return ids.length == 0 ? start : ids;
    }

    private final class Growing implements Decoder.Sequence {
        private final int[] prompt;
        private final GenerationOptions how;
        private final Sampler sampler;
        private final List<Integer> tokens = new ArrayList<>();
        private boolean stopped;

        Growing(int[] prompt, GenerationOptions how) {
            this.prompt = prompt;
            this.how = how;
            sampler = new Sampler(how.temperature(), how.topK(), how.topP(), how.seed(), prompt);
        }

        @Override
        public int[] prompt() {
            return prompt;
        }

        @Override
        public int room() {
            return Math.min(how.maxNewTokens(), context - prompt.length);
        }

        @Override
        public int next(float[] logits) {
            int token = sampler.pick(logits);
            stopped = how.stopTokens().contains(token) || isSpecialStop(token);
            if (!stopped) {
                tokens.add(token);
                stopped = !how.stopTexts().isEmpty() && how.stopTexts().stream().anyMatch(text()::contains);
            }
            return stopped || tokens.size() == room() ? Decoder.END : token;
        }

        /** A special token is not part of the text, where the other stop texts are looked for. */
        private boolean isSpecialStop(int id) {
            return tokenizer()
                    .token(id)
                    .filter(how.stopTexts()::contains)
                    .filter(tokenizer()::isSpecial)
                    .isPresent();
        }

        private String text() {
            return tokenizer()
                    .decode(tokens.stream().mapToInt(Integer::intValue).toArray());
        }

        Completion completion() {
            String text = text();
            int end = how.stopTexts().stream()
                    .mapToInt(text::indexOf)
                    .filter(at -> at >= 0)
                    .min()
                    .orElse(text.length());
            return new Completion(text.substring(0, end), List.copyOf(tokens), stopped);
        }
    }

    @Override
    public boolean isBatched() {
        return decoder.isBatched();
    }
}
