package io.chagres.shuffle.internal.report;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The driver's record of an application's shuffles. Any thread may call. */
public final class Report {
    public static final String LOGGER = "io.chagres.shuffle.Report";

    /** Of the JSON and the event. A later one may add fields, and keeps the meaning of these. */
    static final int VERSION = 1;

    public static final int SHUFFLES_KEPT = 1000;

    private static final int SHUFFLES_IN_SUMMARY = 10;

    private final TreeMap<Integer, ShuffleReport> shuffles = new TreeMap<>();
    private final Operators operators = new Operators();
    private Figures total = Figures.NONE;
    private long registered;

    synchronized void register(int shuffle, @Nullable String whyStock) {
        registered++;
        shuffles.put(shuffle, new ShuffleReport(shuffle, "", whyStock, Figures.NONE));
        if (shuffles.size() > SHUFFLES_KEPT) {
            shuffles.pollFirstEntry();
        }
    }

    synchronized boolean isStock(int shuffle) {
        ShuffleReport known = shuffles.get(shuffle);
        return known != null && known.whyStock() != null;
    }

    /**
     * Adds what a stage did for each shuffle, and returns those that it finished: the ones that it read, and one
     * that it wrote by Spark's code, of which nothing more will be heard.
     */
    synchronized List<ShuffleReport> addStage(String stageName, long taskNanos, Map<Integer, Counters> byShuffle) {
        List<ShuffleReport> finished = new ArrayList<>();
        boolean ours = false;
        for (Map.Entry<Integer, Counters> entry : byShuffle.entrySet()) {
            int id = entry.getKey();
            ShuffleReport before = shuffles.getOrDefault(id, new ShuffleReport(id, "", null, Figures.NONE));
            ShuffleReport now = new ShuffleReport(
                    id,
                    before.name().isEmpty() ? stageName : before.name(),
                    before.whyStock(),
                    before.figures().plus(entry.getValue(), taskNanos));
            shuffles.replace(id, now);
            if (now.whyStock() == null) {
                total = total.plus(entry.getValue(), ours ? 0 : taskNanos);
                ours = true;
            }
            if (now.whyStock() != null || entry.getValue().get(Counter.READERS) > 0) {
                finished.add(now);
            }
        }
        return finished;
    }

    /** The latest shuffles that have run, oldest first. */
    public synchronized List<ShuffleReport> shuffles() {
        return shuffles.values().stream()
                .filter(shuffle -> !shuffle.figures().equals(Figures.NONE))
                .toList();
    }

    /** All that Chagres ran, forgotten ones too. A stage's time counts once, however many shuffles it touched. */
    public synchronized Figures total() {
        return total;
    }

    /** What became of Spark SQL's operators. */
    public Operators operators() {
        return operators;
    }

    /** One sentence on the whole application. */
    public synchronized String headline() {
        return total.equals(Figures.NONE) ? "Chagres has not run a shuffle." : total.bound();
    }

    public synchronized String json() {
        Map<String, Object> whole = new LinkedHashMap<>();
        whole.put("bound", total.bound());
        whole.putAll(total.byName());
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("version", VERSION);
        json.put("total", whole);
        json.put("shuffles", shuffles().stream().map(ShuffleReport::json).toList());
        json.put("sql", operators.json());
        try {
            return new ObjectMapper().writerWithDefaultPrettyPrinter().writeValueAsString(json) + "\n";
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The total and the longest shuffles, for people. */
    public synchronized String summary() {
        List<String> lines = new ArrayList<>();
        lines.add("Chagres saw " + registered + (registered == 1 ? " shuffle" : " shuffles")
                + (registered > SHUFFLES_IN_SUMMARY ? "; these are the longest" : ""));
        List<ShuffleReport> ran = shuffles();
        ran.stream()
                .sorted(Comparator.comparingLong(shuffle -> -shuffle.figures().taskNanos()))
                .limit(SHUFFLES_IN_SUMMARY)
                .sorted(Comparator.comparingInt(ShuffleReport::id))
                .forEach(shuffle -> lines.addAll(shuffle.text()));
        if (ran.size() > 1 && !total.equals(Figures.NONE)) {
            lines.add("all that Chagres ran");
            ShuffleReport.text(total).forEach(line -> lines.add("  " + line));
            lines.add("  " + total.bound());
        }
        lines.addAll(operators.text());
        return String.join("\n", lines);
    }
}
