package io.chagres.tensor;

import io.chagres.ffi.blas.Cblas;
import io.chagres.ffi.blas.Matrix;
import io.chagres.memory.Scope;
import io.chagres.tensor.internal.DirectProducts;
import io.chagres.tensor.internal.Op;

/**
 * Products of two large matrices that are faster in pieces than in one call of BLAS. The cuts depend on the shapes alone, so
 * the bits do not depend on the threads.
 */
final class Panels {
    private static final long LEAST_WORK = 1 << 25;
    private static final int THINNEST_SIDE = 32;

    private static final int DEPTH_PARTS = 16;
    private static final int GRAM_PANEL = 192;
    private static final int MOST_GRAM_PANELS = 8;

    private Panels() {}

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
        long panel = DirectProducts.longestSide((double) a.size() * columns / longest);
        if (thinnest == 1 || thinnest > THINNEST_SIDE || panel == 0) {
            return false;
        }
        if (longest == depth) {
            alongDepth(a, b, product, panel);
        } else {
            alongResult(a, b, product, panel);
        }
        return true;
    }

    private static boolean isTransposeOf(Tensor a, Tensor b) {
        return a.storage == b.storage
                && a.layout.offset == b.layout.offset
                && a.size(0) == b.size(1)
                && a.layout.strides[0] == b.layout.strides[1]
                && a.layout.strides[1] == b.layout.strides[0];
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
                kernel.multiply(top.layout.offset, rest.layout.offset, band.layout.offset);
            }
            Copies.transfer(
                    band.narrow(1, height, right).matrixTranspose(),
                    product.narrow(0, first + height, right).narrow(1, first, height));
        }
    }

    private static void alongResult(Tensor a, Tensor b, Tensor product, long panel) {
        boolean byRows = product.size(0) > product.size(1);
        long length = product.size(byRows ? 0 : 1);
        Tensor[] tensors = {a, b, product};
        Parallel.runOnLoan(Math.ceilDiv(length, panel), a.size() + b.size(), tensors, (memory, _) -> (from, to) -> {
            Matrix left = BlasMatmul.matrix(a, memory[0], a.layout.offset);
            Matrix right = BlasMatmul.matrix(b, memory[1], b.layout.offset);
            Matrix out = BlasMatmul.matrix(product, memory[2], product.layout.offset);
            for (long first = from * panel; first < Math.min(to * panel, length); first += panel) {
                long count = Math.min(panel, length - first);
                Cblas.multiplyOnCaller(
                        BlasMatmul.precision(product),
                        1,
                        byRows ? left.rows(first, count) : left,
                        byRows ? right : right.columns(first, count),
                        false,
                        byRows ? out.rows(first, count) : out.columns(first, count));
            }
        });
    }

    /** Each part of the depth has a product of its own, and those are added. */
    private static void alongDepth(Tensor a, Tensor b, Tensor product, long panel) {
        long depth = a.size(1);
        try (Scope temporary = Scope.open()) {
            long[] shape = {DEPTH_PARTS, product.size(0), product.size(1)};
            Tensor parts = Creation.zeros("matmul", product.dtype(), shape);
            Tensor[] tensors = {a, b, parts};
            Parallel.runOnLoan(DEPTH_PARTS, a.size() + b.size(), tensors, (memory, _) -> (from, to) -> {
                Matrix left = BlasMatmul.matrix(a, memory[0], a.layout.offset);
                Matrix right = BlasMatmul.matrix(b, memory[1], b.layout.offset);
                for (long part = from; part < to; part++) {
                    Matrix sum = BlasMatmul.matrix(parts, memory[2], part * product.size());
                    long end = depth * (part + 1) / DEPTH_PARTS;
                    for (long first = depth * part / DEPTH_PARTS; first < end; first += panel) {
                        long count = Math.min(panel, end - first);
                        Cblas.multiplyOnCaller(
                                BlasMatmul.precision(product),
                                1,
                                left.columns(first, count),
                                right.rows(first, count),
                                true,
                                sum);
                    }
                }
            });
            Reducer.run(Op.ADD, parts, new boolean[] {true, false, false}, product);
        }
    }
}
