package io.chagres.benchmarks.shuffle;

import static io.chagres.benchmarks.shuffle.Layout.GIGABIT;
import static io.chagres.benchmarks.shuffle.Layout.ONE_EXECUTOR;
import static io.chagres.benchmarks.shuffle.Layout.SAME_HOST;
import static io.chagres.benchmarks.shuffle.Layout.TCP;

import io.chagres.benchmarks.Row;
import io.chagres.benchmarks.Suite;
import io.chagres.examples.cluster.Workspace;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Unchanged Spark jobs through Chagres, default Spark and tuned Spark. docs/performance.md has the method. */
public final class ShuffleSuite implements Suite {
    private static final long GB = 10_000_000;
    private static final long LARGEST_TRIAL = GB / 4;
    private static final double PER_BYTE_AT_10_GB = 1.3;
    private static final int TURNS = 3;

    /** For a case whose runs spread by more than its distance from the target. */
    private static final int MORE_TURNS = 7;

    private record Case(
            String name,
            Layout layout,
            Job job,
            long records,
            @Nullable Double target,
            int turns) {
        Case(String name, Layout layout, Job job, long records, @Nullable Double target) {
            this(name, layout, job, records, target, TURNS);
        }
    }

    private static final List<Case> CASES = List.of(
            new Case("TeraSort 1 GB", SAME_HOST, Job.TERASORT, GB, 3.5),
            new Case("partitionBy 1 GB", SAME_HOST, Job.UNSORTED, GB, null),
            new Case("sortByKey Long", SAME_HOST, Job.SORT_LONGS, 10_000_000, 2.5),
            new Case("sortByKey String", SAME_HOST, Job.SORT_STRINGS, 5_000_000, 2.5),
            new Case("SQL sort 1 GB", SAME_HOST, Job.SQL_SORT, GB, 1.5, MORE_TURNS),
            new Case("SQL join 1 GB", SAME_HOST, Job.SQL_JOIN, GB, 1.3, MORE_TURNS),
            new Case("1000 x 1000", SAME_HOST, Job.SMALL_BLOCKS, GB / 2, 2.5, MORE_TURNS),
            new Case("reduceByKey", SAME_HOST, Job.REDUCE_BY_KEY, 10_000_000, 1.2),
            new Case("groupByKey", SAME_HOST, Job.GROUP_BY_KEY, 10_000_000, 1.2),
            new Case("PageRank", SAME_HOST, Job.PAGE_RANK, 2_000_000, 1.2),
            new Case("TeraSort 10 GB", SAME_HOST, Job.SPILLING_TERASORT, 10 * GB, 2.5),
            new Case("tcp TeraSort 1 GB", TCP, Job.TERASORT, GB, 3.0),
            new Case("tcp SQL sort 1 GB", TCP, Job.SQL_SORT, GB, 1.3, MORE_TURNS),
            new Case("tcp 1000 x 1000", TCP, Job.SMALL_BLOCKS, GB / 2, 3.0),
            new Case("1 Gbit TeraSort 1 GB", GIGABIT, Job.TERASORT, GB, 1.0),
            new Case("1 Gbit SQL sort 1 GB", GIGABIT, Job.SQL_SORT, GB, 1.0),
            new Case("1 x 2 cores TeraSort 1 GB", ONE_EXECUTOR, Job.TERASORT, GB, null));

    private double secondsFor1Gb = Double.NaN;

    @Override
    public void run(Run run) throws Exception {
        for (Layout layout : Layout.values()) {
            try (Race race = new Race(run, layout)) {
                for (Case job : CASES) {
                    if (job.layout == layout && run.wants(job.name)) {
                        time(run, race, job);
                    }
                }
            }
        }
        if (run.wants("TPC-H")) {
            // Making the tables would leave its marks on the JIT and the heap of whichever side went first.
            try (Cluster maker = new Cluster(run, SAME_HOST, Side.DEFAULT)) {
                maker.run(Job.TPCH, 6, "");
            }
            try (Race race = new Race(run, SAME_HOST)) {
                tpch(run, race);
            }
        }
        if (run.wants("tiny job")) {
            tinyJob(run);
        }
    }

