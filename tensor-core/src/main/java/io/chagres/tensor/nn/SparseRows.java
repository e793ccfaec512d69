package io.chagres.tensor.nn;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.layers.SparseLinear;
import java.util.Arrays;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/**
 * A matrix that stores only some values, row by row (CSR). It is an input of a {@link Batch}. A dense layer takes it as it
 * is, also after dropout, and any other layer that computes with it gets {@link #toDense}. It is immutable, and lives on the heap.
 */
public final class SparseRows {
    final SparseLinear compressed;
    final DType dtype;
    private final int width;

    private SparseRows(int width, int[] starts, int[] columns, double[] values, DType dtype) {
        this.compressed = new SparseLinear(starts, columns, values);
        this.dtype = dtype;
        this.width = width;
        if (starts.length == 0
                || starts[0] != 0
                || starts[starts.length - 1] != values.length
                || columns.length != values.length
                || IntStream.range(1, starts.length).anyMatch(row -> starts[row] < starts[row - 1])) {
            throw new IllegalArgumentException("SparseRows: the starts must rise from 0 to the number of values, "
                    + values.length + ", and each value needs a column, of which there are " + columns.length);
        }
        Inputs.requirePositive("SparseRows", width);
        for (int column : columns) {
            if (column < 0 || column >= width) {
                throw new IllegalArgumentException(
                        "SparseRows: the column " + column + " is not from 0 to " + (width - 1));
            }
        }
    }

    /**
     * A float64 copy of the arrays. Values in the same place add up.
     *
     * @param starts where each row begins in the other two arrays, and then their length
     */
    public static SparseRows of(int width, int[] starts, int[] columns, double[] values) {
        return new SparseRows(width, starts.clone(), columns.clone(), values.clone(), DType.FLOAT64);
    }

    /** Like {@link #of(int, int[], int[], double[])}, in float32. */
    public static SparseRows of(int width, int[] starts, int[] columns, float[] values) {
        double[] wide = new double[values.length];
        Arrays.setAll(wide, i -> values[i]);
        return new SparseRows(width, starts.clone(), columns.clone(), wide, DType.FLOAT32);
    }

    /** The number of rows. */
    public int rows() {
        return compressed.starts().length - 1;
    }

    /** The number of columns. */
    public int width() {
        return width;
    }

    /** With that share of the values zeroed, and the others scaled up. */
    SparseRows dropped(double share, RandomGenerator random) {
        double[] values = compressed.values().clone();
        for (int i = 0; i < values.length; i++) {
            values[i] = random.nextDouble() < share ? 0 : values[i] / (1 - share);
        }
        return new SparseRows(width, compressed.starts(), compressed.columns(), values, dtype);
    }

    /** The whole matrix, in the caller's scope. */
    public Tensor toDense() {
        Tensor matrix = Tensor.zeros(dtype, rows(), width);
        for (int row = 0; row < rows(); row++) {
            for (int i = compressed.starts()[row]; i < compressed.starts()[row + 1]; i++) {
                int column = compressed.columns()[i];
                matrix.setDouble(matrix.getDouble(row, column) + compressed.values()[i], row, column);
            }
        }
        return matrix;
    }
}
