package io.chagres.onnx.internal.tokens;

import io.chagres.onnx.internal.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** The {@code decoder} of a tokenizer. It turns tokens into parts of a text, which are then joined. */
final class Decoders {
    /** WordPiece's cleaning replaces the first of each two by the second. */
    private static final List<String> CLEANING = List.of(
            " .", ".", " ?", "?", " !", "!", " ,", ",", " ' ", "'", " n't", "n't", " 'm", "'m", " do not", " don't",
            " 's", "'s", " 've", "'ve", " 're", "'re");

    private Decoders() {}

    static UnaryOperator<List<String>> read(Json json) {
        if (json.isNull()) {
            return tokens -> List.of(String.join(" ", tokens));
        }
        return switch (json.get("type").text()) {
            case "WordPiece" ->
                wordPiece(json.get("prefix").text("##"), json.get("cleanup").flag(true));
            case "ByteLevel" -> tokens -> List.of(ByteAlphabet.read(tokens));
            case "BPEDecoder" -> wordEnds(json.get("suffix").text("</w>"));
            case "Fuse" -> tokens -> List.of(String.join("", tokens));
            case "Replace" -> {
                UnaryOperator<String> replace = Normalizers.replace(json);
                yield tokens -> tokens.stream().map(replace).toList();
            }
            case "Sequence" ->
                json.get("decoders").items().stream()
                        .map(Decoders::read)
                        .reduce(tokens -> tokens, (first, second) -> tokens -> second.apply(first.apply(tokens)));
            default -> throw json.get("type").unsupported("WordPiece, ByteLevel, BPEDecoder, Fuse, Replace, Sequence");
        };
    }

    private static UnaryOperator<List<String>> wordPiece(String prefix, boolean clean) {
        return tokens -> {
            List<String> parts = new ArrayList<>();
            for (String token : tokens) {
                String part = parts.isEmpty()
                        ? token
                        : token.startsWith(prefix) ? token.substring(prefix.length()) : " " + token;
                for (int i = 0; clean && i < CLEANING.size(); i += 2) {
                    part = part.replace(CLEANING.get(i), CLEANING.get(i + 1));
                }
                parts.add(part);
            }
            return parts;
        };
    }

    private static UnaryOperator<List<String>> wordEnds(String suffix) {
        return tokens -> {
            List<String> parts = new ArrayList<>();
            for (String token : tokens) {
                parts.add(token.replace(suffix, parts.size() == tokens.size() - 1 ? "" : " "));
            }
            return parts;
        };
    }
}
