package io.chagres.benchmarks.verbs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.chagres.benchmarks.Median;
import io.chagres.benchmarks.Row;
import io.chagres.benchmarks.Suite;
import io.chagres.benchmarks.transport.Processes;
import io.chagres.verbs.Verbs;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** The cost of one call beside C's, and the tools beside perftest: on this host's device, or else in the lab. */
public final class VerbsSuite implements Suite {
    private static final List<String> CALLS =
            List.of("verbs call: post", "verbs call: poll, one found", "verbs call: poll, none found");
    private static final List<String> TESTS =
            List.of("write-bw", "read-bw", "send-bw", "write-lat", "read-lat", "send-lat", "atomic-lat");
    private static final double ALLOWED_NANOS = 30;

    @Override
    public void run(Run run) throws IOException, InterruptedException {
        Path folder = Files.createDirectories(
                run.checkout().resolve("benchmarks/target/verbs").toAbsolutePath());
        if (CALLS.stream().anyMatch(run::wants) && canCompile("verbs: the cost of a call")) {
            calls(run, folder);
        }
        StreamCases.run(run, folder);
        StackCases.run(run, folder);
        List<String> tests =
                TESTS.stream().filter(test -> run.wants(name(test))).toList();
        if (!tests.isEmpty()) {
            race(run, folder, tests);
        }
    }

    private static String name(String test) {
        return "verbs " + test + (test.endsWith("bw") ? " 64 KiB" : test.startsWith("atomic") ? " 8 B" : " 2 B");
    }

    /** Whether a stand-in provider can be built. If not, it says what is left out. */
    static boolean canCompile(String what) {
        boolean can = Processes.isInstalled("gcc") && Files.exists(Path.of("/usr/include/infiniband/verbs.h"));
        if (!can) {
            System.out.println(what + " is left out: it needs gcc and libibverbs-dev");
        }
        return can;
    }

    private static void calls(Run run, Path folder) throws IOException, InterruptedException {
        System.out.println("verbs: timing calls into a device that does nothing");
        String library = folder.resolve("libidle.so").toString();
        String program = folder.resolve("calls").toString();
        Programs.output(List.of("gcc", "-O2", "-shared", "-fPIC", "-o", library, source("provider.c", folder)));
        Programs.output(List.of("gcc", "-O2", "-o", program, source("calls.c", folder), library));
        String batches = run.quick() ? "100" : "20000";
        int turns = run.quick() ? 1 : 9;
        double[][] ours = new double[CALLS.size()][turns];
        double[][] theirs = new double[CALLS.size()][turns];
        for (int turn = 0; turn < turns; turn++) {
            store(Programs.output(List.of(program, batches)), theirs, turn);
            store(
                    Programs.output(Programs.java(
                            List.of("-Dchagres.verbs.library=" + library), CallCost.class, List.of(batches))),
                    ours,
                    turn);
        }
        for (int call = 0; call < CALLS.size(); call++) {
            double c = Median.of(theirs[call]);
            if (run.wants(CALLS.get(call))) {
                run.rows()
                        .accept(Row.ofTime(
                                CALLS.get(call), "C", "ns", Median.of(ours[call]), c, c / (c + ALLOWED_NANOS)));
            }
        }
    }

    private static void store(String output, double[][] times, int turn) {
        List<String> lines =
                output.lines().filter(line -> line.matches("[0-9.]+")).toList();
        for (int call = 0; call < times.length; call++) {
            times[call][turn] = Double.parseDouble(lines.get(call));
        }
    }

    private static String source(String name, Path folder) throws IOException {
        try (InputStream in = Objects.requireNonNull(VerbsSuite.class.getResourceAsStream(name))) {
            Files.copy(in, folder.resolve(name), StandardCopyOption.REPLACE_EXISTING);
        }
        return folder.resolve(name).toString();
    }

    private static void race(Run run, Path folder, List<String> tests) throws IOException, InterruptedException {
        if (!Processes.isInstalled("ib_write_bw")) {
            System.out.println("verbs: bandwidth and latency are left out: they need perftest (Debian: perftest)");
            return;
        }
        boolean emulated = Verbs.unavailableReason().isPresent();
        if (emulated && !Programs.hasLab(run, "verbs: the comparison with perftest")) {
            return;
        }
        System.out.println("verbs: taking turns with perftest "
                + (emulated ? "in the lab, where only ratios mean anything" : "on this host's device"));
        List<String> arguments =
                new ArrayList<>(run.quick() ? List.of("1", "1") : List.of("11", emulated ? "5" : "500"));
        arguments.addAll(tests);
        List<String> java = Programs.java(Programs.LAB_FLAGS, PerftestRace.class, arguments);
        Process race = new ProcessBuilder(
                        emulated
                                ? Stream.concat(Stream.of(Programs.lab(run, "run")), java.stream())
                                        .toList()
                                : java)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        try (BufferedReader lines = race.inputReader(UTF_8)) {
            lines.lines().forEach(line -> report(run, line, emulated ? "perftest, lab" : "perftest"));
            if (race.waitFor() != 0) {
                throw new IOException("verbs: the run beside perftest failed with exit code " + race.exitValue());
            }
        } finally {
            race.destroy();
        }
    }

    private static void report(Run run, String line, String peer) {
        if (!line.startsWith(PerftestRace.RESULT)) {
            System.out.println("  " + line);
            return;
        }
        String[] fields = line.split(" ", -1);
        double ours = Double.parseDouble(fields[2]);
        double theirs = Double.parseDouble(fields[3]);
        run.rows()
                .accept(
                        fields[1].endsWith("bw")
                                ? Row.ofRate(name(fields[1]), peer, "MiB/s", ours, theirs, 0.95)
                                : Row.ofTime(name(fields[1]), peer, "us", ours, theirs, 1 / 1.1));
    }
}
