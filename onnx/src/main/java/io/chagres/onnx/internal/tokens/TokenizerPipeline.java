package io.chagres.onnx.internal.tokens;

import io.chagres.onnx.internal.json.Json;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** All that one file describes, from a text to its ids and back. Any thread may call. */
public final class TokenizerPipeline {
    public final Template template;
    public final Truncation truncation;
    public final Padding padding;

    private final UnaryOperator<String> normalizer;
    private final PreTokenizer preTokenizer;
    private final WordModel model;
    private final UnaryOperator<List<String>> decoder;
    private final AddedTokens inRawText;
    private final AddedTokens inNormalizedText;
    private final Map<String, Integer> addedIds = new HashMap<>();
    private final Map<Integer, String> tokens = new HashMap<>();
    private final Set<String> special = new HashSet<>();

    public TokenizerPipeline(Json json) {
        model = WordModel.read(json.get("model"));
        normalizer = Normalizers.read(json.get("normalizer"));
        preTokenizer = PreTokenizer.read(json.get("pre_tokenizer"));
        template = Template.read(json.get("post_processor"));
        decoder = Decoders.read(json.get("decoder"));
        truncation = Truncation.read(json.get("truncation"));
        padding = Padding.read(json.get("padding"));
        model.vocabulary().forEach((token, id) -> tokens.put(id, token));
        List<AddedTokens.Token> added = readAdded(json.get("added_tokens"));
        inRawText =
                new AddedTokens(added.stream().filter(one -> !one.normalized()).toList());
        inNormalizedText = new AddedTokens(
                added.stream().filter(AddedTokens.Token::normalized).toList());
    }

    /** The {@code tokenizers} package numbers new tokens in their order, whatever ids the file gives them. */
    private List<AddedTokens.Token> readAdded(Json list) {
        List<AddedTokens.Token> added = new ArrayList<>();
        int next = model.vocabulary().size();
        for (Json json : list.items()) {
            String content = json.get("content").text();
            if (!content.isEmpty()) {
                Integer known = id(content);
                AddedTokens.Token token = AddedTokens.Token.read(json, known != null ? known : next++, normalizer);
                added.add(token);
                addedIds.put(content, token.id());
                tokens.put(token.id(), token.spelling());
                if (token.special()) {
                    special.add(content);
                }
            }
        }
        return added;
    }

    /**
     * The ids of a text, cut after the word with which they reach the limit; or from the end, before it. How far that word
     * reaches decides which text of a pair counts as the longer one.
     */
    public int[] encode(String text, int limit, boolean fromEnd) {
        Ids ids = new Ids();
        Ids cuts = new Ids();
        Consumer<String> words = word -> {
            if (fromEnd) {
                cuts.add(ids.size());
                model.encode(word, ids);
            } else if (cuts.size() == 0) {
                model.encode(word, ids);
                if (ids.size() >= limit) {
                    cuts.add(ids.size());
                }
            }
        };
        Consumer<String> stretches = stretch -> preTokenizer.split(stretch, words);
        inRawText.split(
                Unicode.wellFormed(text), ids, raw -> inNormalizedText.split(normalizer.apply(raw), ids, stretches));
        int start = 0;
        for (int cut : cuts.toArray()) {
            if (!fromEnd) {
                ids.shrinkTo(cut);
            } else if (ids.size() - cut >= limit) {
                start = cut;
            }
        }
        return start == 0 ? ids.toArray() : Arrays.copyOfRange(ids.toArray(), start, ids.size());
    }

    /** Leaves out ids that have no token. */
    public String decode(int[] ids, boolean withSpecial) {
        List<String> kept = new ArrayList<>();
        for (int id : ids) {
            String token = tokens.get(id);
            if (token != null && (withSpecial || !special.contains(token))) {
                kept.add(token);
            }
        }
        return String.join("", decoder.apply(kept));
    }

    public @Nullable Integer id(String token) {
        Integer added = addedIds.get(token);
        return added != null ? added : model.vocabulary().get(token);
    }

    public @Nullable String token(int id) {
        return tokens.get(id);
    }

    public boolean isSpecial(String token) {
        return special.contains(token);
    }

    public boolean isAdded(int id) {
        return addedIds.containsValue(id);
    }

    public int size() {
        return tokens.size();
    }
}
