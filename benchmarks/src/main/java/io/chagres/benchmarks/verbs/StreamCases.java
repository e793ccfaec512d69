package io.chagres.benchmarks.verbs;

import io.chagres.benchmarks.Row;
import io.chagres.benchmarks.Suite;
import io.chagres.benchmarks.transport.Processes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The whole transport over verbs: what it costs a core, and whether it keeps a long wire full. */
final class StreamCases {
    private static final String IDLE = "verbs transport: 1 MiB on a stand-in, for one core";
    private static final String DELAYED = "verbs transport: 4 MiB between two guests, 2 ms of delay";
    private static final double LINE_RATE = 100;

    private StreamCases() {}

    static void run(Suite.Run run, Path folder) throws IOException, InterruptedException {
        if (run.wants(IDLE) && VerbsSuite.canCompile(IDLE)) {
            idle(run, folder);
        }
        if (run.wants(DELAYED)) {
            delayed(run);
        }
    }

    private static void idle(Suite.Run run, Path folder) throws IOException, InterruptedException {
        String library = folder.resolve("libfabric-stand-in.so").toString();
        Path source = run.checkout().resolve("test-support/src/main/resources/io/chagres/testing/fabric.c");
        Programs.output(List.of("gcc", "-O2", "-shared", "-fPIC", "-o", library, source.toString()));
        List<String> command = new ArrayList<>(List.of("env", "FABRIC_IDLE=1"));
        command.addAll(Programs.java(
                List.of("-Dchagres.verbs.library=" + library),
                IdleStream.class,
                List.of(run.quick() ? "5000" : "50000")));
        double ours = Processes.figures(Programs.output(command)).getOrDefault("ours", Double.NaN);
        run.rows().accept(Row.ofRate(IDLE, "line rate", "Gbit/s", ours, LINE_RATE, 1.0));
    }

    private static void delayed(Suite.Run run) throws IOException, InterruptedException {
        if (!Programs.hasLab(run, DELAYED)) {
            return;
        }
        System.out.println("verbs: taking turns with ib_send_bw between two guests");
        List<String> command = new ArrayList<>(List.of("env", "LAB_SMP=1", Programs.lab(run, "pair")));

        command.addAll(Programs.java(Programs.STREAM_FLAGS, DelayedStream.class, List.of(run.quick() ? "1" : "3")));
        // Each line begins with its guest's number.
        Map<String, Double> figures =
                Processes.figures(Processes.together(List.of(command)).replaceAll("(?m)^.*(figure )", "$1"));
        double ours = figures.getOrDefault("ours", Double.NaN);
        double theirs = figures.getOrDefault("theirs", Double.NaN);
        run.rows().accept(Row.ofRate(DELAYED, "ib_send_bw, lab", "MiB/s", ours, theirs, 0.9));
    }
}
