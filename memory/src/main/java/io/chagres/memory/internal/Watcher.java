package io.chagres.memory.internal;

import io.chagres.memory.MemorySnapshot.Owner;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The one thread of this module. It puts the snapshot on JMX, and looks for leaks and for a limit that is near. */
public final class Watcher {
    private static final String SETTING = "chagres.memory.watch";

    /** Starting JMX takes a tenth of a second of CPU, which a program's own start needs more. */
    private static final long FIRST_LOOK = TimeUnit.SECONDS.toNanos(1);

    private static final int MOST_SHOWN = 10;
    private static final long PERIOD = TimeUnit.SECONDS.toNanos(2);

    private static @Nullable Account unpublished;

    private Watcher() {}

    /** Called once, for the root. */
    static synchronized void start(Account root) {
        boolean watch = flag(SETTING, true);
        if (flag(Lifetime.TRACE_SETTING, false)) {
            try {
                Runtime.getRuntime().addShutdownHook(new Thread(() -> reportOpenScopes(root), "chagres-leaks"));
            } catch (IllegalStateException e) {
                // The JVM is already shutting down.
            }
        }
        if (watch) {
            unpublished = root;
            Thread.ofPlatform()
                    .name("chagres-memory")
                    .daemon()
                    .inheritInheritableThreadLocals(false)
                    .start(() -> watch(root));
        }
    }

    private static boolean flag(String name, boolean byDefault) {
        String value = System.getProperty(name, Boolean.toString(byDefault));
        if (!value.equalsIgnoreCase("true") && !value.equalsIgnoreCase("false")) {
            throw new IllegalArgumentException(name + ": '" + value + "' is not true or false");
        }
        return Boolean.parseBoolean(value);
    }

    /** Registers the bean, unless that is done or turned off. */
    public static synchronized void publish() {
        Account root = unpublished;
        if (root != null) {
            unpublished = null;
            SnapshotBean.register(root);
        }
    }

    private static void watch(Account root) {
        LockSupport.parkNanos(FIRST_LOOK);
        while (!Thread.currentThread().isInterrupted()) {
            long took = 0;
            try {
                publish();
                long began = System.nanoTime();
                Pressure.check(root);
                reportLeaks(root);
                took = System.nanoTime() - began;
            } catch (OutOfMemoryError e) {
                // The program has its own error to handle. In Spark, one from this thread would end the executor.
            } catch (LinkageError e) {
                return; // Its class loader was closed, so the application has gone.
            }
            LockSupport.parkNanos(Math.clamp(100 * took, PERIOD, 10 * PERIOD)); // Millions of blocks take a while.
        }
    }

    private static void reportLeaks(Account root) {
        List<Owner> leaks = Census.of(root).those(Lifetime::isNewlyLeaked);
        if (!leaks.isEmpty()) {
            warn("scopes were never closed, and their memory is lost. Open them in try-with-resources."
                    + (Lifetime.TRACING ? "" : " To see where, run with -D" + Lifetime.TRACE_SETTING + "=true.")
                    + SnapshotText.withStacks(leaks.stream().limit(MOST_SHOWN).toList())
                    + (leaks.size() > MOST_SHOWN ? "\n  and " + (leaks.size() - MOST_SHOWN) + " smaller ones" : ""));
        }
    }

    /** Not through a logger, since logging shuts down in a hook of its own. */
    private static void reportOpenScopes(Account root) {
        List<Owner> open = Census.of(root).those(Lifetime::needsClosing);
        if (!open.isEmpty()) {
            System.err.println("Chagres: scopes are still open at exit:" + SnapshotText.withStacks(open));
        }
    }

    static void warn(String message) {
        System.getLogger("io.chagres.memory").log(System.Logger.Level.WARNING, "Chagres: " + message);
    }
}
