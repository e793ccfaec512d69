package io.chagres.onnx.internal.tokens;

import io.chagres.onnx.internal.json.Json;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.IntUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a text that is not empty into words that are not empty. No token reaches across two words. */
interface PreTokenizer {
    /** The rule of GPT-2, which every {@code ByteLevel} has built in. */
    Pattern BYTE_LEVEL_WORDS =
            Patterns.compile("'(?:[stmd]|re|ve|ll)| ?(?:\\p{L}+|\\p{N}+|[^\\s\\p{L}\\p{N}]+)|\\s+(?!\\S)|\\s+");

    /** The classes of {@link #byClass} that do not form runs. */
    int DROPPED = -1;

    int ALONE = -2;

    void split(String text, Consumer<String> words);

    static PreTokenizer read(Json json) {
        if (json.isNull()) {
            return (text, words) -> words.accept(text);
        }
        return switch (json.get("type").text()) {
            case "BertPreTokenizer" ->
                byClass(c -> Unicode.isSpace(c) ? DROPPED : Unicode.isPunctuation(c) ? ALONE : 0);
            case "Whitespace" -> byClass(c -> Unicode.isSpace(c) ? DROPPED : Unicode.isWord(c) ? 0 : 1);
            case "WhitespaceSplit" -> byClass(c -> Unicode.isSpace(c) ? DROPPED : 0);
            case "Digits" -> {
                int digit = json.get("individual_digits").flag(false) ? ALONE : 1;
                yield byClass(c -> Unicode.isNumber(c) ? digit : 0);
            }
            case "Punctuation" -> atCharacters(Unicode::isPunctuation, Pieces.Behavior.read(json));
            case "Split" ->
                atMatches(
                        Patterns.read(json.get("pattern")),
                        Pieces.Behavior.read(json),
                        json.get("invert").flag(false));
            case "ByteLevel" ->
                byteLevel(
                        json.get("add_prefix_space").flag(true),
                        json.get("use_regex").flag(true));
            case "Sequence" ->
                json.get("pretokenizers").items().stream()
                        .map(PreTokenizer::read)
                        .reduce((text, words) -> words.accept(text), PreTokenizer::then);
            default ->
                throw json.get("type")
                        .unsupported("BertPreTokenizer, ByteLevel, Whitespace, WhitespaceSplit, Digits, Punctuation,"
                                + " Split, Sequence");
        };
    }

    private static PreTokenizer then(PreTokenizer first, PreTokenizer second) {
        return (text, words) -> first.split(text, word -> second.split(word, words));
    }

    /** A word is a run of characters of one class. */
    private static PreTokenizer byClass(IntUnaryOperator classOf) {
        return (text, words) -> {
            int start = 0;
            int open = DROPPED;
            for (int i = 0; i < text.length(); ) {
                int c = text.codePointAt(i);
                int kind = classOf.applyAsInt(c);
                if (kind != open || kind == ALONE) {
                    if (open != DROPPED) {
                        words.accept(text.substring(start, i));
                    }
                    start = i;
                    open = kind;
                }
                i += Character.charCount(c);
            }
            if (open != DROPPED) {
                words.accept(text.substring(start));
            }
        };
    }

    private static PreTokenizer atCharacters(IntPredicate isDelimiter, Pieces.Behavior behavior) {
        return (text, words) -> {
            Pieces pieces = new Pieces(text, behavior, false, words);
            for (int i = 0; i < text.length(); ) {
                int c = text.codePointAt(i);
                int next = i + Character.charCount(c);
                if (isDelimiter.test(c)) {
                    pieces.match(i, next);
                }
                i = next;
            }
            pieces.finish();
        };
    }

    private static PreTokenizer atMatches(Pattern pattern, Pieces.Behavior behavior, boolean invert) {
        return (text, words) -> {
            Pieces pieces = new Pieces(text, behavior, invert, words);
            for (Matcher matcher = pattern.matcher(text); matcher.find(); ) {
                pieces.match(matcher.start(), matcher.end());
            }
            pieces.finish();
        };
    }

    private static PreTokenizer byteLevel(boolean prefixSpace, boolean useRegex) {
        PreTokenizer split = useRegex
                ? atMatches(BYTE_LEVEL_WORDS, Pieces.Behavior.ISOLATED, false)
                : (text, words) -> words.accept(text);
        return (text, words) -> split.split(
                prefixSpace && !text.startsWith(" ") ? " " + text : text,
                word -> words.accept(ByteAlphabet.spell(word)));
    }
}
