package io.chagres.onnx;

import io.chagres.onnx.internal.json.Json;
import io.chagres.onnx.internal.tokens.Padding;
import io.chagres.onnx.internal.tokens.Template;
import io.chagres.onnx.internal.tokens.TokenizerPipeline;
import io.chagres.onnx.internal.tokens.Truncation;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * A WordPiece or byte-level BPE tokenizer from Hugging Face's {@code tokenizer.json}. It gives the ids of the Python
 * package {@code tokenizers}, and so truncates and pads as the file says. It is immutable, holds no native memory, and any
 * thread may call.
 */
public final class Tokenizer {
    private final TokenizerPipeline stages;
    private final Truncation truncation;
    private final Padding padding;
    private final boolean special;

    private Tokenizer(TokenizerPipeline stages, Truncation truncation, Padding padding, boolean special) {
        this.stages = stages;
        this.truncation = truncation;
        this.padding = padding;
        this.special = special;
    }

    /**
     * Reads a {@code tokenizer.json}.
     *
     * @throws java.io.UncheckedIOException if it is damaged, or has a component that Chagres lacks, which the message names
     */
    public static Tokenizer load(Path file) {
        TokenizerPipeline stages = new TokenizerPipeline(Json.read(file));
        return new Tokenizer(stages, stages.truncation, stages.padding, true);
    }

    /** The tokens of a text. Half of a surrogate pair counts as U+FFFD. */
    public Encoding encode(String text) {
        Template.Filled tokens = single(text);
        return new Encoding(tokens, padding, tokens.ids().length);
    }

    /** The tokens of two texts in one sequence, such as a question and a passage. */
    public Encoding encode(String first, String second) {
        Template.Filled tokens = fill(List.of(ids(first), ids(second)));
        return new Encoding(tokens, padding, tokens.ids().length);
    }

    /** The tokens of each text, padded as one batch. */
    public List<Encoding> encodeAll(List<String> texts) {
        List<Template.Filled> all = texts.stream().map(this::single).toList();
        int longest = all.stream().mapToInt(one -> one.ids().length).max().orElse(0);
        return all.stream().map(one -> new Encoding(one, padding, longest)).toList();
    }

    private Template.Filled single(String text) {
        return fill(List.of(ids(text)));
    }

    private int[] ids(String text) {
        return stages.encode(text, truncation.length(), truncation.left());
    }

    private Template.Filled fill(List<int[]> texts) {
        return stages.template.fill(
                truncation.apply(texts, special ? stages.template.added(texts.size()) : 0), special);
    }

    /** The text of some ids. Special tokens are left out, and so are ids that have no token. */
    public String decode(int[] ids) {
        return stages.decode(ids, false);
    }

    /** Like {@link #decode}, with the special tokens. */
    public String decodeAll(int[] ids) {
        return stages.decode(ids, true);
    }

    /**
     * This tokenizer with another limit on the tokens of an encoding, the special ones included.
     *
     * @throws IllegalArgumentException if that leaves no room for text
     */
    public Tokenizer withTruncation(int maxLength) {
        int added = special ? stages.template.added(1) : 0;
        if (maxLength <= added) {
            throw new IllegalArgumentException(
                    "withTruncation: the limit is " + maxLength + " tokens, but must be at least " + (added + 1));
        }
        return new Tokenizer(stages, truncation.to(maxLength), padding, special);
    }

    /** This tokenizer with no limit on length. */
    public Tokenizer withoutTruncation() {
        return withTruncation(Truncation.UNLIMITED);
    }

    /** This tokenizer, filling each encoding of a batch up to the longest with that id. */
    public Tokenizer withPadding(int padId) {
        return new Tokenizer(stages, truncation, padding.to(Padding.LONGEST, padId), special);
    }

    /** This tokenizer with no padding. */
    public Tokenizer withoutPadding() {
        return new Tokenizer(stages, truncation, padding.to(Padding.NONE, padding.id()), special);
    }

    /** This tokenizer, putting no special tokens around a text. Those that stand in the text are still found. */
    public Tokenizer withoutSpecialTokens() {
        return new Tokenizer(stages, truncation, padding, false);
    }

    /** The limit on the tokens of an encoding, if there is one. */
    public OptionalInt maxLength() {
        return truncation.length() == Truncation.UNLIMITED ? OptionalInt.empty() : OptionalInt.of(truncation.length());
    }

    /** The id of a token, as the vocabulary spells it. */
    public OptionalInt id(String token) {
        Integer id = stages.id(token);
        return id == null ? OptionalInt.empty() : OptionalInt.of(id);
    }

    /** The token of an id, as the vocabulary spells it. */
    public Optional<String> token(int id) {
        return Optional.ofNullable(stages.token(id));
    }

    /** The number of tokens, with the added ones. */
    public int size() {
        return stages.size();
    }

    boolean isSpecial(String token) {
        return stages.isSpecial(token);
    }

    boolean isAdded(int id) {
        return stages.isAdded(id);
    }

    int padId() {
        return padding.id();
    }
}
