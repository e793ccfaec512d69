package io.chagres.tensor.internal.layers;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.loops.RowLoops;
import io.chagres.tensor.internal.loops.Span;
import io.chagres.tensor.internal.parallel.Primitives;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * The mean and the variance of each channel, in float64, and batch normalization with them. Channels are the last axis.
 *
 * @param count how many values of a channel they are of. It is 0 for running statistics, which are constants
 * @param total adds up a float64 tensor over the ranks that share the batch
 */
public record BatchStatistics(Tensor mean, Tensor variance, double count, UnaryOperator<Tensor> total) {
    public static BatchStatistics fixed(Tensor mean, Tensor variance) {
        return new BatchStatistics(
                mean.astype(DType.FLOAT64), variance.astype(DType.FLOAT64), 0, UnaryOperator.identity());
    }

    /** It takes two passes, so that a large mean does not cancel the variance. */
    public static BatchStatistics of(Tensor input, UnaryOperator<Tensor> total) {
        Tensor x = Primitives.plain(input);
        Bands bands = Bands.of(x);
        int channels = bands.columns();
        RowLoops rows = Kernels.of(x).rows();
        Tensor sums = bands.partialSums(x.dtype());
        bands.run(0, List.of(x, sums), (band, first, count, spans, _) -> {
            Span sum = spans[1].row(band).repeated();
            rows.add(count, channels, sum, sum, spans[0].row(first));
        });
        Tensor all = total.apply(Tensor.concat(List.of(sum(sums), Tensor.full(DType.FLOAT64, bands.rows(), 1)), 0));
        double values = all.getDouble(channels);
        Tensor mean = all.narrow(0, 0, channels).divide(values);
        Tensor squares = bands.partialSums(x.dtype());
        bands.run(
                0,
                List.of(x, squares, mean.astype(x.dtype())),
                (band, first, count, spans, _) -> rows.addCentredSquare(
                        count, channels, spans[1].row(band).repeated(), spans[0].row(first), spans[2].repeated()));
        return new BatchStatistics(mean, total.apply(sum(squares)).divide(values), values, total);
    }

    private static Tensor sum(Tensor partial) {
        return partial.astype(DType.FLOAT64).sum(0);
    }

    public Tensor normalize(Tensor input, Tensor weight, Tensor bias, double epsilon) {
        Tensor x = Primitives.plain(input);
        Bands bands = Bands.of(x);
        RowLoops rows = Kernels.of(x).rows();
        Tensor inverse = variance.add(epsilon).sqrt().reciprocal();
        Tensor centre = mean.astype(x.dtype());
        Tensor scale = inverse.multiply(weight.detach()).astype(x.dtype());
        Tensor y = Primitives.uninitialized(x.dtype(), x.shape());
        bands.run(
                0,
                List.of(y, x, centre, scale, Primitives.plain(bias)),
                (_, first, size, spans, _) -> rows.centredMultiplyAdd(
                        size,
                        bands.columns(),
                        spans[0].row(first),
                        spans[1].row(first),
                        spans[2].repeated(),
                        spans[3].repeated(),
                        spans[4].repeated()));
        List<Tensor> inputs = List.of(input, weight, bias);
        if (inputs.stream().noneMatch(Tensor::requiresGrad)) {
            return y;
        }
        Supplier<Tensor> saved = Primitives.save("batchNorm", x);
        return Node.record(y, inputs, grad -> backward(Primitives.plain(grad), saved.get(), centre, scale, inverse));
    }

    private IntFunction<Tensor> backward(Tensor g, Tensor x, Tensor centre, Tensor scale, Tensor inverse) {
        Bands bands = Bands.of(x);
        int channels = bands.columns();
        RowLoops rows = Kernels.of(x).rows();
        Tensor sums = bands.partialSums(x.dtype());
        Tensor products = bands.partialSums(x.dtype());
        bands.run(0, List.of(g, x, centre, sums, products), (band, first, size, spans, _) -> {
            Span sum = spans[3].row(band).repeated();
            Span product = spans[4].row(band).repeated();
            rows.add(size, channels, sum, sum, spans[0].row(first));
            rows.centredMultiplyAdd(
                    size, channels, product, spans[1].row(first), spans[2].repeated(), spans[0].row(first), product);
        });
        Tensor ofBias = sum(sums);
        Tensor ofWeight = sum(products).multiply(inverse);
        return index -> {
            if (index > 0) {
                return index == 1 ? ofWeight : ofBias;
            }
            if (count == 0) {
                return g.multiply(scale);
            }
            // Every rank's rows moved the statistics, so every rank's gradients come back through them.
            Tensor means =
                    total.apply(Tensor.stack(List.of(ofBias, ofWeight), 0)).divide(count);
            Tensor shift = means.select(0, 0).astype(x.dtype());
            Tensor tilt = means.select(0, 1)
                    .multiply(inverse)
                    .multiply(scale)
                    .negative()
                    .astype(x.dtype());
            Tensor dx = Primitives.uninitialized(x.dtype(), x.shape());
            bands.run(0, List.of(dx, g, x, shift, scale, centre, tilt), (_, first, size, spans, _) -> {
                Span out = spans[0].row(first);
                rows.centredProduct(size, channels, out, spans[1].row(first), spans[3].repeated(), spans[4].repeated());
                rows.centredMultiplyAdd(
                        size, channels, out, spans[2].row(first), spans[5].repeated(), spans[6].repeated(), out);
            });
            return dx;
        };
    }
}
