package io.chagres.memory.internal;

import java.lang.System.Logger.Level;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import org.jspecify.annotations.Nullable;

/**
 * A logger that never throws, so that reporting a failure cannot end a background thread. A warning or an error that the
 * platform's logger cannot take goes to standard error. Any thread may call.
 */
public final class Log {
    public static final Log MEMORY = new Log("io.chagres.memory");
    public static final Log TRANSPORT = new Log("io.chagres.transport");
    public static final Log COLLECTIVES = new Log("io.chagres.collectives");

    private final String name;
    private volatile System.@Nullable Logger logger;

    private Log(String name) {
        this.name = name;
    }

    /** Starts the logger now. Starting it opens files, and the first message may well be that no more can be opened. */
    public void prepare() {
        try {
            System.Logger ready = logger();
            boolean _ = ready != null && ready.isLoggable(Level.WARNING);
        } catch (RuntimeException | Error e) {
            // A line that cannot be logged goes to standard error.
        }
    }

    /** Logs a warning about memory. */
    public static void warn(String message) {
        MEMORY.log(Level.WARNING, "Chagres: " + message, null);
    }

    public void log(Level level, String message, @Nullable Throwable thrown) {
        try {
            System.Logger ready = logger();
            if (ready != null) {
                ready.log(level, message, thrown);
                return;
            }
        } catch (RuntimeException | Error e) {
            // The line below says what the logger could not.
        }
        try {
            if (level.getSeverity() >= Level.WARNING.getSeverity()) {
                System.err.println(level + " " + name + ": " + message + (thrown == null ? "" : ": " + thrown));
            }
        } catch (RuntimeException | Error e) {
            // The heap is full, and there is no other way to say anything.
        }
    }

    /** Null while no file can be opened: a logger that started then would break the JVM's time zone classes for good. */
    private System.@Nullable Logger logger() {
        if (logger == null && FileDescriptors.areAvailable()) {
            ZonedDateTime _ = ZonedDateTime.now(ZoneId.systemDefault());
            logger = System.getLogger(name);
        }
        return logger;
    }
}
