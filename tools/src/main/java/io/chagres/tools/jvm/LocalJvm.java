package io.chagres.tools.jvm;

import io.chagres.memory.internal.monitor.SnapshotFile;
import io.chagres.memory.internal.monitor.SnapshotReport;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Another JVM on this host, seen through {@code /proc} alone: it gets no signal, and opens nothing. */
final class LocalJvm {
    private static final Duration PAUSE = Duration.ofMillis(20);

    /** A JVM that has only just begun to use Chagres may not have its file yet. */
    private static final Duration START_UP = Duration.ofSeconds(3);

    private final long pid;
    private final Duration timeout;
    private final long start = System.nanoTime();

    /** The timeout starts now. */
    LocalJvm(long pid, Duration timeout) {
        this.pid = pid;
        this.timeout = timeout;
    }

    /** A new snapshot from each class loader that has used Chagres. */
    List<SnapshotReport> snapshots() throws IOException, InterruptedException {
        try {
            requireJvm();
            List<Path> files = SnapshotFile.find(pid);
            while (files.isEmpty() && !hasPassed(START_UP) && !hasPassed(timeout)) {
                pause();
                files = SnapshotFile.find(pid);
            }
            List<SnapshotReport> reports = new ArrayList<>();
            for (Path file : files) {
                reports.add(ask(file));
            }
            return reports;
        } catch (AccessDeniedException e) {
            throw new IOException("process " + pid + " is another user's. Run this as that user.", e);
        }
    }

    private SnapshotReport ask(Path descriptor) throws IOException, InterruptedException {
        try (SnapshotFile file = SnapshotFile.open(descriptor)) {
            while (true) {
                SnapshotReport report = file.ask();
                if (report != null) {
                    return report;
                }
                if (hasPassed(timeout)) {
                    throw new IOException("process " + pid + " did not answer in " + timeout.toMillis() / 1000.0
                            + " s. Is it stopped, or is its temporary folder full?");
                }
                pause();
            }
        }
    }

    private boolean hasPassed(Duration length) {
        return System.nanoTime() - start >= length.toNanos();
    }

    private void pause() throws IOException, InterruptedException {
        Thread.sleep(PAUSE);
        requireProcess();
    }

    private void requireProcess() throws IOException {
        if (ProcessHandle.of(pid).isEmpty()) {
            throw new IOException("there is no process " + pid);
        }
    }

    private void requireJvm() throws IOException {
        requireProcess();
        if (!Files.isDirectory(Path.of("/proc/self"))) {
            throw new IOException("only on Linux can this look at another process; use JConsole");
        }
        try (Stream<String> maps = Files.lines(Path.of("/proc/" + pid + "/maps"), StandardCharsets.ISO_8859_1)) {
            if (maps.noneMatch(line -> line.contains("/libjvm.so"))) {
                throw new IOException("process " + pid + " is not a JVM");
            }
        }
    }
}
