package io.chagres.tensor.internal.layers;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.loops.RowLoops;
import io.chagres.tensor.internal.loops.Span;
import io.chagres.tensor.internal.parallel.Primitives;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/** Layer norm over the last axis, or RMS norm, which takes no mean off. */
public final class RowNorm {
    private RowNorm() {}

    public static Tensor of(Tensor input, Tensor weight, Tensor bias, double epsilon, boolean centred) {
        Tensor x = Primitives.plain(input);
        Tensor w = Primitives.plain(weight);
        Bands bands = Bands.of(x);
        int size = bands.columns();
        Kernels kernels = Kernels.of(x);
        RowLoops rows = kernels.rows();
        List<Tensor> inputs = List.of(input, weight, bias);
        boolean tracked = inputs.stream().anyMatch(Tensor::requiresGrad);
        Tensor y = Primitives.uninitialized(x.dtype(), x.shape());
        Tensor units = tracked ? Primitives.uninitialized(x.dtype(), x.shape()) : y;
        Tensor inverses = Primitives.uninitialized(x.dtype(), bands.rows(), 1);
        Tensor ones = Tensor.ones(x.dtype(), size);
        bands.run(0, List.of(y, x, w, Primitives.plain(bias), units, inverses, ones), (_, first, count, spans, _) -> {
            Span values = spans[1].row(first);
            Span unit = spans[4].row(first);
            Span inverse = spans[5].row(first);
            if (centred) {
                rows.dot(count, size, inverse, values, spans[6].repeated(), 1.0 / size);
                rows.centreRows(count, size, unit, values, inverse);
                values = unit;
            }
            rows.dot(count, size, inverse, values, values, 1.0 / size);
            for (int row = 0; row < count; row++) {
                kernels.set(inverse, row, 1 / Math.sqrt(kernels.get(inverse, row) + epsilon));
            }
            rows.scaleRows(count, size, unit, values, inverse);
            rows.multiplyAdd(count, size, spans[0].row(first), unit, spans[2].repeated(), spans[3].repeated());
        });
        if (!tracked) {
            return y;
        }
        Supplier<Tensor> saved = Primitives.save(centred ? "layerNorm" : "rmsNorm", w);
        return Node.record(
                y, inputs, grad -> backward(Primitives.plain(grad), saved.get(), units, inverses, ones, centred));
    }

    private static IntFunction<Tensor> backward(
            Tensor g, Tensor w, Tensor units, Tensor inverses, Tensor ones, boolean centred) {
        Bands bands = Bands.of(g);
        int size = bands.columns();
        RowLoops rows = Kernels.of(g).rows();
        Tensor dx = Primitives.uninitialized(g.dtype(), g.shape());
        Tensor dw = bands.partialSums(g.dtype());
        Tensor db = bands.partialSums(g.dtype());
        bands.run(
                2L * bands.each(),
                List.of(dx, g, w, units, inverses, ones, dw, db),
                (band, first, count, spans, scratch) -> {
                    Span out = spans[0].row(first);
                    Span grad = spans[1].row(first);
                    Span unit = spans[3].row(first);
                    Span mean = scratch.withStride(1);
                    Span along = mean.skip(count);
                    Span ofWeight = spans[6].row(band).repeated();
                    Span ofBias = spans[7].row(band).repeated();
                    rows.multiplyAdd(count, size, ofWeight, grad, unit, ofWeight);
                    rows.add(count, size, ofBias, ofBias, grad);
                    rows.multiply(count, size, out, grad, spans[2].repeated());
                    rows.dot(count, centred ? size : 0, mean, out, spans[5].repeated(), 1.0 / size);
                    rows.dot(count, size, along, out, unit, 1.0 / size);
                    rows.normGrad(count, size, out, out, mean, unit, along, spans[4].row(first));
                });
        return index -> index == 0 ? dx : (index == 1 ? dw : db).sum(0);
    }
}
