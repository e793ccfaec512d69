package io.chagres.benchmarks.shuffle;

import io.chagres.benchmarks.Row;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The timed runs of one job, by side. */
record Result(Map<Side, List<Sample>> samples) {
    static final String STOCK = "stock Spark";

    /** Chagres is to use at most 1.1 times stock Spark's disk. */
    private static final double DISK_TARGET = 1 / 1.1;

    /** Returns the turn, unless its sides got different results. */
    static Map<Side, Sample> agreeing(String job, Map<Side, Sample> turn) {
        if (turn.values().stream().map(Sample::digest).distinct().count() > 1) {
            throw new IllegalStateException("the sides disagree on the result of " + job + ": " + turn);
        }
        return turn;
    }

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

    Row row(String name, Figure figure, @Nullable Double target) {
        return Row.ofTime(name, STOCK, figure.unit, median(Side.CHAGRES, figure), median(Side.STOCK, figure), target);
    }

    /** The wall time against each peer. The target is for stock Spark. */
    List<Row> rows(String name, @Nullable Double target) {
        Row stock = row(name, Figure.WALL, target);
        return samples.containsKey(Side.COMET)
                ? List.of(stock, Row.ofTime(name, "Comet", "s", stock.ours(), median(Side.COMET, Figure.WALL), null))
                : List.of(stock);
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
        double[] theirs = sorted(Side.STOCK, Figure.WALL);
        return List.of(
                Row.ofTime(name + ": fastest run", STOCK, "s", ours[0], theirs[0], null),
                Row.ofTime(name + ": slowest run", STOCK, "s", ours[ours.length - 1], theirs[theirs.length - 1], null));
    }

    /** All but the wall time. */
    List<Row> figures(String name) {
        List<Row> rows = new ArrayList<>();
        for (Figure figure : Figure.values()) {
            if (figure != Figure.WALL) {
                boolean disk = figure == Figure.DISK || figure == Figure.PEAK_DISK;
                rows.add(row(name + ": " + figure.label, figure, disk ? DISK_TARGET : null));
            }
        }
        return rows;
    }
}
