package io.chagres.onnx.internal.tokens;

import io.chagres.onnx.internal.json.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Byte-pair encoding: starts from single characters, and merges the best-ranked pair of neighbours until none is left. */
final class Bpe implements WordModel {
    private static final int CACHED_WORDS = 1 << 15;
    private static final int LONGEST_CACHED = 64;
    private static final int GONE = -1;

    private record Merge(int rank, int id) {}

    @SuppressWarnings("ArrayRecordComponent") // It is never changed or compared.
    private record Cached(String word, int[] ids) {}

    private final Map<String, Integer> vocabulary;
    private final Map<Long, Merge> merges = new HashMap<>();
    private final String prefix;
    private final String suffix;
    private final int unknown;
    private final boolean fuseUnknown;
    private final boolean wholeWordsFirst;

    /** By a word's hash. Threads race for a slot, which is safe because an entry is immutable. */
    private final @Nullable Cached[] cache = new Cached[CACHED_WORDS];

    Bpe(Json json, Map<String, Integer> vocabulary) {
        if (!json.get("dropout").isNull() && json.get("dropout").number() != 0) {
            throw json.get("dropout").unsupported("no random merges, which are for training");
        }
        if (json.get("byte_fallback").flag(false)) {
            throw json.get("byte_fallback").unsupported("byte-level BPE, and not SentencePiece's");
        }
        this.vocabulary = vocabulary;
        prefix = json.get("continuing_subword_prefix").text("");
        suffix = json.get("end_of_word_suffix").text("");
        Json unknownToken = json.get("unk_token");
        unknown = unknownToken.isNull() ? GONE : vocabulary.getOrDefault(unknownToken.text(), GONE);
        fuseUnknown = json.get("fuse_unk").flag(false);
        wholeWordsFirst = json.get("ignore_merges").flag(false);
        int rank = 0;
        for (Json merge : json.get("merges").items()) {
            if (!merge.isText() || !merge.text().startsWith("#version")) {
                addMerge(merge, rank++);
            }
        }
    }

    private void addMerge(Json merge, int rank) {
        List<String> parts = merge.isText()
                ? List.of(merge.text().split(" ", -1))
                : merge.pair().stream().map(Json::text).toList();
        if (parts.size() != 2 || parts.getLast().length() < prefix.length()) {
            throw merge.wrong("must be two tokens");
        }
        String joined = parts.getFirst() + parts.getLast().substring(prefix.length());
        merges.put(
                pair(
                        WordModel.require(vocabulary, parts.getFirst(), merge),
                        WordModel.require(vocabulary, parts.getLast(), merge)),
                new Merge(rank, WordModel.require(vocabulary, joined, merge)));
    }

    /** Multiplying by an odd number keeps pairs apart, and spreads their hash codes. */
    private static long pair(int left, int right) {
        return ((long) left << 32 | right) * 0x9e3779b97f4a7c15L;
    }

    @Override
    public Map<String, Integer> vocabulary() {
        return vocabulary;
    }

    @Override
    public void encode(String word, Ids ids) {
        int slot = word.hashCode() & (CACHED_WORDS - 1);
        Cached known = cache[slot];
        if (known == null || !known.word.equals(word)) {
            Integer whole = wholeWordsFirst ? vocabulary.get(word) : null;
            known = new Cached(word, whole != null ? new int[] {whole} : merge(characters(word)));
            if (word.length() <= LONGEST_CACHED) {
                cache[slot] = known;
            }
        }
        for (int id : known.ids) {
            ids.add(id);
        }
    }

    /** Without a token for unknown characters, they are dropped. */
    private int[] characters(String word) {
        Ids ids = new Ids();
        boolean afterUnknown = false;
        for (int at = 0, next; at < word.length(); at = next) {
            next = word.offsetByCodePoints(at, 1);
            Integer id = vocabulary.get(
                    (at == 0 ? "" : prefix) + word.substring(at, next) + (next == word.length() ? suffix : ""));
            if (id != null) {
                ids.add(id);
            } else if (unknown != GONE && !(fuseUnknown && afterUnknown)) {
                ids.add(unknown);
            }
            afterUnknown = id == null;
        }
        return ids.toArray();
    }

    /** The symbols form a linked list, and a heap holds the candidates by rank and then by place. */
    private int[] merge(int[] symbols) {
        int count = symbols.length;
        int[] next = new int[count];
        int[] previous = new int[count];
        PriorityQueue<Long> candidates = new PriorityQueue<>();
        for (int i = 0; i < count; i++) {
            next[i] = i + 1;
            previous[i] = i - 1;
            offer(candidates, symbols, i, i + 1);
        }
        for (Long best; (best = candidates.poll()) != null; ) {
            int left = best.intValue();
            int right = next[left];
            Merge merge = mergeOf(symbols, left, right);
            if (merge != null && merge.rank == best >>> 32) { // Otherwise an earlier merge took one of the two.
                symbols[left] = merge.id;
                symbols[right] = GONE;
                next[left] = next[right];
                if (next[left] < count) {
                    previous[next[left]] = left;
                }
                offer(candidates, symbols, previous[left], left);
                offer(candidates, symbols, left, next[left]);
            }
        }
        Ids ids = new Ids();
        for (int i = 0; i < count; i = next[i]) {
            ids.add(symbols[i]);
        }
        return ids.toArray();
    }

    private void offer(PriorityQueue<Long> candidates, int[] symbols, int left, int right) {
        Merge merge = mergeOf(symbols, left, right);
        if (merge != null) {
            candidates.add((long) merge.rank << 32 | left);
        }
    }

    private @Nullable Merge mergeOf(int[] symbols, int left, int right) {
        return left < 0 || right >= symbols.length || symbols[left] == GONE
                ? null
                : merges.get(pair(symbols[left], symbols[right]));
    }
}
