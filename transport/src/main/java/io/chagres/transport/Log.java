package io.chagres.transport;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/** The module's logger. It has a class to itself so that logging starts only when there is something to say. */
final class Log {
    private static final Logger LOGGER = System.getLogger("io.chagres.transport");

    private Log() {}

    static void log(Level level, String message, @Nullable Throwable thrown) {
        LOGGER.log(level, message, thrown);
    }
}
