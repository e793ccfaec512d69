package io.chagres.tensor.internal.matmul;

import static io.chagres.tensor.internal.core.TensorInternals.detached;
import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.view;

import io.chagres.ffi.blas.BlasLibrary;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.core.SavedTensor;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.elementwise.Copies;
import io.chagres.tensor.internal.layout.Layout;
import io.chagres.tensor.internal.layout.Shapes;
import io.chagres.tensor.internal.layout.StridedIterator;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The matrix product: its shapes and types, the choice of kernel, and its derivative. */
public final class Matmul {
    private Matmul() {}

    public static Tensor of(Tensor a, Tensor b) {
        checkInnerSizes(layoutOf(a.requireOpen("matmul")), layoutOf(b.requireOpen("matmul")));
        if (a.ndim() > 1 && b.ndim() > 1) {
            return ofMatrices(a, b);
        }
        // A vector is a matrix of one row on the left, or one column on the right, and loses that axis afterwards.
        Tensor product =
                ofMatrices(a.ndim() == 1 ? a.reshape(1, a.size()) : a, b.ndim() == 1 ? b.reshape(b.size(), 1) : b);
        long[] shape = layoutOf(product).shape;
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
        long[] batch = Shapes.broadcast("matmul", layoutOf(a).shape, layoutOf(b).shape, 2);
        long[] shape = Shapes.append(batch, a.size(-2), b.size(-1));
        DType dtype = a.dtype().promote(b.dtype());
        Tensor result;
        if (a.size() == 0 || b.size() == 0) {
            result = Creation.zeros("matmul", dtype, shape);
        } else {
            boolean onBlas = dtype.isFloating() && fitsInts(a, b) && BlasLibrary.isLoaded();
            result = Creation.uninitialized("matmul", dtype, shape);
            if (onBlas) {
                runOnBlas(detached(a), detached(b), result);
            } else {
                run(a, b, result, JavaMatmul::new);
            }
        }
        if (!a.requiresGrad() && !b.requiresGrad()) {
            return result;
        }
        List<Node.Edge> edges = new ArrayList<>(2);
        if (a.requiresGrad()) {
            SavedTensor right = SavedTensor.of("matmul", b);
            edges.add(new Node.Edge(a, grad -> grad.matmul(right.get().matrixTranspose())));
        }
        if (b.requiresGrad()) {
            SavedTensor left = SavedTensor.of("matmul", a);
            int rank = b.ndim();
            // The gradient of a transposed matrix is made in the order of its memory, which saves a transposing copy.
            boolean turned = rank == 2 && !b.isContiguous() && layoutOf(b).strides[0] == 1;
            edges.add(new Node.Edge(
                    b,
                    grad -> turned
                            ? rightGrad(grad, left.get(), 2).matrixTranspose()
                            : rightGrad(left.get(), grad, rank)));
        }
        return Node.record(result, edges);
    }

    /** For one matrix shared by a batch, a single tall product replaces one for each member and their sum. */
    private static Tensor rightGrad(Tensor left, Tensor grad, int rightRank) {
        if (rightRank == 2 && left.ndim() > 2 && left.size() > 0 && grad.size() > 0) {
            return left.reshape(-1, left.size(-1)).matrixTranspose().matmul(grad.reshape(-1, grad.size(-1)));
        }
        return left.matrixTranspose().matmul(grad);
    }

    private static boolean fitsInts(Tensor a, Tensor b) {
        return Math.max(a.size(-2), Math.max(a.size(-1), b.size(-1))) <= Integer.MAX_VALUE;
    }

    private static void runOnBlas(Tensor a, Tensor b, Tensor result) {
        DType working = result.dtype() == DType.FLOAT64 ? DType.FLOAT64 : DType.FLOAT32;
        if (result.dtype() == working && BlasMatmul.takes(a, working) && BlasMatmul.takes(b, working)) {
            if (result.ndim() > 2 || !BlockedMatmul.multiply(a, b, result)) {
                run(a, b, result, BlasMatmul::new);
            }
            return;
        }
        try (Scope temporary = Scope.open()) {
            Tensor product = result.dtype() == working
                    ? result
                    : Creation.uninitialized("matmul", working, layoutOf(result).shape);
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
        Layout distinct = layoutOf(operand);
        for (int axis = 0; axis < operand.ndim() - 2; axis++) {
            if (distinct.strides[axis] == 0) {
                distinct = distinct.slice(axis, 0, 1, 1);
            }
        }
        return Copies.astype("matmul", view(operand, distinct), working).broadcastTo(layoutOf(operand).shape);
    }

    private static void run(Tensor a, Tensor b, Tensor result, MatmulKernel.Factory kernels) {
        int batchRank = result.ndim() - 2;
        if (batchRank > 0 && b.ndim() == 2) {
            long rows = a.size() / a.size(-1);
            Layout tall = layoutOf(a).reshape(new long[] {rows, a.size(-1)});
            if (tall != null && rows <= Integer.MAX_VALUE && BlasMatmul.takes(view(a, tall), a.dtype())) {
                run(view(a, tall), b, result.reshape(rows, b.size(1)), kernels);
                return;
            }
        }
        try (MatmulKernel kernel = kernels.open(a, b, result)) {
            if (batchRank == 0) {
                kernel.multiply(layoutOf(a).offset, layoutOf(b).offset, layoutOf(result).offset);
                return;
            }
            long[] batch = Arrays.copyOf(layoutOf(result).shape, batchRank);
            StridedIterator member = new StridedIterator(1, starts(result, batch), starts(a, batch), starts(b, batch));
            while (member.next()) {
                kernel.multiply(member.offset(1), member.offset(2), member.offset(0));
            }
        }
    }

    /** The first element of each matrix. */
    private static Layout starts(Tensor operand, long[] batch) {
        return layoutOf(operand).leading(operand.ndim() - 2).broadcastTo("matmul", batch);
    }
}
