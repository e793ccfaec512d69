package io.chagres.tensor;

import io.chagres.ffi.blas.BlasLibrary;
import io.chagres.memory.Scope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The matrix product: its shapes and types, the choice of kernel, and its derivative. */
final class Matmul {
    private Matmul() {}

    static Tensor of(Tensor a, Tensor b) {
        checkInnerSizes(a.requireOpen("matmul").layout, b.requireOpen("matmul").layout);
        if (a.ndim() > 1 && b.ndim() > 1) {
            return ofMatrices(a, b);
        }
        // A vector is a matrix of one row on the left, or one column on the right, and loses that axis afterwards.
        Tensor product =
                ofMatrices(a.ndim() == 1 ? a.reshape(1, a.size()) : a, b.ndim() == 1 ? b.reshape(b.size(), 1) : b);
        long[] shape = product.layout.shape;
        shape = a.ndim() == 1 ? Shapes.without(shape, shape.length - 2) : shape;
        return product.reshape(b.ndim() == 1 ? Shapes.without(shape, shape.length - 1) : shape);
    }

    private static void checkInnerSizes(Layout a, Layout b) {
        if (a.rank() == 0 || b.rank() == 0) {
            throw refuse(a, b, "each needs at least one axis; use multiply for a single number");
        }
        long left = a.shape[a.rank() - 1];
        long right = b.shape[Math.max(b.rank() - 2, 0)];
        if (left != right) {
            throw refuse(a, b, "inner sizes " + left + " and " + right + " differ");
        }
    }

    private static IllegalArgumentException refuse(Layout a, Layout b, String why) {
        return new IllegalArgumentException("matmul: cannot multiply " + a + " by " + b + ": " + why);
    }

    private static Tensor ofMatrices(Tensor a, Tensor b) {
        long[] batch = Shapes.broadcast("matmul", a.layout.shape, b.layout.shape, 2);
        long[] shape = Shapes.append(batch, a.size(-2), b.size(-1));
        DType dtype = a.dtype().promote(b.dtype());
        Tensor result;
        if (a.size() == 0 || b.size() == 0) {
            result = Creation.zeros("matmul", dtype, shape);
        } else {
            boolean onBlas = dtype.isFloating() && fitsInts(a, b) && BlasLibrary.isLoaded();
            result = Creation.uninitialized("matmul", dtype, shape);
            if (onBlas) {
                runOnBlas(a.detached(), b.detached(), result);
            } else {
                run(a, b, result, JavaMatmul::new);
            }
        }
        if (!a.requiresGrad() && !b.requiresGrad()) {
            return result;
        }
        List<Node.Edge> edges = new ArrayList<>(2);
        if (a.node != null) {
            Saved right = Saved.of("matmul", b);
            edges.add(new Node.Edge(a.node, slope -> slope.matmul(right.get().matrixTranspose())));
        }
        if (b.node != null) {
            Saved left = Saved.of("matmul", a);
            int rank = b.ndim();
            // The slope of a transposed matrix is made in the order of its memory, which saves a transposing copy.
            boolean turned = rank == 2 && !b.isContiguous() && b.layout.strides[0] == 1;
            edges.add(new Node.Edge(
                    b.node,
                    slope -> turned
                            ? rightSlope(slope, left.get(), 2).matrixTranspose()
                            : rightSlope(left.get(), slope, rank)));
        }
        return Node.record(result, edges);
    }

    /** For one matrix shared by a batch, a single tall product replaces one for each member and their sum. */
    private static Tensor rightSlope(Tensor left, Tensor slope, int rightRank) {
        if (rightRank == 2 && left.ndim() > 2 && left.size() > 0 && slope.size() > 0) {
            return left.reshape(-1, left.size(-1)).matrixTranspose().matmul(slope.reshape(-1, slope.size(-1)));
        }
        return left.matrixTranspose().matmul(slope);
    }

    private static boolean fitsInts(Tensor a, Tensor b) {
        return Math.max(a.size(-2), Math.max(a.size(-1), b.size(-1))) <= Integer.MAX_VALUE;
    }

    private static void runOnBlas(Tensor a, Tensor b, Tensor result) {
        DType working = result.dtype() == DType.FLOAT64 ? DType.FLOAT64 : DType.FLOAT32;
        if (result.dtype() == working && BlasMatmul.takes(a, working) && BlasMatmul.takes(b, working)) {
            if (result.ndim() > 2 || !Panels.multiply(a, b, result)) {
                run(a, b, result, BlasMatmul::new);
            }
            return;
        }
        try (Scope temporary = Scope.open()) {
            Tensor product =
                    result.dtype() == working ? result : Creation.uninitialized("matmul", working, result.layout.shape);
            run(prepared(a, working), prepared(b, working), product, BlasMatmul::new);
            if (result.dtype() != working) {
                Copies.transfer(product, result);
            }
        }
    }

    /** The operand itself if BLAS can take it, else a copy in which a repeated matrix is held once. */
    private static Tensor prepared(Tensor operand, DType working) {
        if (BlasMatmul.takes(operand, working)) {
            return operand;
        }
        Layout distinct = operand.layout;
        for (int axis = 0; axis < operand.ndim() - 2; axis++) {
            if (distinct.strides[axis] == 0) {
                distinct = distinct.slice(axis, 0, 1, 1);
            }
        }
        return Copies.astype("matmul", operand.view(distinct), working).broadcastTo(operand.layout.shape);
    }

    private static void run(Tensor a, Tensor b, Tensor result, MatmulKernel.Factory kernels) {
        int batchRank = result.ndim() - 2;
        if (batchRank > 0 && b.ndim() == 2) {
            long rows = a.size() / a.size(-1);
            Layout tall = a.layout.reshape(new long[] {rows, a.size(-1)});
            if (tall != null && rows <= Integer.MAX_VALUE && BlasMatmul.takes(a.view(tall), a.dtype())) {
                run(a.view(tall), b, result.reshape(rows, b.size(1)), kernels);
                return;
            }
        }
        try (MatmulKernel kernel = kernels.open(a, b, result)) {
            if (batchRank == 0) {
                kernel.multiply(a.layout.offset, b.layout.offset, result.layout.offset);
                return;
            }
            long[] batch = Arrays.copyOf(result.layout.shape, batchRank);
            StridedIterator member = new StridedIterator(1, starts(result, batch), starts(a, batch), starts(b, batch));
            while (member.next()) {
                kernel.multiply(member.offset(1), member.offset(2), member.offset(0));
            }
        }
    }

    /** The first element of each matrix. */
    private static Layout starts(Tensor operand, long[] batch) {
        return operand.layout.leading(operand.ndim() - 2).broadcastTo("matmul", batch);
    }
}
