package io.chagres.benchmarks.shuffle;

import static io.chagres.benchmarks.shuffle.Layout.ENCRYPTED;
import static io.chagres.benchmarks.shuffle.Layout.GIGABIT;
import static io.chagres.benchmarks.shuffle.Layout.ONE_EXECUTOR;
import static io.chagres.benchmarks.shuffle.Layout.REMOTE;
import static io.chagres.benchmarks.shuffle.Layout.SAME_HOST;
import static io.chagres.benchmarks.shuffle.Layout.TCP;

import io.chagres.benchmarks.Row;
import io.chagres.benchmarks.Suite;
import io.chagres.examples.cluster.Workspace;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Unchanged Spark jobs through Chagres and stock Spark, on the same settings. benchmarks/results/spark.md has the method. */
public final class ShuffleSuite implements Suite {
    private static final long GB = 10_000_000;
    private static final long LARGEST_TRIAL = GB / 4;
    private static final double PER_BYTE_AT_10_GB = 1.3;
    private static final int TURNS = 3;

    /** For a case whose runs spread by more than its distance from the target. */
    private static final int MORE_TURNS = 7;

    private static final String TINY = "tiny job with start-up";

    private record Case(
            String name,
            Setup setup,
            Job job,
            long records,
            @Nullable Double target,
            int turns) {
        Case(String name, Layout layout, Job job, long records, @Nullable Double target, int turns) {
            this(name, Setup.newest(layout), job, records, target, turns);
        }

        Case(String name, Layout layout, Job job, long records, @Nullable Double target) {
            this(name, layout, job, records, target, TURNS);
        }

        /** One that is named for its Spark and JDK. */
        Case(String name, Setup setup, Job job, long records, double target) {
            this(name + setup.suffix(), setup, job, records, target, TURNS);
        }
    }

    private static final Setup USUAL = new Setup("4.1", 17, SAME_HOST);
    private static final Case TERASORT = new Case("TeraSort 1 GB", Setup.newest(SAME_HOST), Job.TERASORT, GB, 4.5);

    private static final List<Case> CASES = List.of(
            new Case("TeraSort 1 GB", new Setup("3.5", 17, SAME_HOST), Job.TERASORT, GB, 3.5),
            new Case("TeraSort 1 GB", USUAL, Job.TERASORT, GB, 3.5),
            new Case("sortByKey bean", USUAL, Job.SORT_BEANS, 5_000_000, 2),
            new Case("reduceByKey String", USUAL, Job.REDUCE_STRINGS, 10_000_000, 1.8),
            new Case("fetcher TeraSort 1 GB", new Setup("4.1", 17, REMOTE), Job.TERASORT, GB, 3),
            new Case("encrypted TeraSort 1 GB", new Setup("4.1", 17, ENCRYPTED), Job.TERASORT, GB, 3),
            TERASORT,
            new Case("partitionBy 1 GB", SAME_HOST, Job.UNSORTED, GB, null),
            new Case("sortByKey Long", SAME_HOST, Job.SORT_LONGS, 10_000_000, 2.5),
            new Case("sortByKey String", SAME_HOST, Job.SORT_STRINGS, 5_000_000, 2.5),
            new Case("SQL sort 1 GB", SAME_HOST, Job.SQL_SORT, GB, 1.5, MORE_TURNS),
            new Case("SQL join 1 GB", SAME_HOST, Job.SQL_JOIN, GB, 1.3, MORE_TURNS),
            new Case("1000 x 1000", SAME_HOST, Job.SMALL_BLOCKS, GB / 2, 2.5, MORE_TURNS),
            new Case("reduceByKey", SAME_HOST, Job.REDUCE_BY_KEY, 10_000_000, 1.2),
            new Case("groupByKey", SAME_HOST, Job.GROUP_BY_KEY, 10_000_000, 1.2),
            new Case("PageRank", SAME_HOST, Job.PAGE_RANK, 2_000_000, 1.2),
            new Case("TeraSort 10 GB", SAME_HOST, Job.SPILLING_TERASORT, 10 * GB, 2.5, 1),
            new Case("tcp TeraSort 1 GB", TCP, Job.TERASORT, GB, 3.0),
            new Case("tcp SQL sort 1 GB", TCP, Job.SQL_SORT, GB, 1.3, MORE_TURNS),
            new Case("tcp 1000 x 1000", TCP, Job.SMALL_BLOCKS, GB / 2, 3.0),
            new Case("1 Gbit TeraSort 1 GB", GIGABIT, Job.TERASORT, GB, 1.0),
            new Case("1 Gbit SQL sort 1 GB", GIGABIT, Job.SQL_SORT, GB, 1.0),
            new Case("1 x 2 cores TeraSort 1 GB", ONE_EXECUTOR, Job.TERASORT, GB, null));

