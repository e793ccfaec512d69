package io.chagres.tensor.internal.matmul;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.storageOf;

import io.chagres.memory.Scope;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.elementwise.Copies;
import io.chagres.tensor.internal.loops.Op;
import io.chagres.tensor.internal.parallel.Parallel;
import io.chagres.tensor.internal.reductions.Reducer;
import java.lang.foreign.MemorySegment;

/**
 * Products of two large matrices that are faster in pieces than in one call of BLAS. The cuts depend on the shapes alone, so
 * the bits do not depend on the threads.
 */
final class BlockedMatmul {
    private static final long LEAST_WORK = 1 << 25;
    private static final int THINNEST_SIDE = 32;

    private static final int DEPTH_PARTS = 16;
    private static final int GRAM_PANEL = 192;
    private static final int MOST_GRAM_PANELS = 8;

    private BlockedMatmul() {}

    /** All three are of one type, and BLAS takes them. Returns false, having done nothing, if pieces would not pay. */
    static boolean multiply(Tensor a, Tensor b, Tensor product) {
        long rows = a.size(0);
        long depth = a.size(1);
        long columns = b.size(1);
        if ((double) a.size() * columns < LEAST_WORK) {
            return false;
        }
        if (rows >= 2 * GRAM_PANEL && depth >= GRAM_PANEL && isTransposeOf(a, b)) {
            gram(a, b, product);
            return true;
        }
        // BLAS first copies both factors, which with so few uses of each element takes longer than multiplying them.
        long thinnest = Math.min(rows, columns);
        long longest = Math.max(Math.max(rows, columns), depth);
        long panel = SmallGemm.longestSide((double) a.size() * columns / longest);
        if (thinnest == 1 || thinnest > THINNEST_SIDE || panel == 0) {
            return false;
        }
        SmallGemm.Side side = SmallGemm.Side.longest(rows, depth, columns);
        if (side == SmallGemm.Side.DEPTH) {
            alongDepth(a, b, product, panel);
        } else {
            alongResult(a, b, product, side, longest, panel);
        }
        return true;
    }

    private static boolean isTransposeOf(Tensor a, Tensor b) {
        return storageOf(a) == storageOf(b)
                && layoutOf(a).offset == layoutOf(b).offset
                && a.size(0) == b.size(1)
                && layoutOf(a).strides[0] == layoutOf(b).strides[1]
                && layoutOf(a).strides[1] == layoutOf(b).strides[0];
    }

    /** The product of a matrix and its transpose is symmetric, so what is below the diagonal's blocks is copied. */
    private static void gram(Tensor a, Tensor b, Tensor product) {
        long side = a.size(0);
        long each = Math.ceilDiv(side, Math.min(side / GRAM_PANEL, MOST_GRAM_PANELS));
        for (long first = 0; first < side; first += each) {
            long height = Math.min(each, side - first);
            long right = side - first - height;
            Tensor top = a.narrow(0, first, height);
            Tensor rest = b.narrow(1, first, side - first);
            Tensor band = product.narrow(0, first, height).narrow(1, first, side - first);
            try (MatmulKernel kernel = new BlasMatmul(top, rest, band)) {
                kernel.multiply(layoutOf(top).offset, layoutOf(rest).offset, layoutOf(band).offset);
            }
            Copies.transfer(
                    band.narrow(1, height, right).matrixTranspose(),
                    product.narrow(0, first + height, right).narrow(1, first, height));
        }
    }

    private static void alongResult(Tensor a, Tensor b, Tensor product, SmallGemm.Side side, long length, long panel) {
        Tensor[] tensors = {a, b, product};
        Parallel.runOnLoan(
                Math.ceilDiv(length, panel),
                a.size() + b.size(),
                tensors,
                (memory, _) -> (from, to) -> pieces(tensors, memory, layoutOf(product).offset, side, panel)
                        .multiply(from * panel, Math.min(to * panel, length), false));
    }

    /** @param tensors both factors, and the tensor in which the product starts at {@code offset} */
    private static SmallGemm.Pieces pieces(
            Tensor[] tensors, MemorySegment[] memory, long offset, SmallGemm.Side side, long panel) {
        return new SmallGemm.Pieces(
                BlasMatmul.precision(tensors[2]),
                BlasMatmul.matrix(tensors[0], memory[0], layoutOf(tensors[0]).offset),
                BlasMatmul.matrix(tensors[1], memory[1], layoutOf(tensors[1]).offset),
                BlasMatmul.matrix(tensors[2], memory[2], offset),
                side,
                panel);
    }

    /** Each part of the depth has a product of its own, and those are added. */
    private static void alongDepth(Tensor a, Tensor b, Tensor product, long panel) {
        long depth = a.size(1);
        try (Scope temporary = Scope.open()) {
            long[] shape = {DEPTH_PARTS, product.size(0), product.size(1)};
            Tensor parts = Creation.zeros("matmul", product.dtype(), shape);
            Tensor[] tensors = {a, b, parts};
            Parallel.runOnLoan(DEPTH_PARTS, a.size() + b.size(), tensors, (memory, _) -> (from, to) -> {
                for (long part = from; part < to; part++) {
                    pieces(tensors, memory, part * product.size(), SmallGemm.Side.DEPTH, panel)
                            .multiply(depth * part / DEPTH_PARTS, depth * (part + 1) / DEPTH_PARTS, true);
                }
            });
            Reducer.run(Op.ADD, parts, new boolean[] {true, false, false}, product);
        }
    }
}
