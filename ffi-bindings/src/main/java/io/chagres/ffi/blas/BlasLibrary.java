package io.chagres.ffi.blas;

import io.chagres.ffi.LibraryUnavailableException;
import java.lang.foreign.SymbolLookup;
import org.jspecify.annotations.Nullable;

/**
 * The OpenBLAS of this class loader, chosen at first use and kept. Any thread may call.
 *
 * <p>Every method throws {@link IllegalArgumentException} for a bad setting, and {@link LibraryUnavailableException}
 * if a library that was asked for by name cannot load.
 */
public final class BlasLibrary {
    private static volatile @Nullable BlasLibrary instance;

    private final BlasSettings settings;
    private final BlasSearch.Found found;

    private BlasLibrary(BlasSettings settings) {
        this.settings = settings;
        this.found = BlasSearch.find(settings);
    }

    /** A failure is not kept, so that each caller gets the cause and not a {@link NoClassDefFoundError}. */
    private static BlasLibrary get() {
        BlasLibrary library = instance;
        return library != null ? library : choose();
    }

    private static synchronized BlasLibrary choose() {
        BlasLibrary library = instance;
        if (library == null) {
            library = new BlasLibrary(BlasSettings.ofProcess());
            instance = library;
        }
        return library;
    }

    /** Whether there is an OpenBLAS to call. */
    public static boolean isLoaded() {
        return get().found.symbols() != null;
    }

    /** Why this library, or none, is in use. */
    public static String reason() {
        return get().found.reason();
    }

    /** Throws unless there is an OpenBLAS, saying how to get one. */
    public static void require(String operation) {
        if (!isLoaded()) {
            throw new LibraryUnavailableException(operation + ": needs OpenBLAS, but "
                    + (get().settings.source() == BlasSettings.Source.JAVA ? "Java kernels were " : "") + reason());
        }
    }

    /** For the generated bindings. */
    public static SymbolLookup symbols() {
        SymbolLookup symbols = get().found.symbols();
        if (symbols == null) {
            throw new LibraryUnavailableException(reason());
        }
        return symbols;
    }

    /** The version, such as {@code 0.3.34}. */
    public static String version() {
        require("version");
        return CallGate.INSTANCE.version();
    }

    /** The kernels that OpenBLAS picked for this processor, such as {@code Haswell}. */
    public static String kernel() {
        require("kernel");
        return CallGate.INSTANCE.kernel();
    }

    /** The most threads that one call uses. */
    public static int threads() {
        require("threads");
        return CallGate.INSTANCE.threads();
    }

    static BlasSettings settings() {
        return get().settings;
    }

    static boolean isBundled() {
        return get().found.bundled();
    }
}
