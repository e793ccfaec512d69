package io.chagres.ffi.blas;

import io.chagres.ffi.NativeSettings;
import io.chagres.ffi.Setting;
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

    static BlasSettings ofProcess() {
        return of(System.getProperties(), System.getenv(), Runtime.getRuntime().availableProcessors());
    }

    static BlasSettings of(Properties properties, Map<String, String> environment, int processors) {
        Setting blas = Setting.find(properties, "chagres.blas", environment, "CHAGRES_BLAS");
        Source source = blas == null ? Source.AUTO : source(blas);
        NativeSettings shared = NativeSettings.of(properties, environment, processors);
        return new BlasSettings(
                source,
                blas == null ? "the default" : blas.name() + "=" + blas.value(),
                blas != null && source == Source.FILE ? blas.path() : null,
                shared.threads(),
                shared.threadsChosen(),
                shared.unpackFolder());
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
}
