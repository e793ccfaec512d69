package io.chagres.testing;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * A made-up libibverbs, for what the lab cannot show cheaply: many peers, several cards, faulty fabrics, and pinned
 * memory as mlx5 counts it. {@code fabric.c} describes it. A JVM loads one libibverbs, so it is used in a child.
 */
public final class StandIn {
    private static final String COUNTS = "FABRIC_COUNTS";

    private final Path library;
    private final Path counts;

    /** What the provider has counted, in this process. */
    public record Counts(long registrations, long pinnedBytes, long mostReceivesPosted) {}

    /** Compiles the provider into a folder. */
    public StandIn(Path folder) throws IOException {
        library = folder.resolve("libfabric-stand-in.so");
        counts = folder.resolve("counts");
        Path source = folder.resolve("fabric.c");
        try (InputStream in = Objects.requireNonNull(StandIn.class.getResourceAsStream("fabric.c"))) {
            Files.write(source, in.readAllBytes());
        }
        Child.run(
                        Duration.ofMinutes(1),
                        List.of("gcc", "-O2", "-shared", "-fPIC", "-o", library.toString(), source.toString()))
                .ok();
    }

    /** Whether the provider can be compiled here. */
    public static boolean isAvailable() {
        return Files.isExecutable(Path.of("/usr/bin/gcc")) && Files.exists(Path.of("/usr/include/infiniband/verbs.h"));
    }

    /** Skips or fails the calling test, as {@link Project#require} does, unless the provider can be compiled. */
    public static void require() {
        Project.require(isAvailable(), "gcc and libibverbs-dev");
    }

    /** The command that runs a class on the provider, with a word for each device, such as {@code "dead good"}. */
    public ProcessBuilder java(String devices, List<String> jvmFlags, Class<?> main, String... arguments)
            throws IOException {
        Files.write(counts, new byte[3 * Long.BYTES]);
        List<String> flags = new ArrayList<>(jvmFlags);
        flags.add("-Dchagres.verbs.library=" + library);
        ProcessBuilder command = new ProcessBuilder(Child.java(flags, main, arguments));
        command.environment().put("FABRIC_DEVICES", devices);
        command.environment().put(COUNTS, counts.toString());
        return command;
    }

    /** Runs a class to its end, in a JVM that starts quickly, and returns its output. It must succeed. */
    public String run(String devices, Class<?> main, String... arguments) throws IOException {
        List<String> flags = List.of("-ea", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
        return Child.run(Duration.ofMinutes(5), java(devices, flags, main, arguments))
                .ok();
    }

    /** In the child: the counts so far. */
    public static Counts counts() {
        try {
            Path file = Path.of(Objects.requireNonNull(System.getenv(COUNTS), "this must run on the stand-in"));
            ByteBuffer numbers = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.nativeOrder());
            return new Counts(numbers.getLong(), numbers.getLong(), numbers.getLong());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
