package io.chagres.examples.cluster;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * A temporary folder and the processes that work in it. Closing it, or Ctrl-C, ends the processes and
 * deletes the folder. Any thread may call.
 */
public final class Workspace implements AutoCloseable {
    private static final long PATIENCE_NANOS = 10_000_000_000L;

    private final List<Path> temporaries = new ArrayList<>();
    private final List<Process> started = new ArrayList<>();
    private final Path folder;
    private boolean closed;

    /** Something that writes files. */
    public interface Step {
        void run() throws IOException;
    }

    private Workspace(Path folder) {
        this.folder = folder;
    }

    /** Opens one in {@code TMPDIR}, or in Java's temporary folder. */
    public static Workspace open() throws IOException {
        String parent = System.getenv().getOrDefault("TMPDIR", "");
        Workspace workspace = new Workspace(Path.of(parent.isEmpty() ? System.getProperty("java.io.tmpdir") : parent)
                .toAbsolutePath()
                .resolve("chagres-" + UUID.randomUUID()));
        Runtime.getRuntime().addShutdownHook(new Thread(workspace::close));
        Path folder = workspace.createFolder(workspace.folder);
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx------"));
        return workspace;
    }

    public Path folder() {
        return folder;
    }

    /** Creates a folder anywhere, which is deleted with the workspace unless it has been moved by then. */
    public synchronized Path createFolder(Path temporary) throws IOException {
        checkOpen();
        try {
            temporaries.add(Files.createDirectory(temporary));
        } catch (IOException e) {
            throw new IOException(
                    "cannot write in " + temporary.getParent() + ": "
                            + e.getClass().getSimpleName(),
                    e);
        }
        return temporary;
    }

    /** Runs a step that writes files, so that clean-up comes before it or after it and never during it. */
    public synchronized void guarded(Step step) throws IOException {
        checkOpen();
        step.run();
    }

    /** Whether the JVM has begun to exit, as after Ctrl-C. */
    public static boolean isShuttingDown() {
        try {
            Runtime.getRuntime().removeShutdownHook(new Thread(() -> {}));
            return false;
        } catch (IllegalStateException e) {
            return true;
        }
    }

    /** Starts a process. Its own children are ended too if their command lines name {@link #folder}. */
    public synchronized Process start(ProcessBuilder builder) throws IOException {
        checkOpen();
        started.add(builder.start());
        return started.getLast();
    }

    private void checkOpen() throws IOException {
        if (closed) {
            throw new IOException("interrupted");
        }
    }

    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        List<ProcessHandle> family = started.stream()
                .flatMap(process -> Stream.concat(Stream.of(process.toHandle()), process.descendants()))
                .toList();
        long deadline = System.nanoTime() + PATIENCE_NANOS;
        // Ctrl-C reaches a driver too, and once it has gone only their command lines lead to its executors.
        List<ProcessHandle> left = stillRunning(family);
        while (!left.isEmpty() && System.nanoTime() - deadline < 0) {
            left.forEach(ProcessHandle::destroyForcibly);
            LockSupport.parkNanos(20_000_000);
            left = stillRunning(family);
        }
        temporaries.forEach(Workspace::delete);
    }

    private List<ProcessHandle> stillRunning(List<ProcessHandle> family) {
        String mark = folder.toString();
        return ProcessHandle.allProcesses()
                // A process that has ended has no command line, even before it is reaped.
                .filter(process -> process.info()
                        .commandLine()
                        .filter(line ->
                                family.contains(process) || (line.contains(mark) && line.contains("org.apache.spark")))
                        .isPresent())
                .toList();
    }

    private static void delete(Path tree) {
        if (!Files.exists(tree)) {
            return;
        }
        try (Stream<Path> paths = Files.walk(tree)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                Files.deleteIfExists(path);
            }
        } catch (IOException e) {
            throw new UncheckedIOException("cannot delete " + tree, e);
        }
    }
}
