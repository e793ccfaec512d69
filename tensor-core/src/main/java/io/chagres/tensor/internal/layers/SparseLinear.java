package io.chagres.tensor.internal.layers;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.loops.Span;
import io.chagres.tensor.internal.parallel.Primitives;
import java.util.List;

/** A dense layer on compressed rows. */
@SuppressWarnings("ArrayRecordComponent") // The arrays are those of immutable sparse rows.
public record SparseLinear(int[] starts, int[] columns, double[] values) {
    /** A scattered access takes about as long as this many additions. */
    private static final int COST = 16;

    /** With a weight of [outputs, inputs]. It works through one row of that at a time, which then stays in the cache. */
    public Tensor times(Tensor weight) {
        int rows = starts.length - 1;
        long[] shape = weight.shape();
        long work = COST * shape[0] * values.length;
        Kernels kernels = Kernels.of(weight);
        Tensor turned = Primitives.uninitialized(weight.dtype(), shape[0], rows);
        Primitives.parallel(shape[0], work, 0, List.of(turned, Primitives.plain(weight)), (output, spans, _) -> {
            for (int row = 0; row < rows; row++) {
                kernels.set(spans[0].row(output), row, dot(kernels, row, spans[1].row(output)));
            }
        });
        return Node.record(turned.matrixTranspose().contiguous(), List.of(weight), grad -> _ -> {
            Tensor gradient = Primitives.uninitialized(kernels.dtype(), shape);
            List<Tensor> tensors = List.of(gradient, Primitives.plain(grad));
            Primitives.parallel(shape[0], work + gradient.size(), 0, tensors, (output, spans, _) -> {
                kernels.zero(spans[0].row(output), shape[1]);
                for (int row = 0; row < rows; row++) {
                    addScaled(kernels, spans[0].row(output), row, kernels.get(spans[1].row(row), output));
                }
            });
            return gradient;
        });
    }

    /**
     * With some columns of a float32 weight, as [columns, outputs].
     *
     * @param positions which of them each value multiplies
     */
    public Tensor timesColumns(Tensor selected, int[] positions) {
        int rows = starts.length - 1;
        int outputs = Kernels.size(selected, 1);
        float[] weights = selected.detach().toFloatArray();
        float[] product = new float[Math.multiplyExact(rows, outputs)];
        for (int row = 0; row < rows; row++) {
            for (int i = starts[row]; i < starts[row + 1]; i++) {
                addScaled(product, row * outputs, weights, positions[i] * outputs, outputs, (float) values[i]);
            }
        }
        int size = weights.length;
        return Node.record(Tensor.of(product, rows, outputs), List.of(selected), grad -> _ -> {
            float[] grads = grad.toFloatArray();
            float[] gradient = new float[size];
            for (int row = 0; row < rows; row++) {
                for (int i = starts[row]; i < starts[row + 1]; i++) {
                    addScaled(gradient, positions[i] * outputs, grads, row * outputs, outputs, (float) values[i]);
                }
            }
            return Tensor.of(gradient, selected.shape());
        });
    }

    /** The runs are short and many, so they are on the heap, where a call costs next to nothing. */
    private static void addScaled(float[] sums, int to, float[] terms, int from, int count, float factor) {
        for (int i = 0; i < count; i++) {
            sums[to + i] += factor * terms[from + i];
        }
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
