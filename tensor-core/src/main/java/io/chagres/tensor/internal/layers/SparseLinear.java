package io.chagres.tensor.internal.layers;

import static io.chagres.tensor.internal.layers.Kernels.CORE;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.Span;
import java.util.List;

/** A dense layer on compressed rows. It works through one row of the weight at a time, which then stays in the cache. */
@SuppressWarnings("ArrayRecordComponent") // The arrays are those of immutable sparse rows.
public record SparseLinear(int[] starts, int[] columns, double[] values) {
    /** A scattered access takes about as long as this many additions. */
    private static final int COST = 16;

    /** With a weight of [outputs, inputs]. */
    public Tensor times(Tensor weight) {
        int rows = starts.length - 1;
        long[] shape = weight.shape();
        long work = COST * shape[0] * values.length;
        Kernels kernels = Kernels.of(weight);
        Tensor turned = CORE.uninitialized(weight.dtype(), shape[0], rows);
        CORE.parallel(shape[0], work, 0, List.of(turned, CORE.plain(weight)), (output, spans, _) -> {
            for (int row = 0; row < rows; row++) {
                kernels.set(spans[0].row(output), row, dot(kernels, row, spans[1].row(output)));
            }
        });
        return CORE.record(turned.matrixTranspose().contiguous(), List.of(weight), slope -> _ -> {
            Tensor gradient = CORE.uninitialized(kernels.dtype(), shape);
            List<Tensor> tensors = List.of(gradient, CORE.plain(slope));
            CORE.parallel(shape[0], work + gradient.size(), 0, tensors, (output, spans, _) -> {
                kernels.zero(spans[0].row(output), shape[1]);
                for (int row = 0; row < rows; row++) {
                    addScaled(kernels, spans[0].row(output), row, kernels.get(spans[1].row(row), output));
                }
            });
            return gradient;
        });
    }

    private double dot(Kernels kernels, int row, Span weights) {
        double sum = 0;
        for (int i = starts[row]; i < starts[row + 1]; i++) {
            sum += values[i] * kernels.get(weights, columns[i]);
        }
        return sum;
    }

    private void addScaled(Kernels kernels, Span sums, int row, double factor) {
        for (int i = starts[row]; i < starts[row + 1]; i++) {
            kernels.set(sums, columns[i], kernels.get(sums, columns[i]) + factor * values[i]);
        }
    }
}
