package io.chagres.memory.internal.monitor;

import io.chagres.memory.internal.Account;
import io.chagres.memory.internal.Census;
import io.chagres.memory.internal.FileDescriptors;
import io.chagres.memory.internal.Lifetime;
import io.chagres.memory.internal.Log;
import io.chagres.memory.internal.Owner;
import io.chagres.memory.internal.limits.LimitGuard;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The one thread of this module. It puts the snapshot on JMX, answers {@code chagres memory}, and looks for leaks and for
 * a limit that is near. It reports a failure and goes on.
 */
public final class Watcher {
    private static final String SETTING = "chagres.memory.watch";

    /** Starting JMX takes a tenth of a second of CPU, which a program's own start needs more. */
    private static final long FIRST_LOOK = TimeUnit.SECONDS.toNanos(1);

    private static final int MAX_SHOWN = 10;
    private static final long PERIOD = TimeUnit.SECONDS.toNanos(2);

    /** How often it reads the one byte that says whether {@code chagres memory} is waiting. */
    private static final long TICK = TimeUnit.MILLISECONDS.toNanos(250);

    /** Registers the JMX bean. It is null once that has been done, or if watching is off. */
    private static @Nullable Runnable registerBean;

    private final Account root;
    private @Nullable SnapshotFile file;
    private long nextLook = System.nanoTime() + FIRST_LOOK;
    private @Nullable Class<?> lastFailure;

    private Watcher(Account root) {
        this.root = root;
    }

    /** Called once, for the root budget. */
    public static synchronized void start(Account root, Runnable beanRegistration) {
        boolean watch = flag(SETTING, true);
        if (flag(Lifetime.TRACE_SETTING, false)) {
            try {
                Runtime.getRuntime().addShutdownHook(new Thread(() -> reportOpenScopes(root), "chagres-leaks"));
            } catch (IllegalStateException e) {
                // The JVM is already shutting down.
            }
        }
        if (watch) {
            registerBean = beanRegistration;
            Thread.ofPlatform()
                    .name("chagres-memory")
                    .daemon()
                    .inheritInheritableThreadLocals(false)
                    .start(new Watcher(root)::watch);
        }
    }

    private static boolean flag(String name, boolean byDefault) {
        String value = System.getProperty(name, Boolean.toString(byDefault));
        if (!value.equalsIgnoreCase("true") && !value.equalsIgnoreCase("false")) {
            throw new IllegalArgumentException(name + ": '" + value + "' is not true or false");
        }
        return Boolean.parseBoolean(value);
    }

    /** Registers the bean, unless that is done or turned off. Without file descriptors, it is left for the next call. */
    public static synchronized void publish() {
        Runnable pending = registerBean;
        if (pending != null && FileDescriptors.areAvailable()) {
            registerBean = null;
            pending.run();
        }
    }

    private void watch() {
        Log log = Log.MEMORY; // Loaded now, since a closed class loader could not load it later.
        openFile();
        while (!Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(TICK);
            try {
                if (!tick()) {
                    return;
                }
            } catch (IOException | RuntimeException | Error e) {
                // Nothing may escape: in Spark, an error from this thread would end the executor.
                if (!e.getClass().equals(lastFailure) && !Thread.currentThread().isInterrupted()) {
                    lastFailure = e.getClass();
                    log.log(Level.WARNING, "Chagres: the thread that watches memory met a failure, and goes on", e);
                }
            }
        }
        log.log(Level.INFO, "Chagres: the thread that watches memory was interrupted, and has stopped", null);
        closeFile();
    }

    /** Returns false if our class loader has been closed, which means that the application has gone. */
    private boolean tick() throws IOException {
        try {
            if (System.nanoTime() - nextLook >= 0) {
                look();
            }
            if (file != null) {
                file.answer(root);
            }
            return true;
        } catch (LinkageError e) {
            if (Watcher.class.getResource("Watcher.class") != null) {
                throw e;
            }
            closeFile();
            return false;
        }
    }

    private void look() {
        nextLook = System.nanoTime() + PERIOD;
        openFile();
        publish();
        long began = System.nanoTime();
        LimitGuard.check(root);
        reportLeaks(root);
        long now = System.nanoTime();
        nextLook = now + Math.clamp(100 * (now - began), PERIOD, 10 * PERIOD); // Millions of blocks take a while.
    }

    private void openFile() {
        try {
            if (file == null && Files.isDirectory(Path.of("/proc/self/fd")) && FileDescriptors.areAvailable()) {
                file = SnapshotFile.create();
            }
        } catch (IOException | RuntimeException | Error e) {
            // The next look tries again. Only the tool needs the file, and it names this cause.
            Log.MEMORY.log(Level.DEBUG, "Chagres: cannot create the file that 'chagres memory' reads", e);
        }
    }

    private void closeFile() {
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            Log.MEMORY.log(Level.DEBUG, "Chagres: cannot close the file that 'chagres memory' reads", e);
        }
    }

    private static void reportLeaks(Account root) {
        List<Owner> leaks = Census.of(root).ownersWhere(Lifetime::isNewlyLeaked);
        if (!leaks.isEmpty()) {
            Log.warn("scopes were never closed, and their memory is lost. Open them in try-with-resources."
                    + (Lifetime.TRACING ? "" : " To see where, run with -D" + Lifetime.TRACE_SETTING + "=true.")
                    + SnapshotText.withStacks(leaks.stream().limit(MAX_SHOWN).toList())
                    + (leaks.size() > MAX_SHOWN ? "\n  and " + (leaks.size() - MAX_SHOWN) + " smaller ones" : ""));
        }
    }

    /** Not through a logger, since logging shuts down in a hook of its own. */
    private static void reportOpenScopes(Account root) {
        List<Owner> open = Census.of(root).ownersWhere(Lifetime::needsClosing);
        if (!open.isEmpty()) {
            System.err.println("Chagres: scopes are still open at exit:" + SnapshotText.withStacks(open));
        }
    }
}
