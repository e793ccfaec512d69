package io.chagres.benchmarks.shuffle;

import io.chagres.benchmarks.Suite;
import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.SparkLine;
import io.chagres.examples.cluster.Workspace;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** The sides of one setup, taking turns at jobs. A side's cluster starts when it is first needed. */
final class Race implements AutoCloseable {
    private static final double WARM_UP_SECONDS = 3;
    private static final Duration LONGEST_LIFE = Duration.ofHours(2);

    private final Suite.Run run;
    private final ShuffleOptions options;
    private final Layout layout;
    private final Setup setup;
    private final Map<Side, SparkLine> lines = new EnumMap<>(Side.class);
    private final Map<Side, Cluster> clusters = new EnumMap<>(Side.class);

    Race(Suite.Run run, ShuffleOptions options, Setup setup) throws IOException, InterruptedException {
        this.run = run;
        this.options = options;
        this.layout = setup.layout();
        this.setup = setup;
        for (Side side : setup.sides()) {
            lines.put(side, setup.line(run.checkout(), side));
        }
    }

    Setup setup() {
        return setup;
    }

    /**
     * Warms the sides up at the size of {@code trial}, and then times them.
     *
     * @param name names the recordings
     */
    Result time(String name, Job job, long trial, long size, int usualTurns) throws IOException, InterruptedException {
        int turnCount = options.turns(run.quick() ? 1 : usualTurns);
        if (!run.quick()) {
            turn(job, trial, "");
        }
        if (job != Job.TPCH && !run.quick()) {
            for (Side side : setup.sides()) { // The JIT needs time, so a fast side needs more runs.
                for (double spent = 0; spent < WARM_UP_SECONDS; ) {
                    spent += cluster(side).run(job, trial, "").get(Figure.WALL);
                }
            }
        }
        List<Map<Side, Sample>> turns = new ArrayList<>();
        for (int i = 0; i < turnCount; i++) {
            turns.add(turn(job, size, ""));
        }
        if (run.profile()) { // One more turn, since recording costs time.
            Path folder = Files.createDirectories(run.checkout().resolve("benchmarks/target/profiles"));
            turn(job, size, folder.toAbsolutePath().resolve(name.replaceAll("\\W+", "-")) + "-");
        }
        return Result.of(turns);
    }

    private Map<Side, Sample> turn(Job job, long size, String profile) throws IOException, InterruptedException {
        Map<Side, Sample> samples = new EnumMap<>(Side.class);
        StringBuilder progress = new StringBuilder(String.format(Locale.ROOT, "  %,12d:", size));
        for (Side side : setup.sides()) {
            String word = side.name().toLowerCase(Locale.ROOT);
            Sample sample = cluster(side).run(job, size, profile.isEmpty() ? "" : profile + word);
            samples.put(side, sample);
            progress.append(String.format(
                    Locale.ROOT, "  %s %.2f s (CPU %.1f s)", word, sample.get(Figure.WALL), sample.get(Figure.CPU)));
        }
        System.out.println(progress);
        return Result.agreeing(job.name(), samples);
    }

    Cluster cluster(Side side) throws IOException, InterruptedException {
        Cluster cluster = clusters.get(side);
        if (cluster == null) {
            cluster = new Cluster(this, side);
            clusters.put(side, cluster);
        }
        return cluster;
    }

    /** Runs a side's {@link BenchDriver} to its end. */
    Map<String, String> submit(Workspace workspace, Side side, List<String> arguments)
            throws IOException, InterruptedException {
        Path target = run.checkout().resolve("benchmarks/target").toAbsolutePath();
        List<Path> jars = Stream.of(Files.readString(target.resolve("runtime.classpath"))
                        .strip()
                        .split(File.pathSeparator))
                .map(Path::of)
                .filter(jar -> jar.getFileName().toString().matches("chagres-examples.*|tpch-.*"))
                .toList();
        return new LocalCluster(workspace, run.checkout())
                .on(Objects.requireNonNull(lines.get(side)))
                .executorMib(layout.executorMib())
                .jars(jars)
                .conf(layout.conf())
                .conf(options.conf())
                .conf(side.conf(setup))
                .conf(Map.of(Tpch.FOLDER, target.toString(), Tpch.SCALE, run.quick() ? "0.01" : options.scale()))
                .conf(Map.of(
                        "spark.local.dir", workspace.folder().resolve("disk").toString()))
                .launching(builder -> builder.command().addAll(0, layout.prefix()))
                .submit(LONGEST_LIFE, target.resolve("chagres-benchmarks.jar"), BenchDriver.class.getName(), arguments);
    }

    @Override
    public void close() throws IOException {
        for (Cluster cluster : clusters.values()) {
            cluster.close();
        }
    }
}
