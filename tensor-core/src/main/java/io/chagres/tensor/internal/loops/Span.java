package io.chagres.tensor.internal.loops;

import io.chagres.ffi.blas.Matrix;
import java.lang.foreign.MemorySegment;

/**
 * Rows of adjacent numbers in native memory, counted in elements. With a stride of 0, every row is the same one: as an
 * input it is broadcast, and as the target of an addition it collects the sums of the columns.
 */
public record Span(MemorySegment memory, long offset, long stride) {
    public Span skip(long elements) {
        return new Span(memory, offset + elements, stride);
    }

    /** From that row on. */
    public Span row(long index) {
        return skip(index * stride);
    }

    public Span withStride(long elements) {
        return new Span(memory, offset, elements);
    }

    /** The first row, repeated. */
    public Span repeated() {
        return withStride(0);
    }

    public Matrix matrix(long rows, long columns) {
        return new Matrix(memory, offset, rows, columns, stride, 1);
    }
}
