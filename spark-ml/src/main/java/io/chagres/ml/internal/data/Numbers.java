package io.chagres.ml.internal.data;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.nn.Batch;
import io.chagres.tensor.nn.SparseRows;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The numbers in one cell, with every integer exact. Immutable, as long as nobody writes to {@link #values}. */
public final class Numbers {
    /** From here on, float32 no longer has every whole number. */
    public static final double FLOAT32_GAPS = 1 << 24;

    /** BLAS multiplies about this many values in the time that one of a sparse matrix takes. */
    private static final int SPARSE_COST = 64;

    /** All of them, or those that a sparse cell stores. Rounded only if {@link #isBeyondDouble}. */
    public final double[] values;

    private final long @Nullable [] integers;

    private final int @Nullable [] indices;
    private final int length;

    private Numbers(double[] values, long @Nullable [] integers, int @Nullable [] indices, int length) {
        this.values = values;
        this.integers = integers;
        this.indices = indices;
        this.length = length;
    }

    public static Numbers of(double... values) {
        return new Numbers(values, null, null, values.length);
    }

    static Numbers sparse(int length, int[] indices, double[] values) {
        return new Numbers(values, null, indices, length);
    }

    public static Numbers of(long... integers) {
        double[] values = new double[integers.length];
        boolean exact = true;
        for (int i = 0; i < values.length; i++) {
            values[i] = (double) integers[i];
            exact &= fitsDouble(integers[i]);
        }
        return new Numbers(values, exact ? null : integers, null, values.length);
    }

    public static boolean fitsDouble(long value) {
        return value != Long.MAX_VALUE && (long) (double) value == value;
    }

    public int length() {
        return length;
    }

    public boolean isSparse() {
        return indices != null;
    }

    /** The place of one of the {@link #values}. */
    public int index(int stored) {
        return indices == null ? stored : indices[stored];
    }

    public Numbers dense() {
        if (indices == null) {
            return this;
        }
        double[] all = new double[length];
        for (int i = 0; i < values.length; i++) {
            all[indices[i]] = values[i];
        }
        return of(all);
    }

    public boolean isBeyondDouble() {
        return integers != null;
    }

    /** Only for whole numbers. */
    public long integer(int index) {
        return integers == null ? (long) values[index] : integers[index];
    }

    /** The first of float32, float64 and int64 that changes no number by more than a fraction. */
    public DType trainingType() {
        if (isBeyondDouble()) {
            return DType.INT64;
        }
        for (double value : values) {
            if (Math.abs(value) >= FLOAT32_GAPS && (float) value != value) {
                return DType.FLOAT64;
            }
        }
        return DType.FLOAT32;
    }

    /** Whether a matrix with that many stored values is better left sparse. */
    public static boolean isWorthSparse(long stored, long rows, int width) {
        return stored * SPARSE_COST < rows * width;
    }

    /** Adds one or more rows of one length to a batch as one input: sparse if that pays, and else a {@link #matrix}. */
    public static Batch append(Batch batch, List<Numbers> rows) {
        int width = rows.getFirst().length;
        if (!isWorthSparse(rows.stream().mapToLong(row -> row.values.length).sum(), rows.size(), width)) {
            return batch.and(matrix(rows));
        }
        int[] starts = new int[rows.size() + 1];
        IntStream.range(0, rows.size()).forEach(row -> starts[row + 1] = starts[row] + rows.get(row).values.length);
        return batch.and(SparseRows.of(
                width,
                starts,
                rows.stream()
                        .flatMapToInt(
                                row -> IntStream.range(0, row.values.length).map(row::index))
                        .toArray(),
                rows.stream().flatMapToDouble(row -> Arrays.stream(row.values)).toArray()));
    }

    /** One or more rows of one length, in the caller's scope. It is float64, or int64 if that would round an integer. */
    public static Tensor matrix(List<Numbers> rows) {
        int width = rows.getFirst().length();
        boolean whole = rows.stream().anyMatch(Numbers::isBeyondDouble);
        Tensor matrix = Tensor.zeros(whole ? DType.INT64 : DType.FLOAT64, rows.size(), width);
        MemorySegment memory = matrix.segment();
        long at = 0;
        for (Numbers row : rows) {
            if (whole) {
                for (int i = 0; i < width; i++) {
                    memory.setAtIndex(ValueLayout.JAVA_LONG, at + i, row.integer(i));
                }
            } else {
                MemorySegment.copy(row.dense().values, 0, memory, ValueLayout.JAVA_DOUBLE, at * Double.BYTES, width);
            }
            at += width;
        }
        return matrix;
    }
}
