package io.chagres.onnx.internal.tokens;

import io.chagres.onnx.internal.json.Json;
import java.util.Map;

/** Takes the longest token at the start of a word, again and again. A word with a rest that fits none is unknown. */
final class WordPiece implements WordModel {
    private final Map<String, Integer> vocabulary;
    private final Trie tokens;
    private final int continuations;
    private final int unknown;
    private final int longestWord;

    WordPiece(Json json, Map<String, Integer> vocabulary) {
        this.vocabulary = vocabulary;
        tokens = new Trie(vocabulary);
        continuations = tokens.below(json.get("continuing_subword_prefix").text("##"));
        unknown = WordModel.require(vocabulary, json.get("unk_token").text("[UNK]"), json.get("unk_token"));
        longestWord = json.get("max_input_chars_per_word").count(100);
    }

    @Override
    public Map<String, Integer> vocabulary() {
        return vocabulary;
    }

    @Override
    public void encode(String word, Ids ids) {
        int before = ids.size();
        boolean tooLong = word.length() > longestWord && word.codePointCount(0, word.length()) > longestWord;
        for (int at = 0; at < word.length(); ) {
            long match = tooLong ? Trie.NONE : tokens.longest(at == 0 ? Trie.ROOT : continuations, word, at);
            if (match == Trie.NONE) {
                ids.shrinkTo(before);
                ids.add(unknown);
                return;
            }
            ids.add(Trie.value(match));
            at = Trie.end(match);
        }
    }
}