    private void time(Run run, Race race, Case job) throws IOException, InterruptedException {
        System.out.println(job.name);
        long records = run.quick() ? job.records / 200 : job.records;
        Result result = race.time(job.name, job.job, Math.min(records / 4, LARGEST_TRIAL), records, job.turns);
        System.out.println("  tuned Spark is " + result.tuned().label);
        run.rows().accept(result.against(job.name, result.tuned(), Result.TUNED, Figure.WALL, job.target));
        run.rows().accept(result.against(job.name, Side.DEFAULT, Side.DEFAULT.label, Figure.WALL, null));
        result.spread(job.name).forEach(run.rows());
        result.figures(job.name).forEach(run.rows());
        double seconds = result.median(Side.CHAGRES, Figure.WALL);
        if (job.equals(CASES.getFirst())) {
            secondsFor1Gb = seconds;
        } else if (job.job == Job.SPILLING_TERASORT && !Double.isNaN(secondsFor1Gb)) {
            run.rows()
                    .accept(Row.ofTime(
                            job.name + ": for each GB",
                            "ours at 1 GB",
                            "s",
                            seconds / 10,
                            secondsFor1Gb,
                            1 / PER_BYTE_AT_10_GB));
        }
    }

    /** Tuned Spark has one setting for all queries together, and the better one for each single query. */
    private static void tpch(Run run, Race race) throws IOException, InterruptedException {
        System.out.println("TPC-H");
        List<Result> results = new ArrayList<>();
        List<Row> queries = new ArrayList<>();
        for (int query = 1; query <= Tpch.QUERIES; query++) {
            String name = "TPC-H query " + query;
            Result result = race.time(name, Job.TPCH, query, query, TURNS);
            results.add(result);
            queries.add(result.against(name, result.tuned(), Result.TUNED, Figure.WALL, null));
        }
        Result all = Result.sumOfMedians(results);
        run.rows().accept(all.against("TPC-H", all.tuned(), Result.TUNED, Figure.WALL, 1.1));
        run.rows().accept(all.against("TPC-H", Side.DEFAULT, Side.DEFAULT.label, Figure.WALL, null));
        all.figures("TPC-H").forEach(run.rows());
        Row worst =
                queries.stream().min(Comparator.comparingDouble(Row::speedup)).orElseThrow();
        run.rows().accept(Row.ofTime("worst: " + worst.name(), Result.TUNED, "s", worst.ours(), worst.theirs(), 0.95));
        queries.forEach(run.rows());
    }

    /** From the submission to the driver's exit. The first turn warms the file cache. */
    private static void tinyJob(Run run) throws IOException, InterruptedException {
        System.out.println("tiny job");
        List<Map<Side, Sample>> turns = new ArrayList<>();
        for (int i = 0; i < (run.quick() ? 2 : 6); i++) {
            Map<Side, Sample> turn = new EnumMap<>(Side.class);
            for (Side side : List.of(Side.CHAGRES, Side.UNCOMPRESSED)) {
                try (Workspace workspace = Workspace.open()) {
                    long began = System.nanoTime();
                    String digest = Cluster.submit(workspace, run, SAME_HOST, side, List.of())
                            .get("digest");
                    double seconds = (System.nanoTime() - began) / 1e9;
                    turn.put(side, new Sample(Objects.requireNonNull(digest), Map.of(Figure.WALL, seconds)));
                }
            }
            turns.add(Sample.agreeing("the tiny job", turn));
        }
        Result result = Result.of(turns.subList(1, turns.size()));
        run.rows().accept(result.against("tiny job with start-up", result.tuned(), Result.TUNED, Figure.WALL, 0.95));
        result.spread("tiny job with start-up").forEach(run.rows());
    }
}
