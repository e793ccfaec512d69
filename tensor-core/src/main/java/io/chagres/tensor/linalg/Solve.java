package io.chagres.tensor.linalg;

import io.chagres.ffi.blas.BlasLibrary;
import io.chagres.ffi.blas.Lapack;
import io.chagres.ffi.blas.Matrix;
import io.chagres.ffi.blas.Precision;
import io.chagres.memory.Scope;
import io.chagres.memory.internal.Loan;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.util.Arrays;

/** Square systems. LAPACK overwrites its arguments and wants them by column, so each is copied to work space. */
final class Solve {
    private final String operation;
    private final Tensor factors;
    private final Tensor columns;
    private final Tensor pivots;

    private Solve(String operation, DType working, long n, long count) {
        this.operation = operation;
        this.factors = Tensor.zeros(working, n, n);
        this.columns = Tensor.zeros(working, count, n);
        this.pivots = Tensor.zeros(DType.INT32, n);
    }

    static Tensor inverse(Tensor a) {
        Stack stack = new Stack("inv", a, true);
        try (Scope temporary = Scope.open()) {
            return temporary.keep(of("inv", a, Tensor.eye(stack.dtype, stack.rows, stack.rows)));
        }
    }

    static Tensor of(String operation, Tensor a, Tensor b) {
        check(a.requireOpen("solve"), b.requireOpen("solve"));
        Tensor sides = b.ndim() == 1 ? b.reshape(b.size(), 1) : b;
        long[] shape = solutionShape(a, sides);
        DType dtype = floating(a.dtype()).promote(floating(b.dtype()));
        BlasLibrary.require("solve");
        Tensor result = Tensor.zeros(dtype, shape);
        if (result.size() > 0) {
            long[] stack = shape.clone();
            stack[stack.length - 1] = a.size(-1);
            try (Scope temporary = Scope.open()) {
                new Solve(operation, dtype.promote(DType.FLOAT32), a.size(-1), sides.size(-1))
                        .each(a.broadcastTo(stack), sides.broadcastTo(shape), result, "");
            }
        }
        return b.ndim() == 1 ? result.select(-1, 0) : result;
    }

    private static void check(Tensor a, Tensor b) {
        if (a.ndim() < 2 || a.size(-1) != a.size(-2)) {
            throw refuse(a, b, "the last two axes of a must be a square matrix");
        }
        if (b.ndim() == 0 || b.size(Math.max(b.ndim() - 2, 0)) != a.size(-1)) {
            throw refuse(a, b, "b must have " + a.size(-1) + " rows");
        }
        if (a.requiresGrad() || b.requiresGrad()) {
            throw refuse(a, b, "gradients cannot flow through solve; pass detach()");
        }
    }

    private static long[] solutionShape(Tensor a, Tensor b) {
        long[] shape = (a.ndim() > b.ndim() ? a : b).shape();
        shape[shape.length - 1] = b.size(-1);
        for (int axis = -3; axis >= -Math.min(a.ndim(), b.ndim()); axis--) {
            if (a.size(axis) != b.size(axis) && a.size(axis) != 1 && b.size(axis) != 1) {
                throw refuse(a, b, "leading sizes " + a.size(axis) + " and " + b.size(axis) + " do not broadcast");
            }
            shape[shape.length + axis] = a.size(axis) == 1 ? b.size(axis) : a.size(axis);
        }
        return shape;
    }

    private static DType floating(DType dtype) {
        return dtype.isFloating() ? dtype : DType.FLOAT64;
    }

    private static IllegalArgumentException refuse(Tensor a, Tensor b, String why) {
        return new IllegalArgumentException("solve: cannot solve " + Arrays.toString(a.shape()) + " for "
                + Arrays.toString(b.shape()) + ": " + why);
    }

    /** {@code member} is the position in the stack, for errors. */
    private void each(Tensor a, Tensor b, Tensor x, String member) {
        if (a.ndim() > 2) {
            for (long i = 0; i < a.size(0); i++) {
                each(a.select(0, i), b.select(0, i), x.select(0, i), member + "[" + i + "]");
            }
            return;
        }
        load(factors, a, "a" + member);
        load(columns, b, "b" + member);
        int zeroPivot = gesv();
        if (zeroPivot != 0) {
            throw new ArithmeticException(operation + ": the matrix a" + member + " is singular: pivot " + zeroPivot
                    + " of " + a.size(0) + " is exactly zero");
        }
        x.copyFrom(columns.matrixTranspose());
    }

    private void load(Tensor work, Tensor matrix, String name) {
        work.copyFrom(matrix.matrixTranspose());
        Member.requireFinite(operation, name, work.matrixTranspose());
    }

    private int gesv() {
        long n = pivots.size();
        try (Loan a = Loan.of(factors.segment());
                Loan b = Loan.of(columns.segment());
                Loan order = Loan.of(pivots.segment())) {
            return Lapack.gesv(
                    factors.dtype() == DType.FLOAT32 ? Precision.SINGLE : Precision.DOUBLE,
                    new Matrix(a.segment(), 0, n, n, 1, n),
                    new Matrix(b.segment(), 0, n, columns.size(0), 1, n),
                    order.segment());
        }
    }
}
