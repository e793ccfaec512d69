package io.chagres.tensor.internal.layers;

import io.chagres.ffi.blas.Matrix;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.loops.Op;
import io.chagres.tensor.internal.loops.RowLoops;
import io.chagres.tensor.internal.loops.Span;
import io.chagres.tensor.internal.parallel.Primitives;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Scaled dot-product attention. Each head of each row is done whole while it is in the cache, and BLAS reads its columns
 * where they lie. Scores are held with a row for each key, so that the softmax sums down the columns.
 */
public final class Attend {
    private final Kernels kernels;
    private final RowLoops rows;
    private final int heads;
    private final int size;
    private final int queries;
    private final int keys;
    private final long scores;
    private final long units;
    private final double scale;
    private final Drop drop;

    private Attend(Tensor query, Tensor key, int heads, Drop drop) {
        this.heads = heads;
        this.drop = drop;
        kernels = Kernels.of(query);
        rows = kernels.rows();
        size = Kernels.size(query, 2) / heads;
        queries = Kernels.size(query, 1);
        keys = Kernels.size(key, 1);
        scores = (long) queries * keys;
        units = query.size(0) * heads;
        scale = 1 / Math.sqrt(size);
    }

    /**
     * Takes and gives [rows, positions, heads * size]. A query whose keys are all masked gives zeros.
     *
     * @param mask added to the scores, of [rows or 1, heads or 1, keys, queries]
     */
    public static Tensor of(Tensor query, Tensor key, Tensor value, @Nullable Tensor mask, int heads, Drop drop) {
        Attend call = new Attend(query, key, heads, drop);
        List<Tensor> inputs = mask == null ? List.of(query, key, value) : List.of(query, key, value, mask);
        List<Tensor> plain = inputs.stream().map(Primitives::plain).toList();
        boolean tracked = inputs.stream().anyMatch(Tensor::requiresGrad);
        Tensor shares =
                Primitives.uninitialized(query.dtype(), tracked ? query.size(0) : 0, heads, call.keys, call.queries);
        Tensor result = call.forward(plain, shares);
        if (!tracked) {
            return result;
        }
        List<Supplier<Tensor>> saved = plain.stream()
                .limit(3)
                .map(one -> Primitives.save("attention", one))
                .toList();
        boolean ofMask = mask != null && mask.requiresGrad();
        return Node.record(
                result,
                inputs,
                grad -> call.backward(
                        Primitives.plain(grad),
                        saved.stream().map(Supplier::get).toList(),
                        shares,
                        ofMask));
    }

    private Span head(Span sequence, int unit, int length) {
        return sequence.row((long) (unit / heads) * length).skip((long) (unit % heads) * size);
    }

    private void run(List<Tensor> tensors, Primitives.Unit unit) {
        long work = units * scores * (4 + size / 4);
        Primitives.parallel(units, work, Drop.SCRATCH + scores + queries, tensors, unit);
    }

    private Span matrixIn(Span scratch) {
        return scratch.skip(Drop.SCRATCH).withStride(queries);
    }

    /** The shares after dropout. */
    private Matrix dropped(int unit, Span shares, Span scratch) {
        if (drop.share() == 0) {
            return shares.matrix(keys, queries);
        }
        drop.mask(kernels, unit * scores, scores, matrixIn(scratch), shares, scratch);
        return matrixIn(scratch).matrix(keys, queries);
    }

    private Tensor forward(List<Tensor> inputs, Tensor kept) {
        Tensor result =
                Primitives.uninitialized(kernels.dtype(), inputs.getFirst().shape());
        Tensor mask = inputs.getLast();
        run(List.of(inputs.get(0), inputs.get(1), inputs.get(2), mask, kept, result), (unit, spans, scratch) -> {
            Span shares = kept.size() > 0 ? spans[4].skip(unit * scores) : matrixIn(scratch);
            Matrix query = head(spans[0], unit, queries).matrix(queries, size);
            kernels.product(shares, scale, head(spans[1], unit, keys).matrix(keys, size), query.transposed(), false);
            if (inputs.size() > 3) {
                long index = unit / heads % mask.size(0) * mask.size(1) + unit % heads % mask.size(1);
                rows.add(keys, queries, shares, shares, spans[3].skip(index * scores));
            }
            softmax(shares, matrixIn(scratch).skip(scores).repeated());
            kernels.setProduct(
                    head(spans[5], unit, queries),
                    dropped(unit, shares, scratch).transposed(),
                    head(spans[2], unit, keys).matrix(keys, size));
        });
        return result;
    }

    /** The largest score starts finite and the sum above 0, so that a column of masked scores gives zeros and not NaN. */
    private void softmax(Span shares, Span column) {
        boolean single = kernels.dtype() == DType.FLOAT32;
        rows.fill(1, queries, column, single ? -Float.MAX_VALUE : -Double.MAX_VALUE);
        rows.raiseTo(keys, queries, column, shares);
        rows.subtract(keys, queries, shares, shares, column);
        kernels.map(Op.EXP, scores, shares, shares);
        rows.fill(1, queries, column, Float.MIN_NORMAL);
        rows.add(keys, queries, column, column, shares);
        rows.divide(keys, queries, shares, shares, column);
    }

    private IntFunction<Tensor> backward(Tensor g, List<Tensor> inputs, Tensor kept, boolean ofMask) {
        List<Tensor> grads = new ArrayList<>();
        inputs.forEach(input -> grads.add(Primitives.uninitialized(g.dtype(), input.shape())));
        grads.add(Primitives.uninitialized(g.dtype(), ofMask ? kept.shape() : new long[] {0}));
        List<Tensor> tensors =
                Stream.of(inputs, List.of(g, kept), grads).flatMap(List::stream).toList();
        run(tensors, (unit, spans, scratch) -> {
            Matrix grad = head(spans[3], unit, queries).matrix(queries, size);
            Span shares = spans[4].skip(unit * scores);
            kernels.setProduct(head(spans[7], unit, keys), dropped(unit, shares, scratch), grad);
            Span change = ofMask ? spans[8].skip(unit * scores) : matrixIn(scratch);
            kernels.setProduct(change, head(spans[2], unit, keys).matrix(keys, size), grad.transposed());
            if (drop.share() > 0) {
                drop.mask(kernels, unit * scores, scores, change, change, scratch);
            }
            Span mean = matrixIn(scratch).skip(scores).repeated();
            rows.fill(1, queries, mean, 0);
            rows.multiplyAdd(keys, queries, mean, change, shares, mean);
            rows.centredProduct(keys, queries, change, change, mean, shares);
            Matrix ofScores = change.matrix(keys, queries);
            kernels.product(
                    head(spans[5], unit, queries),
                    scale,
                    ofScores.transposed(),
                    head(spans[1], unit, keys).matrix(keys, size),
                    false);
            kernels.product(
                    head(spans[6], unit, keys),
                    scale,
                    ofScores,
                    head(spans[0], unit, queries).matrix(queries, size),
                    false);
        });
        return grads::get;
    }
}
