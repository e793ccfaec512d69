package io.chagres.onnx.internal.tokens;

import io.chagres.onnx.internal.json.Json;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** Tokens that are found in a text as they stand, before it is split into words. */
final class AddedTokens {
    /**
     * @param spelling the content as it is looked for, and decoded
     * @param normalized whether it is looked for after normalizing
     */
    record Token(
            int id,
            String content,
            String spelling,
            boolean normalized,
            boolean special,
            boolean wholeWord,
            boolean takesSpacesBefore,
            boolean takesSpacesAfter) {
        static Token read(Json json, int id, UnaryOperator<String> normalizer) {
            String content = json.get("content").text();
            boolean special = json.get("special").flag(false);
            boolean normalized = json.get("normalized").flag(!special);
            return new Token(
                    id,
                    content,
                    normalized ? normalizer.apply(content) : content,
                    normalized,
                    special,
                    json.get("single_word").flag(false),
                    json.get("lstrip").flag(false),
                    json.get("rstrip").flag(false));
        }
    }

    private final List<Token> tokens;
    private final Trie trie;
    private final BitSet firstCharacters = new BitSet();

    AddedTokens(List<Token> tokens) {
        this.tokens = tokens;
        Map<String, Integer> places = new HashMap<>();
        for (int i = 0; i < tokens.size(); i++) {
            String spelling = tokens.get(i).spelling;
            if (!spelling.isEmpty()) {
                places.putIfAbsent(spelling, i);
                firstCharacters.set(spelling.charAt(0));
            }
        }
        trie = new Trie(places);
    }

    /** Adds the id of each token, and hands over what lies between them, all in the order of the text. */
    void split(String text, Ids ids, Consumer<String> between) {
        int done = 0;
        for (int at = tokens.isEmpty() ? text.length() : 0; at < text.length(); ) {
            long match = firstCharacters.get(text.charAt(at)) ? trie.longest(Trie.ROOT, text, at) : Trie.NONE;
            if (match == Trie.NONE) {
                at++;
                continue;
            }
            Token token = tokens.get(Trie.value(match));
            int end = Trie.end(match);
            if (!token.wholeWord || !touchesWord(text, at, end)) {
                int start = token.takesSpacesBefore ? Unicode.skipSpacesBack(text, at, done) : at;
                if (done < start) {
                    between.accept(text.substring(done, start));
                }
                ids.add(token.id);
                done = token.takesSpacesAfter ? Unicode.skipSpaces(text, end) : end;
            }
            at = end;
        }
        if (done < text.length()) {
            between.accept(text.substring(done));
        }
    }

    private static boolean touchesWord(String text, int start, int end) {
        return (start > 0 && Unicode.isWord(text.codePointBefore(start)))
                || (end < text.length() && Unicode.isWord(text.codePointAt(end)));
    }
}
