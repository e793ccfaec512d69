package io.chagres.benchmarks.shuffle;

import io.chagres.benchmarks.Row;
import io.chagres.benchmarks.Suite;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The TPC-H queries that a run wants. With all 22 it also gives their sum, and the worst. */
final class TpchRace {
    static final String NAME = "TPC-H";

    private static final int TURNS = 3;

    private TpchRace() {}

    static void run(
            Suite.Run run, ShuffleOptions options, Setup setup, double target, @Nullable Double firstQueryTarget)
            throws IOException, InterruptedException {
        int[] wanted = IntStream.rangeClosed(1, Tpch.QUERIES)
                .filter(query -> run.wants(NAME) || run.wants(NAME + " query " + query))
                .toArray();
        if (wanted.length == 0) {
            return;
        }
        // Making the tables would leave its marks on the JIT and the heap of whichever side went first.
        try (Race maker = new Race(run, options, setup)) {
            maker.cluster(Side.STOCK).run(Job.TPCH, 6, "");
        }
        List<Result> results = new ArrayList<>();
        List<Row> queries = new ArrayList<>();
        try (Race race = new Race(run, options, setup)) {
            for (int query : wanted) {
                String label = options.label(NAME + " query " + query + setup.suffix());
                System.out.println(label);
                results.add(race.time(label, Job.TPCH, query, query, TURNS));
                queries.addAll(results.getLast().rows(label, query == 1 ? firstQueryTarget : null));
            }
        }
        if (wanted.length == Tpch.QUERIES) {
            String name = options.label(NAME + setup.suffix());
            Result all = Result.sumOfMedians(results);
            all.rows(name, target).forEach(run.rows());
            all.figures(name).forEach(run.rows());
            Row worst = queries.stream()
                    .filter(row -> row.peer().equals(Result.STOCK))
                    .min(Comparator.comparingDouble(Row::speedup))
                    .orElseThrow();
            run.rows()
                    .accept(Row.ofTime(
                            "worst: " + worst.name(), Result.STOCK, "s", worst.ours(), worst.theirs(), 0.95));
        }
        queries.forEach(run.rows());
    }
}
