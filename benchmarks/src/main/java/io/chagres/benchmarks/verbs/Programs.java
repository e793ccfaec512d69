package io.chagres.benchmarks.verbs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.chagres.benchmarks.Suite;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Starts the programs that are compared. */
final class Programs {
    /** With one tier the JVM patches far less running code, which QEMU can misread: see docs/lab.md. */
    static final List<String> LAB_FLAGS = List.of("-XX:+UseSerialGC", "-XX:-TieredCompilation");

    /** A stream makes too few calls for the optimizing compiler, so the quick one takes all, and early. */
    static final List<String> STREAM_FLAGS =
            List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:CompileThresholdScaling=0.1");

    private Programs() {}

    static String lab(Suite.Run run, String script) {
        return run.checkout()
                .resolve("native-build/lab")
                .resolve(script)
                .toAbsolutePath()
                .toString();
    }

    /** Whether the lab can run. If not, it says what is left out. */
    static boolean hasLab(Suite.Run run, String what) throws InterruptedException {
        try {
            output(List.of(lab(run, "run"), "--check"));
            return true;
        } catch (IOException e) {
            System.out.println(what + " is left out: " + e.getMessage());
            return false;
        }
    }

    /** Leaves the other suites' peers off the class path, because the lab opens files slowly. */
    static List<String> java(List<String> flags, Class<?> main, List<String> arguments) {
        String classPath = paths(System.getProperty("java.class.path"))
                .filter(entry -> new File(entry).isDirectory()
                        || new File(entry).getName().matches("(chagres|picocli|jackson-core).*"))
                .collect(Collectors.joining(File.pathSeparator));
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-XX:-UsePerfData", "-cp", classPath));
        command.addAll(flags);
        command.add(main.getName());
        command.addAll(arguments);
        return command;
    }

    private static Stream<String> paths(String list) {
        return Pattern.compile(File.pathSeparator).splitAsStream(list);
    }

    /** For a program that prints less than a pipe holds. */
    static String output(List<String> command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        try {
            if (!process.waitFor(2, TimeUnit.MINUTES)) {
                throw new IOException(command.getFirst() + " did not end in 2 minutes");
            }
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (process.exitValue() != 0) {
                throw new IOException(command.getFirst() + " failed:\n" + output);
            }
            return output;
        } finally {
            process.destroyForcibly();
        }
    }
}
