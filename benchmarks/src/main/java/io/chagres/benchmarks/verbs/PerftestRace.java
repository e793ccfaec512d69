package io.chagres.benchmarks.verbs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.chagres.benchmarks.Median;
import io.chagres.benchmarks.transport.Processes;
import io.chagres.tools.Chagres;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.PortSelector;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/**
 * Runs our tools and perftest by turns on this host's device, with the same options. It takes the turns, a
 * factor for the number of messages, and the tests. Our two sides are threads of this JVM, so that what was
 * compiled during the warm-up stays compiled.
 */
final class PerftestRace {
    static final String RESULT = "result ";

    private static final String LOOPBACK = "127.0.0.1";

    private PerftestRace() {}

    public static void main(String[] arguments) throws Exception {
        int turns = Integer.parseInt(arguments[0]);
        int scale = Integer.parseInt(arguments[1]);
        LocalPort port = PortSelector.any().choose();
        List<String> device = List.of(
                "-d",
                port.device(),
                "-i",
                "" + port.port().number(),
                "-x",
                "" + port.gid().index(),
                "-F",
                "-u",
                "18");
        for (String test : List.of(arguments).subList(2, arguments.length)) {
            List<String> options = join(device, List.of("-n", "" + scale * (test.endsWith("bw") ? 100 : 500)));
            double[] ours = new double[turns];
            double[] theirs = new double[turns];
            ours(test, options, turns == 1 ? "0" : "15");
            for (int turn = 0; turn < turns; turn++) {
                String output = theirs(test, options);
                // Under emulation perftest sometimes fails to calibrate its clock, and prints no figure.
                for (int tries = 0; tries < 5 && output.contains("Correlation coefficient"); tries++) {
                    output = theirs(test, options);
                }
                theirs[turn] = figure(test, output);
                ours[turn] = figure(test, ours(test, options, "0"));
            }
            System.out.println(test + ": ours " + Arrays.toString(ours) + ", perftest " + Arrays.toString(theirs));
            System.out.println(RESULT + test + " " + Median.of(ours) + " " + Median.of(theirs));
        }
    }

    /** The average bandwidth or the typical latency, which both tools print in the same column. */
    private static double figure(String test, String output) throws IOException {
        String row = output.lines()
                .filter(line -> line.matches("\\s*\\d+\\s+\\d+\\s[\\s\\d.]+"))
                .findFirst()
                .orElseThrow(() -> new IOException("no result in:\n" + output));
        return Double.parseDouble(row.strip().split("\\s+", -1)[test.endsWith("bw") ? 3 : 4]);
    }

    private static String ours(String test, List<String> options, String warmUp)
            throws IOException, InterruptedException, ExecutionException {
        int port = Processes.freePort();
        List<String> line = join(List.of(test, "-p", "" + port, "--warm-up", warmUp), options);
        FutureTask<String> server = new FutureTask<>(() -> chagres(join(line, List.of("--bind", LOOPBACK))));
        Thread.ofPlatform().daemon().start(server);
        String output = awaitListener(port, server::isDone) ? chagres(join(line, List.of(LOOPBACK))) : "";
        server.get();
        return output;
    }

    private static String chagres(List<String> line) throws IOException {
        StringWriter text = new StringWriter();
        PrintWriter out = new PrintWriter(text);
        if (Chagres.run(out, out, line.toArray(String[]::new)) != 0) {
            throw new IOException(text.toString());
        }
        return text.toString();
    }

    private static String theirs(String test, List<String> options) throws IOException, InterruptedException {
        int port = Processes.freePort();
        List<String> line = join(List.of("ib_" + test.replace('-', '_'), "-p", "" + port), options);
        Process server = new ProcessBuilder(line).redirectErrorStream(true).start();
        try {
            if (!awaitListener(port, () -> !server.isAlive())) {
                throw new IOException(new String(server.getInputStream().readAllBytes(), UTF_8));
            }
            return Programs.output(join(line, List.of(LOOPBACK)));
        } finally {
            server.destroyForcibly().waitFor();
        }
    }

    /** Asks the kernel, since a server would take a trial connection for its client. */
    private static boolean awaitListener(int port, BooleanSupplier ended) throws IOException, InterruptedException {
        while (!ended.getAsBoolean()) {
            for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
                if (Files.exists(table)
                        && Files.readAllLines(table).stream()
                                .anyMatch(row -> row.matches(".*:%04X 0+:0000 0A .*".formatted(port)))) {
                    return true;
                }
            }
            Thread.sleep(50);
        }
        return false;
    }

    private static List<String> join(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
