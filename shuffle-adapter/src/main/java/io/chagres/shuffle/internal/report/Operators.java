package io.chagres.shuffle.internal.report;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The driver's record of which of Spark SQL's operators became ours, and why others did not. Any thread may call. */
public final class Operators {
    private static final int REASONS_KEPT = 200;

    private final Map<String, Long> replaced = new TreeMap<>();
    /** By operator and reason, the latest last. */
    private final Map<List<String>, Left> left = new LinkedHashMap<>();

    /**
     * Operators of one kind that stayed Spark's for one reason.
     *
     * @param why may hold the user's names for columns
     * @param lastQuery its number in the SQL tab, or empty if it was planned before it had one
     */
    public record Left(String operator, String why, long times, String lastQuery) {}

    public synchronized void addReplaced(String operator) {
        replaced.merge(operator, 1L, Long::sum);
    }

    public synchronized void addLeft(String operator, String why, String query) {
        List<String> key = List.of(operator, why);
        Left before = left.remove(key);
        left.put(key, new Left(operator, why, before == null ? 1 : before.times + 1, query));
        if (left.size() > REASONS_KEPT) {
            left.remove(left.keySet().iterator().next());
        }
    }

    public synchronized boolean isEmpty() {
        return replaced.isEmpty() && left.isEmpty();
    }

    public synchronized List<Left> leftToSpark() {
        return List.copyOf(left.values());
    }

    public synchronized String headline() {
        return replaced.isEmpty()
                ? "Chagres replaced no SQL operator."
                : replaced.entrySet().stream()
                        .map(kind -> kind.getValue() + " " + kind.getKey())
                        .collect(Collectors.joining(", ", "Chagres replaced these SQL operators: ", "."));
    }

    synchronized Map<String, Object> json() {
        return new TreeMap<>(Map.of("replaced", new TreeMap<>(replaced), "leftToSpark", leftToSpark()));
    }

    /** For the log. It is empty if the SQL extension has seen no operator. */
    public synchronized List<String> text() {
        List<String> lines = new ArrayList<>(isEmpty() ? List.of() : List.of(headline()));
        for (Left one : left.values()) {
            lines.add(
                    "  " + one.times + " " + one.operator + " left to Spark, because " + one.why.replaceAll("\\R", " ")
                            + (one.lastQuery.isEmpty() ? "" : " (last in query " + one.lastQuery + ")"));
        }
        return lines;
    }
}
