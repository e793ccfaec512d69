package io.chagres.onnx.internal.text;

import io.chagres.onnx.internal.json.Json;
import io.chagres.onnx.internal.runtime.ModelFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The folder of a text model as Hugging Face lays it out, and what its optional files say. */
public record ModelFolder(Path path) {
    public static final String TOKENIZER = "tokenizer.json";

    /** Where the model may be, in order. Optimum used to name a decoder so, and only the merged one takes a cache. */
    public static final List<String> MODELS = Stream.of("model", "decoder_model_merged", "decoder_model")
            .flatMap(name -> Stream.of(name + ".onnx", "onnx/" + name + ".onnx"))
            .toList();

    private static final String CONFIG = "config.json";
    private static final String GENERATION = "generation_config.json";
    private static final String TOKENIZER_CONFIG = "tokenizer_config.json";
    private static final String MODULES = "modules.json";
    private static final String SENTENCES = "sentence_bert_config.json";
    private static final String PROMPTS = "config_sentence_transformers.json";
    private static final String POOLING = "1_Pooling/config.json";

    /** Every file that is read, apart from the model and its weights. */
    public static final List<String> TEXT_FILES =
            List.of(TOKENIZER, CONFIG, GENERATION, TOKENIZER_CONFIG, MODULES, SENTENCES, PROMPTS, POOLING);

    /** Transformers writes 1e30 for "no limit". */
    private static final int LONGEST_REAL_LIMIT = 1 << 24;

    /** The models that number their positions from 2, and count the two before in their configuration. */
    private static final Pattern LIKE_ROBERTA =
            Pattern.compile("(xlm-)?roberta.*|camembert|mpnet|longformer|data2vec-text|ibert|luke|xmod");

    public static Path findModel(Path folder) {
        return MODELS.stream()
                .map(folder::resolve)
                .filter(Files::exists)
                .findFirst()
                .orElseThrow(() -> ModelFiles.damaged(
                        folder,
                        Files.isDirectory(folder)
                                ? "it has no model.onnx and no onnx/model.onnx. Export the model with optimum-cli,"
                                        + " or name a file of another name with the option model"
                                : "there is no such folder"));
    }

    public Json config() {
        return read(CONFIG);
    }

    public Json modules() {
        return read(MODULES);
    }

    public Json pooling() {
        return read(POOLING);
    }

    public Json tokenizerConfig() {
        return read(TOKENIZER_CONFIG);
    }

    /** A field of the generation settings, which older folders have in the model's. */
    public Json generation(String field) {
        Json value = read(GENERATION).get(field);
        return value.isNull() ? config().get(field) : value;
    }

    /** The class that the model was exported from, such as {@code BertForSequenceClassification}; or empty. */
    public String architecture() {
        return config().get("architectures").items().stream()
                .map(Json::text)
                .findFirst()
                .orElse("");
    }

    /** The length to which Sentence Transformers truncates. */
    public Optional<Integer> sentenceLength() {
        return limit(read(SENTENCES).get("max_seq_length"));
    }

    /** Whether Sentence Transformers lowercases a text before its tokenizer sees it. */
    public boolean lowercasesSentences() {
        return read(SENTENCES).get("do_lower_case").flag(false);
    }

    /** What Sentence Transformers puts before every text; usually nothing. */
    public String sentencePrompt() {
        Json name = read(PROMPTS).get("default_prompt_name");
        String prompt = name.isNull()
                ? ""
                : read(PROMPTS).get("prompts").get(name.text()).text();
        Json included = pooling().get("include_prompt");
        if (!prompt.isEmpty() && !included.flag(true)) {
            throw included.unsupported("only pooling over all tokens, with those of the default prompt");
        }
        return prompt;
    }

    /** Whether the encoding of a position depends on the length of the whole input, as with LongRoPE. */
    public boolean rescalesPositions() {
        Json config = config();
        return Stream.of(config.get("rope_scaling"), config.get("rope_parameters"))
                .flatMap(rope -> Stream.of(rope.get("type"), rope.get("rope_type")))
                .anyMatch(type -> type.isText() && type.text().matches("longrope|su"));
    }

    /** The most tokens that the model has positions for. */
    public Optional<Integer> context() {
        Json config = config();
        int unused = LIKE_ROBERTA.matcher(config.get("model_type").text("")).matches() ? 2 : 0;
        return Stream.of(
                        limit(config.get("max_position_embeddings")).map(positions -> positions - unused),
                        limit(config.get("n_positions")),
                        limit(tokenizerConfig().get("model_max_length")))
                .flatMap(Optional::stream)
                .min(Integer::compare);
    }

    private static Optional<Integer> limit(Json field) {
        return field.isNull() || field.number() < 1 || field.number() > LONGEST_REAL_LIMIT
                ? Optional.empty()
                : Optional.of(field.count());
    }

    private Json read(String name) {
        return Json.readIfPresent(path.resolve(name));
    }
}
