package io.chagres.onnx.internal.tokens;

import io.chagres.onnx.internal.json.Json;
import java.util.HashMap;
import java.util.Map;

/** The {@code model} of a tokenizer, which turns one word into ids. */
sealed interface WordModel permits WordPiece, Bpe {
    Map<String, Integer> vocabulary();

    void encode(String word, Ids ids);

    static WordModel read(Json json) {
        if (json.isNull()) {
            throw json.wrong("is missing, so this is no tokenizer.json");
        }
        // Early files, such as GPT-2's, name no type.
        String implied = !json.get("merges").isNull()
                ? "BPE"
                : json.get("vocab").isList()
                        ? "Unigram"
                        : json.get("continuing_subword_prefix").isNull() ? "WordLevel" : "WordPiece";
        String type = json.get("type").text(implied);
        return switch (type) {
            case "WordPiece" -> new WordPiece(json, readVocabulary(json.get("vocab")));
            case "BPE" -> new Bpe(json, readVocabulary(json.get("vocab")));
            default -> throw json.wrong("is '" + type + "', which Chagres does not have. It has WordPiece, BPE");
        };
    }

    private static Map<String, Integer> readVocabulary(Json json) {
        Map<String, Integer> ids = new HashMap<>();
        for (String token : json.names()) {
            ids.put(token, json.get(token).count());
        }
        if (ids.isEmpty()) {
            throw json.wrong("has no tokens");
        }
        return ids;
    }

    /** The id of a token that {@code source} names. */
    static int require(Map<String, Integer> vocabulary, String token, Json source) {
        Integer id = vocabulary.get(token);
        if (id == null) {
            throw source.wrong("needs the token '" + token + "', which is not in the vocabulary");
        }
        return id;
    }
}
