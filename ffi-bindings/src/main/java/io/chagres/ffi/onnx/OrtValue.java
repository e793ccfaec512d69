package io.chagres.ffi.onnx;

import io.chagres.ffi.generated.onnx.onnx_h;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicBoolean;

/** A tensor that a run made, in the session's arena. Any thread may close it. */
public final class OrtValue implements AutoCloseable {
    private final long pointer;
    private final long[] shape;
    private final MemorySegment bytes;
    private final AtomicBoolean closed = new AtomicBoolean();

    OrtValue(long pointer, long[] shape, MemorySegment bytes) {
        this.pointer = pointer;
        this.shape = shape;
        this.bytes = bytes;
    }

    public long[] shape() {
        return shape.clone();
    }

    /** Nothing guards this view: it must not be used after {@link #close}. It may be an input's own memory. */
    public MemorySegment unguarded() {
        return bytes;
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            onnx_h.ReleaseValue(MemorySegment.ofAddress(pointer));
        }
    }
}
