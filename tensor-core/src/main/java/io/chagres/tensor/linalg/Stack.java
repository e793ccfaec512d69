package io.chagres.tensor.linalg;

import io.chagres.ffi.blas.BlasLibrary;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import java.util.Arrays;

/** A checked stack of matrices, with results of the same leading shape, worked on one member at a time. */
final class Stack {
    interface Work {
        void on(Member member);
    }

    final String operation;
    final DType dtype;
    final long rows;
    final long columns;

    /** The smaller of the two sides. */
    final long shorter;

    private final Tensor matrices;
    private final long[] leading;

    Stack(String operation, Tensor matrices, boolean square) {
        if (matrices.requireOpen(operation).ndim() < 2 || (square && matrices.size(-1) != matrices.size(-2))) {
            throw new IllegalArgumentException(operation + ": the last two axes of " + Arrays.toString(matrices.shape())
                    + " must be a " + (square ? "square matrix" : "matrix"));
        }
        if (matrices.requiresGrad()) {
            throw new IllegalArgumentException(operation + ": gradients cannot flow through it; pass detach()");
        }
        BlasLibrary.require(operation);
        this.operation = operation;
        this.matrices = matrices;
        this.dtype = Composite.real(matrices.dtype());
        this.rows = matrices.size(-2);
        this.columns = matrices.size(-1);
        this.shorter = Math.min(rows, columns);
        this.leading = Arrays.copyOf(matrices.shape(), matrices.ndim() - 2);
    }

    /** Zeros of the given shape for each member. */
    Tensor result(long... each) {
        long[] shape = Arrays.copyOf(leading, leading.length + each.length);
        System.arraycopy(each, 0, shape, leading.length, each.length);
        return Tensor.zeros(dtype, shape);
    }

    /** An identity matrix for each member, which is what LAPACK would give for empty ones. */
    Tensor identities(long height, long width) {
        Tensor result = result(height, width);
        if (shorter == 0) {
            try (Scope temporary = Scope.open()) {
                result.copyFrom(Tensor.eye(dtype, height, width));
            }
        }
        return result;
    }

    /** Does nothing if the matrices are empty. Whatever the work allocates ends with each member. */
    void forEach(Work work) {
        long count = matrices.size() == 0 ? 0 : matrices.size() / rows / columns;
        for (long flat = 0; flat < count; flat++) {
            long[] index = new long[leading.length];
            long rest = flat;
            for (int axis = index.length - 1; axis >= 0; axis--) {
                index[axis] = rest % leading[axis];
                rest /= leading[axis];
            }
            try (Scope temporary = Scope.open();
                    Member member = new Member(operation, matrices, index)) {
                work.on(member);
            }
        }
    }
}
