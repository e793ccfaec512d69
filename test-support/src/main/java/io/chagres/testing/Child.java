package io.chagres.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A process started by a test, with its output merged. Closing kills it and its descendants. */
public final class Child implements AutoCloseable {
    /** The launcher of the tests' own JDK. */
    public static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();

    private final Process process;
    private final Path log;

    /** How a process ended. */
    public record Result(int exitCode, String output) {
        /** The output, after checking that the exit code is 0. */
        public String ok() {
            if (exitCode != 0) {
                throw new AssertionError("exit code " + exitCode + ":\n" + output);
            }
            return output;
        }
    }

    private Child(Process process, Path log) {
        this.process = process;
        this.log = log;
    }

    /** The command that runs a class on the tests' own JDK and class path. */
    public static List<String> java(List<String> jvmFlags, Class<?> main, String... arguments) {
        List<String> command = new ArrayList<>();
        command.add(JAVA);
        command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-cp", System.getProperty("java.class.path")));
        command.addAll(jvmFlags);
        command.add(main.getName());
        command.addAll(List.of(arguments));
        return command;
    }

    public static Result run(Duration timeout, List<String> command) {
        return run(timeout, new ProcessBuilder(command));
    }

    public static Result run(Duration timeout, ProcessBuilder builder) {
        try (Child child = start(builder)) {
            return child.await(timeout);
        }
    }

    public static Child start(List<String> command) {
        return start(new ProcessBuilder(command));
    }

    public static Child start(ProcessBuilder builder) {
        try {
            Path log = Files.createTempFile("chagres-child", ".log");
            try {
                builder.redirectErrorStream(true).redirectOutput(log.toFile());
                return new Child(builder.start(), log);
            } catch (IOException e) {
                Files.delete(log);
                throw e;
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Process process() {
        return process;
    }

    /** Everything printed so far. */
    public String output() {
        try {
            return new String(Files.readAllBytes(log), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits for a whole line that contains {@code text}, and returns what follows the text on it. */
    public String awaitLine(String text, Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (true) {
            boolean ended = waitFor(Duration.ofMillis(20));
            String output = output();
            int start = output.indexOf(text);
            int end = start < 0 ? -1 : output.indexOf('\n', start);
            if (end >= 0) {
                return output.substring(start + text.length(), end);
            }
            if (ended || System.nanoTime() - deadline > 0) {
                throw new AssertionError("the child never printed '" + text + "':\n" + output);
            }
        }
    }

    public Result await(Duration timeout) {
        if (!waitFor(timeout)) {
            throw new AssertionError("the child still runs after " + timeout + ":\n" + output());
        }
        return new Result(process.exitValue(), output());
    }

    private boolean waitFor(Duration timeout) {
        try {
            return process.waitFor(timeout);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AssertionError("interrupted while waiting for a child", e);
        }
    }

    @Override
    public void close() {
        List<ProcessHandle> descendants = process.descendants().toList();
        process.destroyForcibly();
        descendants.forEach(ProcessHandle::destroyForcibly);
        try {
            Files.deleteIfExists(log);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
