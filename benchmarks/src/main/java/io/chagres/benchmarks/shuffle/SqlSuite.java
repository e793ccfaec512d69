package io.chagres.benchmarks.shuffle;

import io.chagres.benchmarks.Row;
import io.chagres.benchmarks.Suite;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** SQL jobs with our shuffle and operators, on stock Spark, and with Comet. benchmarks/results/spark.md has the method. */
public final class SqlSuite implements Suite {
    private static final long GB = 8_000_000;
    private static final int TURNS = 3;

    private record Case(String name, Job job, double target, double uncompressedTarget) {}

    private static final List<Case> CASES = List.of(
            new Case("repartition and sort", Job.REPARTITION_AND_SORT, 1.7, 1.9),
            new Case("merge join", Job.MERGE_JOIN, 1.7, 1.9),
            new Case("orderBy on strings", Job.ORDER_BY_TEXT, 1.7, 1.9),
            new Case("window", Job.WINDOW, 2, 2.3),
            new Case("groupBy, millions of groups", Job.GROUP_BY, 1.8, 2),
            new Case("dropDuplicates", Job.DROP_DUPLICATES, 2.5, 3));
    private static final String SPILLING = "sort of 10 GB that spills";

    private final ShuffleOptions options;

    public SqlSuite(ShuffleOptions options) {
        this.options = options;
    }

    @Override
    public void run(Run run) throws Exception {
        List<Case> cases = CASES.stream().filter(job -> run.wants(job.name)).toList();
        if (options.listInstead(run, CASES.stream().map(Case::name), TpchRace.NAME, SPILLING)) {
            return;
        }
        Setup setup = options.sqlSetup();
        long events = run.quick() ? GB / 200 : GB;
        if (!cases.isEmpty()) {
            // Making the tables would leave its marks on the JIT and the heap of whichever side went first.
            try (Race maker = new Race(run, options, setup)) {
                maker.cluster(Side.STOCK).run(Job.SHOP, events / 4, "");
                maker.cluster(Side.STOCK).run(Job.SHOP, events, "");
            }
            try (Race race = new Race(run, options, setup)) {
                for (Case job : cases) {
                    double target = options.isUncompressed() ? job.uncompressedTarget : job.target;
                    time(run, race, job.name, job.job, events, target);
                }
            }
        }
        TpchRace.run(run, options, setup, 1.5, 2.5);
        if (run.wants(SPILLING)) {
            try (Race race = new Race(run, options, setup.withoutComet())) {
                time(run, race, SPILLING, Job.SPILLING_SQL_SORT, 10 * events, 1.5);
            }
        }
    }

    private void time(Run run, Race race, String caseName, Job job, long events, @Nullable Double target)
            throws IOException, InterruptedException {
        String name = options.label(caseName + race.setup().suffix());
        System.out.println(name);
        boolean spills = job == Job.SPILLING_SQL_SORT;
        Result result = race.time(name, job, events / (spills ? 40 : 4), events, spills ? 1 : TURNS);
        List<Row> walls = result.rows(name, target);
        walls.forEach(run.rows());
        result.figures(name).forEach(run.rows());
        result.spread(name).forEach(run.rows());
    }
}
