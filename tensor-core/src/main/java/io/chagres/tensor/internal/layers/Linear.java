package io.chagres.tensor.internal.layers;

import io.chagres.ffi.blas.BlasLibrary;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.loops.Span;
import io.chagres.tensor.internal.parallel.Primitives;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A dense layer. The bias is what the product is added to, which saves a pass over the result. */
public final class Linear {
    private static final int MOST_BLOCKS = 64;
    private static final int LEAST_BLOCK = 256;
    private static final long LEAST_BLOCK_WORK = 1 << 22;

    private Linear() {}

    /** Is told of the gradients as they are complete. */
    public interface Progress {
        void bias(Tensor grad);

        void weightFrom(int row);
    }

    /**
     * Where the weight's gradient belongs, which saves a copy of it.
     *
     * @param bands the first row of each part in which it is written, from the last to 0
     */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    public record Target(Tensor weight, int[] bands, Progress progress) {}

    /** Over the input's last axis, with a weight of [outputs, inputs]. */
    public static Tensor of(Tensor input, Tensor weight, @Nullable Tensor bias) {
        return of(input, weight, bias, () -> null);
    }

    /** The same, with a target that is asked for during the backward pass. */
    public static Tensor of(Tensor input, Tensor weight, @Nullable Tensor bias, Supplier<@Nullable Target> target) {
        if (input.size() == 0 || !BlasLibrary.isLoaded()) {
            Tensor product = input.matmul(weight.matrixTranspose());
            return bias == null ? product : product.add(bias);
        }
        long[] before = input.shape();
        long[] after = input.shape();
        after[after.length - 1] = weight.size(0);
        Tensor x = Primitives.plain(input).reshape(-1, weight.size(1));
        Tensor w = Primitives.plain(weight);
        Tensor result = product(x, false, w, true, bias).reshape(after);
        Supplier<Tensor> savedX = weight.requiresGrad() ? Primitives.save("dense", x) : () -> x;
        Supplier<Tensor> savedW = input.requiresGrad() ? Primitives.save("dense", w) : () -> w;
        return Node.record(result, bias == null ? List.of(input, weight) : List.of(input, weight, bias), grad -> {
            Tensor g = Primitives.plain(grad).reshape(-1, w.size(0));
            Tensor ofBias = bias != null && bias.requiresGrad() ? g.sum(0) : null;
            return index -> switch (index) {
                case 0 -> product(g, false, savedW.get(), false, null).reshape(before);
                case 1 -> ofWeight(g, savedX.get(), ofBias, target.get());
                default -> Objects.requireNonNull(ofBias);
            };
        });
    }

    private static Tensor ofWeight(Tensor g, Tensor x, @Nullable Tensor ofBias, @Nullable Target target) {
        if (target == null) {
            return product(g, true, x, false, null);
        }
        if (ofBias != null) {
            target.progress.bias(ofBias);
        }
        int end = Kernels.size(g, 1);
        for (int first : target.bands) {
            product(target.weight.narrow(0, first, end - first), g, true, first, x, false, null);
            target.progress.weightFrom(first);
            end = first;
        }
        return target.weight;
    }

    private static Tensor product(Tensor a, boolean turnA, Tensor b, boolean turnB, @Nullable Tensor bias) {
        Tensor result = Primitives.uninitialized(a.dtype(), a.size(turnA ? 1 : 0), b.size(turnB ? 0 : 1));
        product(result, a, turnA, 0, b, turnB, bias);
        return result;
    }

    /**
     * The product of two plain matrices, either of which may be turned, from that row on. Our own threads share it, and not those of BLAS,
     * which go on spinning afterwards and would take the cores from the next loop.
     */
    private static void product(
            Tensor result, Tensor a, boolean turnA, int firstRow, Tensor b, boolean turnB, @Nullable Tensor bias) {
        int rows = Kernels.size(result, 0);
        int depth = Kernels.size(a, turnA ? 0 : 1);
        int columns = Kernels.size(b, turnB ? 0 : 1);
        long work = (long) rows * columns * depth;
        boolean byRows = rows >= columns;
        int length = Math.max(rows, columns);
        long worthwhile = Math.min(Math.max(length / LEAST_BLOCK, length >= 128 ? 2 : 1), work / LEAST_BLOCK_WORK);
        int blocks = Integer.highestOneBit(Math.clamp(worthwhile, 1, MOST_BLOCKS));
        Kernels kernels = Kernels.of(a);
        List<Tensor> tensors = List.of(result, a, b, bias == null ? result : Primitives.plain(bias));
        Primitives.parallel(blocks, work / Kernels.BLAS_GAIN, 0, tensors, (block, spans, _) -> {
            int from = Kernels.start(length, block, blocks) & -16;
            int count = (block + 1 == blocks ? length : Kernels.start(length, block + 1, blocks) & -16) - from;
            int top = byRows ? from : 0;
            int left = byRows ? 0 : from;
            int height = byRows ? count : rows;
            int width = byRows ? columns : count;
            Span out = spans[0].row(top).skip(left);
            if (bias != null) {
                kernels.repeatRow(height, width, out, spans[3].skip(left));
            }
            kernels.product(
                    out,
                    1,
                    turnA
                            ? spans[1].skip((long) firstRow + top)
                                    .matrix(depth, height)
                                    .transposed()
                            : spans[1].row((long) firstRow + top).matrix(height, depth),
                    turnB
                            ? spans[2].row(left).matrix(width, depth).transposed()
                            : spans[2].skip(left).matrix(depth, width),
                    bias != null);
        });
    }
}
