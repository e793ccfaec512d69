package io.chagres.ffi.blas;

import io.chagres.ffi.BundledLibrary;
import io.chagres.ffi.ElfFile;
import io.chagres.ffi.LibrarySearch;
import io.chagres.ffi.blas.BlasSettings.Source;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Chooses the OpenBLAS that the settings ask for. Only the default falls back. */
final class BlasSearch {
    private static final String[] SYMBOLS = {
        "openblas_get_config",
        "openblas_get_corename",
        "openblas_get_num_threads",
        "openblas_set_num_threads",
        "cblas_sgemm",
        "cblas_dgemm",
        "cblas_sgemv",
        "cblas_dgemv",
        "sgesv_",
        "dgesv_",
        "dgetrf_",
        "dpotrf_",
        "dgeqrf_",
        "dorgqr_",
        "dgesdd_",
        "dsyevd_",
        "dgelsd_"
    };
    private static final String REMEDY = "Set chagres.unpackDir (CHAGRES_UNPACK_DIR) to a folder of your own that"
            + " allows execution, install OpenBLAS (Debian: libopenblas0), or set chagres.blas (CHAGRES_BLAS) to"
            + " the path of one.";

    /** The outcome. Without symbols, Java kernels do the work. */
    record Found(@Nullable SymbolLookup symbols, boolean bundled, String reason) {}

    private final BlasSettings settings;
    private final LibrarySearch search;

    private BlasSearch(BlasSettings settings) {
        this.settings = settings;
        this.search = new LibrarySearch(
                settings.source() == Source.AUTO ? "OpenBLAS" : "the OpenBLAS that " + settings.origin() + " asks for");
    }

    static Found find(BlasSettings settings) {
        BlasSearch search = new BlasSearch(settings);
        return switch (settings.source()) {
            case AUTO -> search.best();
            case BUNDLED -> search.asked(search.bundled(), true);
            case SYSTEM -> search.asked(search.system(), false);
            case FILE -> search.asked(search.file(Objects.requireNonNull(settings.file())), false);
            case JAVA -> new Found(null, false, "asked for by " + settings.origin());
        };
    }

    private Found asked(Optional<SymbolLookup> library, boolean bundled) {
        return new Found(
                library.orElseThrow(() -> search.notFound(REMEDY)), bundled, "asked for by " + settings.origin());
    }

    private Found best() {
        Optional<SymbolLookup> bundled = bundled();
        if (bundled.isPresent()) {
            return new Found(bundled.get(), true, "bundled with Chagres, the default");
        }
        String why = String.join("; ", search.failures());
        Optional<SymbolLookup> system = system();
        Found found = system.isPresent()
                ? new Found(system.get(), false, "the system's, because the bundled one cannot load: " + why)
                : new Found(null, false, String.valueOf(search.notFound(REMEDY).getMessage()));
        System.getLogger("io.chagres.blas")
                .log(
                        System.Logger.Level.WARNING,
                        (system.isPresent() ? "OpenBLAS is " : "matmul runs on a slow Java kernel: ") + found.reason());
        return found;
    }

    private Optional<SymbolLookup> bundled() {
        return new BundledLibrary("the bundled OpenBLAS", "openblas", "chagres-native-build")
                .load(settings.unpackFolder(), search, SYMBOLS);
    }

    private Optional<SymbolLookup> system() {
        for (String name : systemNames()) {
            Optional<SymbolLookup> library = open(name);
            if (library.isPresent()) {
                return library;
            }
        }
        return Optional.empty();
    }

    private static List<String> systemNames() {
        String system = System.getProperty("os.name", "");
        if (system.startsWith("Mac")) {
            return List.of(
                    "libopenblas.dylib",
                    "/opt/homebrew/opt/openblas/lib/libopenblas.dylib",
                    "/usr/local/opt/openblas/lib/libopenblas.dylib");
        }
        // Red Hat gives the plain name to its build without threads, and adds a p to the other.
        return List.of("libopenblasp.so.0", "libopenblas.so.0");
    }

    private Optional<SymbolLookup> file(Path file) {
        String flaw = System.getProperty("os.name", "").equals("Linux") ? ElfFile.flaw(file) : null;
        if (flaw != null) {
            search.failed(file.toString(), flaw);
            return Optional.empty();
        }
        return open(file.toString());
    }

    private Optional<SymbolLookup> open(String nameOrPath) {
        if (System.getProperty("os.name", "").startsWith("Windows")) {
            search.failed(nameOrPath, "the bindings are for systems whose C long has 64 bits, unlike Windows");
            return Optional.empty();
        }
        Optional<SymbolLookup> library = search.open(nameOrPath, SYMBOLS);
        if (library.isPresent() && configuration(library.get()).contains("USE64BITINT")) {
            search.failed(nameOrPath, "it is built for 64-bit integers, and the bindings pass 32-bit ones");
            return Optional.empty();
        }
        return library;
    }

    /** The generated bindings serve only the library that has been chosen, so a candidate is asked directly. */
    private static String configuration(SymbolLookup library) {
        try {
            MemorySegment text = (MemorySegment) Linker.nativeLinker()
                    .downcallHandle(
                            library.findOrThrow("openblas_get_config"), FunctionDescriptor.of(ValueLayout.ADDRESS))
                    .invokeExact();
            return text.reinterpret(Long.MAX_VALUE).getString(0);
        } catch (Throwable e) {
            throw new IllegalStateException("openblas_get_config failed", e);
        }
    }
}
