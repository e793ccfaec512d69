package io.chagres.tensor.internal.layers;

import io.chagres.ffi.blas.BlasLibrary;
import io.chagres.ffi.blas.Cblas;
import io.chagres.ffi.blas.Matrix;
import io.chagres.ffi.blas.Precision;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.loops.HeapTiles;
import io.chagres.tensor.internal.loops.Loop;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.loops.Op;
import io.chagres.tensor.internal.loops.RowLoops;
import io.chagres.tensor.internal.loops.Span;
import io.chagres.tensor.internal.loops.StridedMemory;
import io.chagres.tensor.internal.matmul.SmallGemm;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;

/** The loops and the matrix product for one floating type. Each runs on the calling thread. */
record Kernels(DType dtype, RowLoops rows) {
    /** About how many multiply-adds BLAS does in the time of one addition in memory. */
    static final int BLAS_GAIN = 16;

    static final int MOST_PARTS = 16;

    /** About how many values the partial sums of a gradient may have in all. */
    private static final long MOST_PARTIAL_SUMS = 1 << 22;

    static Kernels of(Tensor tensor) {
        return new Kernels(tensor.dtype(), Loops.rows(tensor.dtype()));
    }

    static int size(Tensor tensor, int axis) {
        return Math.toIntExact(tensor.size(axis));
    }

    /** Where one of that many even parts of a range starts. */
    static int start(long size, int part, int parts) {
        return Math.toIntExact(size * part / parts);
    }

    /** Into how many parts some units fall, if each part sums a gradient of that size by itself. */
    static int summingParts(int units, long size) {
        return Math.min(units, Math.clamp(MOST_PARTIAL_SUMS / size, 2, MOST_PARTS));
    }

    double get(Span span, long index) {
        return dtype == DType.FLOAT32
                ? span.memory().getAtIndex(ValueLayout.JAVA_FLOAT_UNALIGNED, span.offset() + index)
                : span.memory().getAtIndex(ValueLayout.JAVA_DOUBLE_UNALIGNED, span.offset() + index);
    }

    void set(Span span, long index, double value) {
        if (dtype == DType.FLOAT32) {
            span.memory().setAtIndex(ValueLayout.JAVA_FLOAT_UNALIGNED, span.offset() + index, (float) value);
        } else {
            span.memory().setAtIndex(ValueLayout.JAVA_DOUBLE_UNALIGNED, span.offset() + index, value);
        }
    }

    void zero(Span span, long elements) {
        span.memory()
                .asSlice(span.offset() * dtype.byteSize(), elements * dtype.byteSize())
                .fill((byte) 0);
    }

    /** Copies one row to each of several. Where those are adjacent, each copy doubles what is done. */
    void repeatRow(int height, int width, Span out, Span row) {
        int bytes = dtype.byteSize();
        StridedMemory.copy(bytes, row.memory(), row.offset() * bytes, 1, out.memory(), out.offset() * bytes, 1, width);
        for (int done = 1, more; done < height; done += more) {
            more = out.stride() == width
                    ? Math.min(Math.min(done, height - done), Math.ceilDiv(HeapTiles.LONGEST, width))
                    : 1;
            StridedMemory.copy(
                    bytes,
                    out.memory(),
                    out.offset() * bytes,
                    1,
                    out.memory(),
                    (out.offset() + done * out.stride()) * bytes,
                    1,
                    more * width);
        }
    }

    /** Applies a function of one operand to adjacent values.  */
    void map(Op op, long count, Span out, Span in) {
        Loop loop = Loops.of(op, dtype);
        for (long done = 0; done < count; done += HeapTiles.LONGEST) {
            long o = (out.offset() + done) * dtype.byteSize();
            long p = (in.offset() + done) * dtype.byteSize();
            loop.run(out.memory(), o, in.memory(), p, in.memory(), p, in.memory(), p, (int)
                    Math.min(HeapTiles.LONGEST, count - done));
        }
    }

    void setProduct(Span out, Matrix a, Matrix b) {
        cachedProduct(out, a, b, false);
    }

    void addProduct(Span out, Matrix a, Matrix b) {
        cachedProduct(out, a, b, true);
    }

    /** For factors that are in the cache, where a few direct products take half as long as one that copies them. */
    private void cachedProduct(Span out, Matrix a, Matrix b, boolean add) {
        long longest = Math.max(a.rows(), Math.max(a.columns(), b.columns()));
        long each = SmallGemm.longestSide((double) a.rows() * a.columns() * b.columns() / longest);
        if (each == 0 || each >= longest) {
            product(out, 1, a, b, add);
            return;
        }
        new SmallGemm.Pieces(
                        precision(),
                        a,
                        b,
                        out.matrix(a.rows(), b.columns()),
                        SmallGemm.Side.longest(a.rows(), a.columns(), b.columns()),
                        each)
                .multiply(0, longest, add);
    }

    private Precision precision() {
        return dtype == DType.FLOAT32 ? Precision.SINGLE : Precision.DOUBLE;
    }

    void product(Span out, double factor, Matrix a, Matrix b, boolean add) {
        if (BlasLibrary.isLoaded()) {
            Cblas.multiplyOnCaller(precision(), factor, a, b, add, out.matrix(a.rows(), b.columns()));
            return;
        }
        double[] sums = new double[Math.toIntExact(b.columns())];
        Span left = new Span(a.data(), a.offset(), a.rowStride());
        Span right = new Span(b.data(), b.offset(), b.rowStride());
        for (long i = 0; i < a.rows(); i++) {
            Arrays.fill(sums, 0);
            for (long k = 0; k < a.columns(); k++) {
                addScaled(sums, get(left.row(i), k * a.columnStride()), right.row(k), b.columnStride());
            }
            for (int j = 0; j < sums.length; j++) {
                set(out.row(i), j, factor * sums[j] + (add ? get(out.row(i), j) : 0));
            }
        }
    }

    private void addScaled(double[] sums, double factor, Span row, long step) {
        for (int j = 0; j < sums.length; j++) {
            sums[j] += factor * get(row, j * step);
        }
    }
}
