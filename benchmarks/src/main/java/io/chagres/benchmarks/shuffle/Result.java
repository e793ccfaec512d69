package io.chagres.benchmarks.shuffle;

import io.chagres.benchmarks.Row;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The timed runs of one job, by side. */
record Result(Map<Side, List<Sample>> samples) {
    static final String TUNED = "tuned Spark";

    static Result of(List<Map<Side, Sample>> turns) {
        Map<Side, List<Sample>> samples = new EnumMap<>(Side.class);
        for (Map<Side, Sample> turn : turns) {
            turn.forEach((side, sample) ->
                    samples.computeIfAbsent(side, _ -> new ArrayList<>()).add(sample));
        }
        return new Result(samples);
    }

    private double[] sorted(Side side, Figure figure) {
        return samples.getOrDefault(side, List.of()).stream()
                .mapToDouble(sample -> sample.get(figure))
                .sorted()
                .toArray();
    }

    double median(Side side, Figure figure) {
        double[] values = sorted(side, figure);
        return values[values.length / 2];
    }

    /** The fastest of stock Spark's sides, the default included. */
    Side tuned() {
        return samples.keySet().stream()
                .filter(side -> side != Side.CHAGRES)
                .min(Comparator.comparingDouble(side -> median(side, Figure.WALL)))
                .orElseThrow();
    }

    Row against(String name, Side side, String peer, Figure figure, @Nullable Double target) {
        return Row.ofTime(name, peer, figure.unit, median(Side.CHAGRES, figure), median(side, figure), target);
    }

    /** Many jobs as one. */
    static Result sumOfMedians(List<Result> results) {
        Map<Side, Sample> sums = new EnumMap<>(Side.class);
        for (Side side : results.getFirst().samples.keySet()) {
            Map<Figure, Double> figures = new EnumMap<>(Figure.class);
            for (Figure figure : Figure.values()) {
                results.forEach(result -> figures.merge(figure, result.median(side, figure), figure::combine));
            }
            sums.put(side, new Sample("", figures));
        }
        return of(List.of(sums));
    }

    List<Row> spread(String name) {
        double[] ours = sorted(Side.CHAGRES, Figure.WALL);
        double[] theirs = sorted(tuned(), Figure.WALL);
        return List.of(
                Row.ofTime(name + ": fastest run", TUNED, "s", ours[0], theirs[0], null),
                Row.ofTime(name + ": slowest run", TUNED, "s", ours[ours.length - 1], theirs[theirs.length - 1], null));
    }

    /** All but the wall time. */
    List<Row> figures(String name) {
        List<Row> rows = new ArrayList<>();
        for (Figure figure : Figure.values()) {
            if (figure != Figure.WALL) {
                rows.add(against(name + ": " + figure.label, tuned(), TUNED, figure, null));
            }
        }
        rows.add(against(name + ": " + Figure.DISK.label, Side.DEFAULT, Side.DEFAULT.label, Figure.DISK, null));
        return rows;
    }
}
