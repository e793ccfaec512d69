package io.chagres.benchmarks.shuffle;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.chagres.benchmarks.Suite;
import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.Workspace;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;

/** One side's driver and executors, which stay up and idle while the other sides take their turns. */
final class Cluster implements AutoCloseable {
    private static final Duration LONGEST_LIFE = Duration.ofHours(2);

    private final Workspace workspace = Workspace.open();
    private final FutureTask<Map<String, String>> driver;
    private final SocketChannel channel;
    private final BufferedReader replies;

    Cluster(Suite.Run run, Layout layout, Side side) throws IOException, InterruptedException {
        Path socket = workspace.folder().resolve("socket");
        ServerSocketChannel listener =
                ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket));
        driver = new FutureTask<>(() -> {
            try (listener) { // Ends the wait for a driver that cannot start.
                return submit(workspace, run, layout, side, List.of(socket.toString()));
            }
        });
        Thread.ofPlatform().daemon().start(driver);
        try {
            channel = listener.accept();
        } catch (IOException e) {
            throw failure();
        }
        replies = new BufferedReader(Channels.newReader(channel, UTF_8));
    }

    /** Runs a {@link BenchDriver} to its end. */
    static Map<String, String> submit(
            Workspace workspace, Suite.Run run, Layout layout, Side side, List<String> arguments)
            throws IOException, InterruptedException {
        Path target = run.checkout().resolve("benchmarks/target").toAbsolutePath();
        List<Path> jars = Stream.of(Files.readString(target.resolve("runtime.classpath"))
                        .strip()
                        .split(File.pathSeparator))
                .map(Path::of)
                .filter(jar -> jar.getFileName().toString().matches("chagres-examples.*|tpch-.*"))
                .toList();
        return new LocalCluster(workspace, run.checkout())
                .executorMib(layout.executorMib())
                .jars(jars)
                .conf(layout.conf())
                .conf(side.conf())
                .conf(Map.of(Tpch.FOLDER, target.toString(), Tpch.SCALE, run.quick() ? "0.01" : "1"))
                .launching(builder -> builder.command().addAll(0, layout.prefix()))
                .submit(LONGEST_LIFE, target.resolve("chagres-benchmarks.jar"), BenchDriver.class.getName(), arguments);
    }

    /** Runs a job. Unless {@code profile} is empty, it starts the names of the executors' recordings. */
    Sample run(Job job, long size, String profile) throws IOException, InterruptedException {
        channel.write(UTF_8.encode(job.name() + " " + size + " " + profile + "\n"));
        String reply = replies.readLine();
        if (reply == null) {
            throw failure();
        }
        return Sample.parse(reply);
    }

    private IOException failure() throws InterruptedException {
        try {
            driver.get();
            return new IOException("Spark's driver ended early");
        } catch (ExecutionException e) {
            return new IOException(e.getMessage(), e);
        } finally {
            workspace.close();
        }
    }

    @Override
    public void close() throws IOException {
        try (workspace) {
            channel.close();
        }
    }
}
