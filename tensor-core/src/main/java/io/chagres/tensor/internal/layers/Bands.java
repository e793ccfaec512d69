package io.chagres.tensor.internal.layers;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.loops.Span;
import io.chagres.tensor.internal.parallel.Primitives;
import java.util.List;

/** Work on the rows of matrices of one shape, in bands that stay in the first cache. */
record Bands(long rows, int columns, int each) {
    interface Work {
        /** Does {@code count} rows, from the row {@code first} on. */
        void run(int band, long first, int count, Span[] tensors, Span scratch);
    }

    /** For the rows along a tensor's last axis. */
    static Bands of(Tensor tensor) {
        int columns = Kernels.size(tensor, -1);
        return new Bands(tensor.size() / columns, columns, Math.max(32, 4096 / columns));
    }

    /** A row of zeros for each band, in which it can sum its columns. */
    Tensor partialSums(DType dtype) {
        return Tensor.zeros(dtype, Math.ceilDiv(rows, each), columns);
    }

    void run(long scratch, List<Tensor> tensors, Work work) {
        Primitives.parallel(Math.ceilDiv(rows, each), 2 * rows * columns, scratch, tensors, (band, spans, space) -> {
            long first = (long) band * each;
            work.run(band, first, (int) Math.min(each, rows - first), spans, space);
        });
    }
}
