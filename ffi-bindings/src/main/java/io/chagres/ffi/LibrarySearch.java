package io.chagres.ffi;

import io.chagres.ffi.generated.libc.libc_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Tries the places where one library may be, and remembers why each failed. For one thread. */
public final class LibrarySearch {
    private final String library;
    private final List<String> failures = new ArrayList<>();

    public LibrarySearch(String library) {
        this.library = library;
    }

    /** Loads a file or a SONAME for the life of the process, if it has all the given symbols. */
    public Optional<SymbolLookup> open(String nameOrPath, String... requiredSymbols) {
        SymbolLookup lookup;
        try {
            lookup = SymbolLookup.libraryLookup(nameOrPath, Arena.global());
        } catch (IllegalArgumentException e) {
            failed(nameOrPath, loaderMessage(nameOrPath));
            return Optional.empty();
        }
        for (String symbol : requiredSymbols) {
            if (lookup.find(symbol).isEmpty()) {
                failed(nameOrPath, "it has no symbol " + symbol);
                return Optional.empty();
            }
        }
        return Optional.of(lookup);
    }

    /** Records a candidate that failed before it could be opened. */
    public void failed(String candidate, String reason) {
        failures.add(candidate + ": " + reason);
    }

    /** The candidates that failed so far, each with its reason. */
    public List<String> failures() {
        return List.copyOf(failures);
    }

    /** The error for a search that found nothing. */
    public LibraryUnavailableException notFound(String remedy) {
        return new LibraryUnavailableException(
                "cannot load " + library + ". Tried:\n  " + String.join("\n  ", failures) + "\n" + remedy);
    }

    /** The JDK drops the dynamic linker's message, so ask the linker again. */
    private static String loaderMessage(String nameOrPath) {
        if (NativeMemory.LINUX) {
            try (Arena arena = Arena.ofConfined()) {
                // Linking a function calls dlsym, which clears the message: link dlerror first.
                libc_h.dlerror();
                libc_h.dlopen(arena.allocateFrom(nameOrPath), libc_h.RTLD_LAZY());
                MemorySegment message = libc_h.dlerror();
                if (message.address() != 0) {
                    return message.getString(0).replace(nameOrPath + ": ", "");
                }
            }
        }
        return "the system could not open it";
    }
}
