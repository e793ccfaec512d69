package io.chagres.tests.support;

import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.SparkLine;
import io.chagres.testing.Child;
import io.chagres.tests.shuffle.LineDriver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Spark's history server on loopback, with the shuffle's jar on its class path and its store on disk. */
public final class HistoryServer implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final int port;
    private final Child server;

    public HistoryServer(LocalCluster cluster, SparkLine line, Path logs) throws IOException {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        List<String> command = new ArrayList<>(line.java());
        command.addAll(Clusters.BRIEF_JVM);
        command.addAll(List.of("-cp", "spark/conf:spark/jars/*:spark/chagres-shuffle.jar", "-Djava.io.tmpdir=."));
        command.addAll(List.of("-Dspark.history.fs.logDirectory=" + logs, "-Dspark.history.ui.port=" + port));
        command.addAll(List.of("-Dspark.history.store.path=store", "org.apache.spark.deploy.history.HistoryServer"));
        server = Child.start(cluster.inSparkHome(command));
    }

    /** Waits until the server has an application's Chagres tab, and returns its address. */
    public String tab(String application) throws InterruptedException {
        String page = "http://127.0.0.1:" + port + "/history/" + application + "/chagres/";
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (true) {
            try {
                LineDriver.get(page);
                return page;
            } catch (IOException e) {
                if (!server.process().isAlive() || System.nanoTime() - deadline > 0) {
                    throw new AssertionError("the history server has no " + page + ":\n" + server.output(), e);
                }
                Thread.sleep(300);
            }
        }
    }

    @Override
    public void close() {
        server.close();
    }
}
