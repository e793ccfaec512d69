package io.chagres.tools;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A command line that runs on a thread of this JVM. */
public final class Invocation {
    static final Duration PATIENCE = Duration.ofMinutes(5);

    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();
    private final FutureTask<Integer> task;

    public Invocation(String line) {
        String[] arguments = line.isEmpty() ? new String[0] : line.strip().split(" +", -1);
        task = new FutureTask<>(() -> Chagres.run(new PrintWriter(out, true), new PrintWriter(err, true), arguments));
        Thread.ofPlatform().daemon().start(task);
    }

    /** Runs a server and its client over loopback, and gives the client's output. Both must succeed. */
    public static String both(String command, String serverOptions, String clientOptions) {
        return both("127.0.0.1", command, serverOptions, clientOptions);
    }

    public static String both(String address, String command, String serverOptions, String clientOptions) {
        Invocation server = new Invocation(command + " --timeout 100 -p 0 --bind " + address + " " + serverOptions);
        String output = new Invocation(
                        command + " --timeout 100 " + address + " -p " + server.port() + " " + clientOptions)
                .ends(0);
        server.ends(0);
        return output;
    }

    /** The rows of numbers in a report. */
    public static List<List<Double>> rows(String output) {
        return output.lines()
                .filter(line -> line.matches("[ 0-9.]+"))
                .map(line -> Pattern.compile(" +")
                        .splitAsStream(line.strip())
                        .map(Double::valueOf)
                        .toList())
                .toList();
    }

    static void until(String what, BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            assertThat(Duration.ofNanos(System.nanoTime() - start))
                    .as("the wait for " + what)
                    .isLessThan(PATIENCE);
            LockSupport.parkNanos(10_000_000);
        }
    }

    public int port() {
        Pattern listening = Pattern.compile("Listening on port (\\d+)\n");
        until("a server", () -> task.isDone() || listening.matcher(errors()).find());
        Matcher found = listening.matcher(errors());
        assertThat(found.find()).as(errors()).isTrue();
        return Integer.parseInt(found.group(1));
    }

    /** Checks the exit code, and gives the standard output. */
    public String ends(int exitCode) {
        assertThat(exitCode()).as("the exit code after:%n%s%s", out, err).isEqualTo(exitCode);
        return output();
    }

    int exitCode() {
        try {
            return task.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        } catch (InterruptedException | ExecutionException | TimeoutException e) {
            throw new AssertionError(output() + errors(), e);
        }
    }

    /** Checks the exit code, and gives the errors. */
    public String fails(int exitCode) {
        ends(exitCode);
        return errors();
    }

    String output() {
        return out.toString();
    }

    String errors() {
        return err.toString();
    }
}
