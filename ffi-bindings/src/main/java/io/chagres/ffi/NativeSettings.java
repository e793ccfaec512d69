package io.chagres.ffi;

import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/**
 * What the user asked of every native library that computes.
 *
 * @param threads the most threads that one call may use
 * @param threadsChosen whether the user gave that number
 */
public record NativeSettings(
        int threads, boolean threadsChosen, @Nullable Path unpackFolder) {
    public static NativeSettings ofProcess() {
        return of(System.getProperties(), System.getenv(), Runtime.getRuntime().availableProcessors());
    }

    public static NativeSettings of(Properties properties, Map<String, String> environment, int processors) {
        Setting threads = Setting.find(properties, "chagres.threads", environment, "CHAGRES_THREADS");
        Setting folder = Setting.find(properties, "chagres.unpackDir", environment, "CHAGRES_UNPACK_DIR");
        int chosen = threads == null ? 0 : threads(threads);
        return new NativeSettings(
                chosen > 0 ? chosen : defaultThreads(environment, processors),
                chosen > 0,
                folder == null ? null : folder.path());
    }

    /** The count, or 0 for {@code auto}. */
    private static int threads(Setting setting) {
        int count = positiveOrZero(setting.value());
        if (count == 0 && !setting.value().equalsIgnoreCase("auto")) {
            throw setting.refuse("auto or a whole number from 1 up");
        }
        return count;
    }

    /** The JVM knows the container's CPU limit, which the libraries do not. Their own variables can only lower that. */
    private static int defaultThreads(Map<String, String> environment, int processors) {
        int limit = positiveOrZero(environment.getOrDefault("OPENBLAS_NUM_THREADS", ""));
        if (limit == 0) {
            limit = positiveOrZero(environment.getOrDefault("OMP_NUM_THREADS", ""));
        }
        return limit == 0 ? processors : Math.min(limit, processors);
    }

    private static int positiveOrZero(String text) {
        try {
            return Math.max(0, Integer.parseInt(text.strip()));
        } catch (NumberFormatException e) {
            return 0;
        }
    }
}
