package io.chagres.benchmarks.shuffle;

import io.chagres.benchmarks.Suite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The sides of one layout, taking turns at jobs. A side's cluster starts when it is first needed. */
final class Race implements AutoCloseable {
    private static final double WARM_UP_SECONDS = 5;

    private final Suite.Run run;
    private final Layout layout;
    private final Map<Side, Cluster> clusters = new EnumMap<>(Side.class);

    Race(Suite.Run run, Layout layout) {
        this.run = run;
        this.layout = layout;
    }

    /**
     * Warms every side up at the size of {@code trial}, and then times ours, default Spark and the better tuning.
     *
     * @param name names the recordings
     */
    Result time(String name, Job job, long trial, long size, int turnCount) throws IOException, InterruptedException {
        List<Side> sides = new ArrayList<>(List.of(Side.CHAGRES, Side.DEFAULT, Side.UNCOMPRESSED));
        if (job.usesKryo()) {
            sides.add(Side.UNTRACKED);
        }
        Map<Side, Sample> warm = turn(sides, job, trial, "");
        if (job != Job.TPCH && !run.quick()) {
            warm = turn(sides, job, trial, "");
            for (Side side : sides) { // The JIT needs time, so a fast side needs more runs.
                for (double spent = seconds(warm, side); spent < WARM_UP_SECONDS; ) {
                    spent += cluster(side).run(job, trial, "").get(Figure.WALL);
                }
            }
        }
        if (job.usesKryo()) {
            sides.remove(
                    seconds(warm, Side.UNCOMPRESSED) > seconds(warm, Side.UNTRACKED)
                            ? Side.UNCOMPRESSED
                            : Side.UNTRACKED);
        }
        List<Map<Side, Sample>> turns = new ArrayList<>();
        for (int i = 0; i < (run.quick() ? 1 : turnCount); i++) {
            turns.add(turn(sides, job, size, ""));
        }
        if (run.profile()) { // One more turn, since recording costs time.
            Path folder = Files.createDirectories(run.checkout().resolve("benchmarks/target/profiles"));
            turn(sides, job, size, folder.toAbsolutePath().resolve(name.replaceAll("\\W+", "-")) + "-");
        }
        return Result.of(turns);
    }

    private static double seconds(Map<Side, Sample> turn, Side side) {
        return Result.of(List.of(turn)).median(side, Figure.WALL);
    }

    private Map<Side, Sample> turn(List<Side> sides, Job job, long size, String profile)
            throws IOException, InterruptedException {
        Map<Side, Sample> samples = new EnumMap<>(Side.class);
        StringBuilder progress = new StringBuilder(String.format(Locale.ROOT, "  %,12d:", size));
        for (Side side : sides) {
            String word = side.name().toLowerCase(Locale.ROOT);
            Sample sample = cluster(side).run(job, size, profile.isEmpty() ? "" : profile + word);
            samples.put(side, sample);
            progress.append(String.format(Locale.ROOT, "  %s %.2f s", word, sample.get(Figure.WALL)));
        }
        System.out.println(progress);
        return Sample.agreeing(job.name(), samples);
    }

    private Cluster cluster(Side side) throws IOException, InterruptedException {
        Cluster cluster = clusters.get(side);
        if (cluster == null) {
            cluster = new Cluster(run, layout, side);
            clusters.put(side, cluster);
        }
        return cluster;
    }

    @Override
    public void close() throws IOException {
        for (Cluster cluster : clusters.values()) {
            cluster.close();
        }
    }
}
