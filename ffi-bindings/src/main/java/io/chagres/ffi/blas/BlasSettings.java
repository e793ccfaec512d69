package io.chagres.ffi.blas;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/**
 * What the user asked of the BLAS. A system property wins over an environment variable.
 *
 * @param origin how {@code source} was asked for, in words
 * @param file the library, when the source is {@link Source#FILE}
 * @param threads the most threads that one call may use
 * @param threadsChosen whether the user gave that number
 */
record BlasSettings(
        Source source,
        String origin,
        @Nullable Path file,
        int threads,
        boolean threadsChosen,
        @Nullable Path unpackFolder) {

    enum Source {
        AUTO,
        BUNDLED,
        SYSTEM,
        JAVA,
        FILE
    }

    /** A value, with the name under which it was found. */
    private record Setting(String name, String value) {
        IllegalArgumentException refuse(String expected) {
            return new IllegalArgumentException(name + ": unknown value '" + value + "'. Use " + expected + ".");
        }

        Path path() {
            try {
                return Path.of(value).toAbsolutePath();
            } catch (InvalidPathException e) {
                throw refuse("a valid path");
            }
        }
    }

    static BlasSettings ofProcess() {
        return of(System.getProperties(), System.getenv(), Runtime.getRuntime().availableProcessors());
    }

    static BlasSettings of(Properties properties, Map<String, String> environment, int processors) {
        Setting blas = find(properties, "chagres.blas", environment, "CHAGRES_BLAS");
        Setting threads = find(properties, "chagres.threads", environment, "CHAGRES_THREADS");
        Setting folder = find(properties, "chagres.unpackDir", environment, "CHAGRES_UNPACK_DIR");
        Source source = blas == null ? Source.AUTO : source(blas);
        int chosen = threads == null ? 0 : threads(threads);
        return new BlasSettings(
                source,
                blas == null ? "the default" : blas.name() + "=" + blas.value(),
                blas != null && source == Source.FILE ? blas.path() : null,
                chosen > 0 ? chosen : defaultThreads(environment, processors),
                chosen > 0,
                folder == null ? null : folder.path());
    }

    private static Source source(Setting setting) {
        return switch (setting.value().toLowerCase(Locale.ROOT)) {
            case "auto" -> Source.AUTO;
            case "bundled" -> Source.BUNDLED;
            case "system" -> Source.SYSTEM;
            case "java" -> Source.JAVA;
            case String path when path.contains("/") || path.contains("\\") -> Source.FILE;
            default -> throw setting.refuse("auto, bundled, system, java or the path of an OpenBLAS library");
        };
    }

    /** The count, or 0 for {@code auto}. */
    private static int threads(Setting setting) {
        int count = positiveOrZero(setting.value());
        if (count == 0 && !setting.value().equalsIgnoreCase("auto")) {
            throw setting.refuse("auto or a whole number from 1 up");
        }
        return count;
    }

    /** The JVM knows the container's CPU limit, which OpenBLAS does not. Its own variables can only lower that. */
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

    private static @Nullable Setting find(
            Properties properties, String property, Map<String, String> environment, String variable) {
        for (String name : properties.stringPropertyNames()) {
            String value = properties.getProperty(name, "");
            if (name.equalsIgnoreCase(property) && !value.isBlank()) {
                return new Setting(name, value.strip());
            }
        }
        for (Map.Entry<String, String> entry : environment.entrySet()) {
            if (entry.getKey().equalsIgnoreCase(variable) && !entry.getValue().isBlank()) {
                return new Setting(entry.getKey(), entry.getValue().strip());
            }
        }
        return null;
    }
}
