package io.chagres.onnx.internal.text;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToIntFunction;

/** Works through items in batches of one length, so that no item is padded for the sake of another. */
final class Batches {
    private Batches() {}

    /** The result of each item, in order. A batch has at most that many rows and tokens, or else one row. */
    static <T, R> List<R> byLength(
            List<T> items, ToIntFunction<T> length, int mostRows, int mostTokens, Function<List<T>, List<R>> work) {
        Map<Integer, List<Integer>> groups = new TreeMap<>();
        for (int i = 0; i < items.size(); i++) {
            groups.computeIfAbsent(length.applyAsInt(items.get(i)), _ -> new ArrayList<>())
                    .add(i);
        }
        Map<Integer, R> results = new TreeMap<>();
        groups.forEach((tokens, group) -> {
            int most = Math.clamp(mostTokens / Math.max(1, tokens), 1, mostRows);
            int rows = Math.ceilDiv(group.size(), Math.ceilDiv(group.size(), most));
            for (int from = 0; from < group.size(); from += rows) {
                List<Integer> batch = group.subList(from, Math.min(group.size(), from + rows));
                List<R> done = work.apply(batch.stream().map(items::get).toList());
                for (int i = 0; i < batch.size(); i++) {
                    results.put(batch.get(i), done.get(i));
                }
            }
        });
        return List.copyOf(results.values());
    }
}
