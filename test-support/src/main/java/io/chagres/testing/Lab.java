package io.chagres.testing;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The emulated guest with a Soft-RoCE device. The {@code run} methods are for the host, and each boots
 * one guest; {@link #address} and {@link #counters} are for code inside it.
 */
public final class Lab {
    /** The name of the guest's RDMA device. */
    public static final String DEVICE = "rxe0";

    /** The JUnit tag of tests that run only inside the guest. */
    public static final String TAG = "rdma";

    /** Under emulation C2, a concurrent collector and JMX cost more than they give back. */
    public static final List<String> JVM_FLAGS = List.of(
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData",
            "-Dchagres.memory.watch=false",
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:-BytecodeVerificationRemote",
            "-XX:ErrorFile=/tmp/hs_err_%p.log");

    private Lab() {}

    /** Skips or fails the calling test, as {@link Project#require} does, unless the lab can run. */
    public static void require() {
        Child.Result check = Child.run(Duration.ofMinutes(1), List.of(script("run"), "--check"));
        Project.require(check.exitCode() == 0, check.output().strip());
    }

    /** Runs a command in a new guest, with the current folder writable. */
    public static Child.Result run(Duration timeout, List<String> command) {
        return run(timeout, new ProcessBuilder(command));
    }

    /** Runs the builder's command in a new guest, with its folder writable and its {@code LAB_} settings. */
    public static Child.Result run(Duration timeout, ProcessBuilder command) {
        return run("run", timeout, command);
    }

    /** Runs a command in each of two guests that are joined by a wire. {@code $LAB_HOST} tells them apart. */
    public static Child.Result runInPair(Duration timeout, List<String> command) {
        return run("pair", timeout, new ProcessBuilder(command));
    }

    private static Child.Result run(String script, Duration timeout, ProcessBuilder command) {
        require();
        List<String> line = new ArrayList<>(List.of(script(script), "--"));
        line.addAll(command.command());
        ProcessBuilder builder = new ProcessBuilder(line).directory(command.directory());
        Map<String, String> environment = builder.environment();
        environment.putAll(command.environment());
        environment.put("JAVA_HOME", System.getProperty("java.home"));
        environment.put("LAB_TIMEOUT", Long.toString(Math.max(1, timeout.toSeconds())));
        environment.merge("LAB_RO", System.getProperty("java.class.path"), (a, b) -> a + File.pathSeparator + b);
        // The script keeps the time itself; the margin is for a first run, which fetches the kernel.
        return Child.run(timeout.plusMinutes(10), builder);
    }

    /** The command that runs a class with {@link #JVM_FLAGS}. It serves for children inside the guest too. */
    public static List<String> java(List<String> jvmFlags, Class<?> main, String... arguments) {
        List<String> flags = new ArrayList<>(JVM_FLAGS);
        flags.add("-Dchagres.test.root=" + Project.root());
        flags.addAll(jvmFlags);
        return Child.java(flags, main, arguments);
    }

    /** Runs a main class of the tests' class path in a new guest. */
    public static Child.Result runMain(Duration timeout, Class<?> main, String... arguments) {
        return run(timeout, java(List.of(), main, arguments));
    }

    /**
     * Runs, in one guest, every test tagged {@value #TAG} in the module of {@code anchor}. Fails unless
     * some ran and all passed. The system property {@code chagres.lab.only} narrows the run to tests
     * whose {@code Class.method} contains a match of that regular expression.
     */
    public static void runTaggedTests(Duration timeout, Class<?> anchor, String... jvmFlags) {
        List<String> flags =
                new ArrayList<>(List.of("-ea", "-Dchagres.lab.full=" + Boolean.getBoolean("chagres.lab.full")));
        flags.addAll(List.of(jvmFlags));
        String only = System.getProperty("chagres.lab.only", "");
        String output = run(timeout, java(flags, LabTestRunner.class, classFolder(anchor), only))
                .ok();
        System.out.print(output);
        if (!output.contains(LabTestRunner.ALL_PASSED)) {
            throw new AssertionError("the guest's JVM ended before its tests did:\n" + output);
        }
    }

    /** Inside the guest: the address of {@link #DEVICE}. */
    public static InetAddress address() {
        String address = System.getenv("LAB_ADDR");
        if (address == null) {
            throw new IllegalStateException("this must run inside the lab: tag the test \"" + TAG + "\"");
        }
        return InetAddress.ofLiteral(address);
    }

    /** Inside the guest: the driver's own counters, such as {@code sent_pkts} and {@code rdma_sends}. */
    public static Map<String, Long> counters() {
        Map<String, Long> counters = new TreeMap<>();
        Path folder = Path.of("/sys/class/infiniband", DEVICE, "ports/1/hw_counters");
        try (Stream<Path> files = Files.list(folder)) {
            // The kernel otherwise serves readings that are up to 10 ms old.
            if (Files.isWritable(folder.resolve("lifespan"))) {
                Files.writeString(folder.resolve("lifespan"), "0");
            }
            for (Path file : files.toList()) {
                counters.put(
                        file.getFileName().toString(),
                        Long.parseLong(Files.readString(file).strip()));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        counters.remove("lifespan");
        return counters;
    }

    private static String script(String name) {
        return Project.root().resolve("native-build/lab/" + name).toString();
    }

    private static String classFolder(Class<?> type) {
        try {
            return Path.of(type.getProtectionDomain()
                            .getCodeSource()
                            .getLocation()
                            .toURI())
                    .toString();
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException(e);
        }
    }
}
