package io.chagres.ffi.onnx;

import static io.chagres.ffi.onnx.OrtException.check;
import static io.chagres.ffi.onnx.OrtLibrary.made;
import static io.chagres.ffi.onnx.OrtLibrary.written;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.chagres.ffi.generated.onnx.onnx_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A loaded model. Any thread may call. It is freed when it and all its {@linkplain #newCall calls} are closed. */
public final class OrtSession implements AutoCloseable {
    private static final Map<String, String> SETTINGS = Map.of(
            "session.load_model_format", "ONNX",
            "session.use_env_allocators", "1",
            // Weights then lie outside the arena's regions, which can be given back without them.
            "session.use_device_allocator_for_initializers", "1",
            // Workers spin only while a run is under way.
            "session.force_spinning_stop", "1");

    final MemorySegment pointer;

    private final List<OrtPort> inputs = new ArrayList<>();
    private final List<OrtPort> outputs = new ArrayList<>();
    private int holds = 1;
    private boolean closed;

    private OrtSession(MemorySegment pointer) {
        this.pointer = pointer;
        MemorySegment names = OrtLibrary.get().defaultAllocator;
        for (long i = 0, count = written(out -> onnx_h.SessionGetInputCount(pointer, out)); i < count; i++) {
            long index = i;
            inputs.add(OrtPort.read(
                    made(out -> onnx_h.SessionGetInputName(pointer, index, names, out)),
                    made(out -> onnx_h.SessionGetInputTypeInfo(pointer, index, out))));
        }
        for (long i = 0, count = written(out -> onnx_h.SessionGetOutputCount(pointer, out)); i < count; i++) {
            long index = i;
            outputs.add(OrtPort.read(
                    made(out -> onnx_h.SessionGetOutputName(pointer, index, names, out)),
                    made(out -> onnx_h.SessionGetOutputTypeInfo(pointer, index, out))));
        }
    }

    /**
     * Loads a model.
     *
     * @param weightFiles the content of each external file, by the name that the model gives it. It is copied.
     * @param threads how many compute for one run, the caller included
     * @param arenaLimit the most bytes that the session's {@link OrtArena} takes
     */
    public static OrtSession load(Path file, Map<String, MemorySegment> weightFiles, int threads, long arenaLimit) {
        OrtLibrary library = OrtLibrary.get();
        MemorySegment options = made(onnx_h::CreateSessionOptions);
        try (Arena arena = Arena.ofConfined()) {
            check(onnx_h.SetIntraOpNumThreads(options, threads));
            // A pattern is kept for each shape of the inputs that was ever seen.
            check(onnx_h.DisableMemPattern(options));
            SETTINGS.forEach((key, value) ->
                    check(onnx_h.AddSessionConfigEntry(options, arena.allocateFrom(key), arena.allocateFrom(value))));
            weightFiles.forEach((name, bytes) -> addWeights(options, arena, name, bytes));
            MemorySegment path = arena.allocateFrom(file.toAbsolutePath().toString());
            MemorySegment session = OrtArena.withLimit(
                    arenaLimit, () -> made(out -> onnx_h.CreateSession(library.environment, path, options, out)));
            try {
                return new OrtSession(session);
            } catch (RuntimeException e) {
                onnx_h.ReleaseSession(session);
                throw e;
            }
        } finally {
            onnx_h.ReleaseSessionOptions(options);
        }
    }

    private static void addWeights(MemorySegment options, Arena arena, String name, MemorySegment bytes) {
        OrtCall.requireUsable(bytes);
        check(onnx_h.AddExternalInitializersFromFilesInMemory(
                options,
                arena.allocateFrom(ADDRESS, arena.allocateFrom(name)),
                arena.allocateFrom(ADDRESS, bytes),
                arena.allocateFrom(JAVA_LONG, bytes.byteSize()),
                1));
    }

    public List<OrtPort> inputs() {
        return List.copyOf(inputs);
    }

    public List<OrtPort> outputs() {
        return List.copyOf(outputs);
    }

    /** A handle on the session's allocator, for the caller to close. */
    public synchronized OrtArena arena() {
        requireOpen();
        return new OrtArena(pointer);
    }

    /** What one thread at a time needs to run the model. */
    public synchronized OrtCall newCall() {
        requireOpen();
        OrtCall call = new OrtCall(this);
        holds++;
        return call;
    }

    /**
     * Has the arena give back the regions of which nothing is in use. Only the end of a run does that, so this starts one that
     * stops before its first operator.
     */
    public synchronized void shrinkArena() {
        requireOpen();
        if (outputs.isEmpty()) {
            return;
        }
        MemorySegment options = made(onnx_h::CreateRunOptions);
        try (Arena arena = Arena.ofConfined()) {
            check(onnx_h.AddRunConfigEntry(
                    options, arena.allocateFrom("memory.enable_memory_arena_shrinkage"), arena.allocateFrom("cpu:0")));
            check(onnx_h.RunOptionsSetTerminate(options));
            MemorySegment name = arena.allocateFrom(
                    ADDRESS, arena.allocateFrom(outputs.getFirst().name()));
            MemorySegment none = arena.allocate(ADDRESS);
            MemorySegment value = arena.allocate(ADDRESS);
            onnx_h.ReleaseStatus(onnx_h.Run(pointer, options, none, none, 0, name, 1, value));
            onnx_h.ReleaseValue(value.get(ADDRESS, 0)); // A model with no operators may have given one.
        } finally {
            onnx_h.ReleaseRunOptions(options);
        }
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the session is closed");
        }
    }

    synchronized void release() {
        if (--holds == 0) {
            onnx_h.ReleaseSession(pointer);
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            release();
        }
    }
}
