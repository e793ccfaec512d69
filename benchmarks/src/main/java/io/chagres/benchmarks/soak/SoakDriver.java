package io.chagres.benchmarks.soak;

import io.chagres.benchmarks.Median;
import io.chagres.examples.cluster.Driver;
import io.chagres.examples.compare.Workloads;
import io.chagres.examples.terasort.Gensort;
import io.chagres.examples.terasort.TeraSort;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/** Repeats rounds of tensors, connections and shuffles with faults, for as long as its argument says. */
public final class SoakDriver {
    private static final int RECORDS = 100_000;
    private static final int PARTS = 4;

    private final JavaSparkContext spark;
    private final SparkSession session = SparkSession.builder().getOrCreate();

    /** One for each round, with the larger of the executors' figures. */
    private final List<Map<Vital, Double>> samples = new ArrayList<>();

    private SoakDriver(JavaSparkContext spark) {
        this.spark = spark;
    }

    public static void main(String[] arguments) throws IOException {
        Driver.run(() -> {
            try (JavaSparkContext spark =
                    Driver.start(TeraSort.configure(Driver.withChagres().setAppName("soak")))) {
                return new SoakDriver(spark).soak(Duration.parse(arguments[0]));
            }
        });
    }

    private Map<String, String> soak(Duration length) {
        String expected = shuffles();
        Set<String> executors = Driver.onEachExecutor(spark, () -> "").keySet();
        long began = System.nanoTime();
        long shown = -1;
        long faults = 0;
        while (System.nanoTime() - began < length.toNanos() || samples.size() < 4) {
            int round = samples.size();
            Driver.onEachExecutor(spark, () -> Ordeals.begin(round));
            if (!shuffles().equals(expected)) {
                throw new IllegalStateException("round " + round + " gave another result");
            }
            Map<String, Long> struck = Driver.onEachExecutor(spark, Ordeals::end);
            if (!struck.keySet().equals(executors)) {
                throw new IllegalStateException("an executor died in round " + round);
            }
            faults = struck.values().stream().mapToLong(Long::longValue).sum();
            System.gc(); // Spark deletes a shuffle's files once the driver has collected it.
            samples.add(sample());
            long minute = Duration.ofNanos(System.nanoTime() - began).toMinutes();
            if (minute > shown) {
                shown = minute;
                System.out.println("minute " + minute + ":" + describe(samples.getLast()));
            }
        }
        System.out.println(samples.size() + " rounds gave the right results, with " + faults + " allocations refused");
        Map<String, String> report = new HashMap<>();
        for (Vital vital : Vital.values()) {
            report.put("early " + vital, median(vital, 1));
            report.put("late " + vital, median(vital, 3));
        }
        return report;
    }

    /** In the last, each reducer dies once with most of its blocks unread, and then stops reading early. */
    private String shuffles() {
        long firsts = TeraSort.sort(Gensort.generate(spark, RECORDS, PARTS))
                .mapPartitions(records -> {
                    byte first = records.next()._2()[0];
                    if (TaskContext.get().attemptNumber() == 0) {
                        throw new IllegalStateException("an injected fault");
                    }
                    return List.of(first).iterator();
                })
                .count();
        return Workloads.teraSort(session, RECORDS, PARTS) + Workloads.sqlSort(session, RECORDS, PARTS) + firsts;
    }

    private Map<Vital, Double> sample() {
        Map<Vital, Double> sample = new EnumMap<>(Vital.class);
        for (Map<Vital, Double> one :
                Driver.onEachExecutor(spark, Vital::measure).values()) {
            one.forEach((vital, value) -> sample.merge(vital, value, Math::max));
        }
        return sample;
    }

    private static String describe(Map<Vital, Double> sample) {
        StringBuilder text = new StringBuilder();
        sample.forEach((vital, value) ->
                text.append(String.format(Locale.ROOT, "  %s %.1f", vital.name().toLowerCase(Locale.ROOT), value)));
        return text.toString();
    }

    private String median(Vital vital, int quarter) {
        return Double.toString(
                Median.of(samples.subList(quarter * samples.size() / 4, (quarter + 1) * samples.size() / 4).stream()
                        .map(sample -> Objects.requireNonNull(sample.get(vital)))
                        .toList()));
    }
}