    private final ShuffleOptions options;
    private double secondsFor1Gb = Double.NaN;

    public ShuffleSuite(ShuffleOptions options) {
        this.options = options;
    }

    @Override
    public void run(Run run) throws Exception {
        List<Case> cases = CASES.stream().filter(job -> run.wants(job.name)).toList();
        if (options.listInstead(run, CASES.stream().map(Case::name), TpchRace.NAME, TINY)) {
            return;
        }
        for (Setup setup : cases.stream().map(Case::setup).distinct().toList()) {
            try (Race race = new Race(run, options, setup)) {
                for (Case job : cases) {
                    if (job.setup.equals(setup)) {
                        time(run, race, job);
                    }
                }
            }
        }
        TpchRace.run(run, options, Setup.newest(SAME_HOST), 1.1, null);
        if (run.wants(TINY)) {
            try (Race race = new Race(run, options, Setup.newest(SAME_HOST))) {
                tinyJob(run, race);
            }
        }
    }

    private void time(Run run, Race race, Case job) throws IOException, InterruptedException {
        String name = options.label(job.name);
        System.out.println(name);
        long records = run.quick() ? job.records / 200 : job.records;
        Result result = race.time(name, job.job, Math.min(records / 4, LARGEST_TRIAL), records, job.turns);
        run.rows().accept(result.row(name, Figure.WALL, job.target));
        result.figures(name).forEach(run.rows());
        result.spread(name).forEach(run.rows());
        double seconds = result.median(Side.CHAGRES, Figure.WALL);
        if (job.equals(TERASORT)) {
            secondsFor1Gb = seconds;
        } else if (job.job == Job.SPILLING_TERASORT && !Double.isNaN(secondsFor1Gb)) {
            run.rows()
                    .accept(Row.ofTime(
                            name + ": for each GB",
                            "ours at 1 GB",
                            "s",
                            seconds / 10,
                            secondsFor1Gb,
                            1 / PER_BYTE_AT_10_GB));
        }
    }

    /** From the submission to the driver's exit. The first turn warms the file cache. */
    private void tinyJob(Run run, Race race) throws IOException, InterruptedException {
        String name = options.label(TINY);
        System.out.println(name);
        List<Map<Side, Sample>> turns = new ArrayList<>();
        for (int i = 0; i <= options.turns(run.quick() ? 1 : 5); i++) {
            Map<Side, Sample> turn = new EnumMap<>(Side.class);
            for (Side side : race.setup().sides()) {
                try (Workspace workspace = Workspace.open()) {
                    long began = System.nanoTime();
                    String digest = race.submit(workspace, side, List.of()).get("digest");
                    double seconds = (System.nanoTime() - began) / 1e9;
                    turn.put(side, new Sample(Objects.requireNonNull(digest), Map.of(Figure.WALL, seconds)));
                }
            }
            turns.add(Result.agreeing("the tiny job", turn));
        }
        Result result = Result.of(turns.subList(1, turns.size()));
        run.rows().accept(result.row(name, Figure.WALL, 0.95));
        result.spread(name).forEach(run.rows());
    }
}
