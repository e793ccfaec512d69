package io.chagres.ffi.verbs;

import io.chagres.ffi.LibrarySearch;
import io.chagres.ffi.LibraryUnavailableException;
import java.lang.foreign.SymbolLookup;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds libibverbs and librdmacm, each once. The system properties {@code chagres.verbs.library} and
 * {@code chagres.rdmacm.library} name other files. Any thread may call.
 */
public final class VerbsLibrary {
    // Each library is asked for the newest function that we call.
    private static final VerbsLibrary VERBS = new VerbsLibrary("verbs", "libibverbs", "_ibv_query_gid_table");
    private static final VerbsLibrary CONNECTION_MANAGER = new VerbsLibrary("rdmacm", "librdmacm", "rdma_establish");

    private final String property;
    private final String name;
    private final String newestSymbol;
    private @Nullable SymbolLookup symbols;
    private @Nullable String problem;

    private VerbsLibrary(String setting, String name, String newestSymbol) {
        this.property = "chagres." + setting + ".library";
        this.name = name;
        this.newestSymbol = newestSymbol;
    }

    /** Why libibverbs cannot be used, if it cannot. Ask before using any other class here. */
    public static Optional<String> verbsProblem() {
        return VERBS.problem();
    }

    /** Why librdmacm cannot be used, if it cannot. Ask before using {@link RdmaCmId}. */
    public static Optional<String> connectionManagerProblem() {
        return CONNECTION_MANAGER.problem();
    }

    /** For the generated code, which calls it from a static initializer: empty if the library is missing. */
    public static SymbolLookup verbsSymbols() {
        return VERBS.symbols();
    }

    /** Like {@link #verbsSymbols}, for librdmacm. */
    public static SymbolLookup connectionManagerSymbols() {
        return CONNECTION_MANAGER.symbols();
    }

    static void require(Optional<String> problem) {
        if (problem.isPresent()) {
            throw new LibraryUnavailableException(problem.get());
        }
    }

    private synchronized Optional<String> problem() {
        symbols();
        return Optional.ofNullable(problem);
    }

    private synchronized SymbolLookup symbols() {
        if (symbols == null) {
            symbols = load().orElse(_ -> Optional.empty());
        }
        return symbols;
    }

    private Optional<SymbolLookup> load() {
        String system = System.getProperty("os.name");
        String processor = System.getProperty("os.arch");
        // The struct layouts are checked for these two alone.
        if (!"Linux".equals(system) || !("amd64".equals(processor) || "aarch64".equals(processor))) {
            problem = name + " needs Linux on x86-64 or aarch64, and this is " + system + " on " + processor;
            return Optional.empty();
        }
        String chosen = System.getProperty(property);
        LibrarySearch search = new LibrarySearch(name);
        for (String candidate : chosen != null ? List.of(chosen) : List.of(name + ".so.1", name + ".so")) {
            try {
                Optional<SymbolLookup> found = search.open(candidate, newestSymbol);
                if (found.isPresent()) {
                    return found;
                }
            } catch (IllegalCallerException e) {
                search.failed(candidate, "native access is denied; start Java with --enable-native-access");
            }
        }
        problem = search.notFound("Install rdma-core 32 or later (Debian: libibverbs1 ibverbs-providers librdmacm1;"
                        + " Red Hat: libibverbs librdmacm), or name the file in -D" + property + ".")
                .getMessage();
        return Optional.empty();
    }
}
