package io.chagres.ffi.onnx;

import static java.lang.foreign.ValueLayout.ADDRESS;

import io.chagres.ffi.BundledLibrary;
import io.chagres.ffi.LibrarySearch;
import io.chagres.ffi.NativeSettings;
import io.chagres.ffi.generated.onnx.OrtApiBase;
import io.chagres.ffi.generated.onnx.onnx_h;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The bundled ONNX Runtime and its one environment, which last as long as the process. Any thread may call. */
public final class OrtLibrary {
    private static final String ENTRY = "OrtGetApiBase";

    private static volatile @Nullable MemorySegment table;
    private static @Nullable OrtLibrary instance;

    final MemorySegment environment;
    final MemorySegment cpuMemory;
    final MemorySegment defaultAllocator;

    private OrtLibrary() {
        try (Arena arena = Arena.ofConfined()) {
            // Every error comes back as a status, so the library need not print it too.
            environment =
                    made(out -> onnx_h.CreateEnv(onnx_h.ORT_LOGGING_LEVEL_FATAL(), arena.allocateFrom("chagres"), out));
        }
        OrtException.check(onnx_h.DisableTelemetryEvents(environment));
        cpuMemory =
                made(out -> onnx_h.CreateCpuMemoryInfo(onnx_h.OrtArenaAllocator(), onnx_h.OrtMemTypeDefault(), out));
        defaultAllocator = made(onnx_h::GetAllocatorWithDefaultOptions);
    }

    /** A failure is not kept, so that each caller gets the cause. */
    static synchronized OrtLibrary get() {
        if (instance == null) {
            table = load();
            instance = new OrtLibrary();
        }
        return instance;
    }

    /** The struct {@code OrtApi}. */
    private static MemorySegment load() {
        LibrarySearch search = new LibrarySearch("ONNX Runtime");
        SymbolLookup library = new BundledLibrary("the bundled ONNX Runtime", "onnxruntime", "chagres-onnx-natives")
                .load(NativeSettings.ofProcess().unpackFolder(), search, ENTRY)
                .orElseThrow(
                        () -> search.notFound(
                                "It needs Linux with glibc 2.27 and libstdc++. If the folder is at"
                                        + " fault, set chagres.unpackDir (CHAGRES_UNPACK_DIR) to one of your own that allows execution."));
        MemorySegment base = base(library);
        return OrtApiBase.GetApi.invoke(OrtApiBase.GetApi(base), onnx_h.ORT_API_VERSION());
    }

    /** The generated bindings need the table that this leads to, so it is called directly. */
    private static MemorySegment base(SymbolLookup library) {
        try {
            return (MemorySegment) Linker.nativeLinker()
                    .downcallHandle(
                            library.findOrThrow(ENTRY),
                            FunctionDescriptor.of(ADDRESS.withTargetLayout(OrtApiBase.layout())))
                    .invokeExact();
        } catch (Throwable e) {
            throw new IllegalStateException(ENTRY + " failed", e);
        }
    }

    /** For the generated bindings, whose functions are the members of {@code OrtApi}. See jextract's onnx.h. */
    public static SymbolLookup symbols() {
        return name -> {
            try {
                int offset = (Integer) onnx_h.class.getMethod(name + "_offset").invoke(null);
                return Optional.of(Objects.requireNonNull(table).get(ADDRESS, offset));
            } catch (ReflectiveOperationException e) {
                return Optional.empty();
            }
        };
    }

    /** The pointer that a call writes to its last argument. */
    static MemorySegment made(Function<MemorySegment, MemorySegment> call) {
        return MemorySegment.ofAddress(written(call));
    }

    /** The number of up to 64 bits that a call writes to its last argument. Both platforms are little-endian. */
    static long written(Function<MemorySegment, MemorySegment> call) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment out = arena.allocate(onnx_h.C_LONG);
            OrtException.check(call.apply(out));
            return out.get(onnx_h.C_LONG, 0);
        }
    }

    static String text(MemorySegment pointer) {
        return pointer.reinterpret(Long.MAX_VALUE).getString(0);
    }
}
