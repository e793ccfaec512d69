package io.chagres.tensor.linalg;

import io.chagres.ffi.blas.Factorizations;
import io.chagres.ffi.blas.Factorizations.Vectors;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import java.util.Arrays;
import java.util.List;

/** Least squares, the pseudo-inverse and the rank, through the singular value decomposition. */
final class LeastSquares {
    private LeastSquares() {}

    static Linalg.Lstsq of(Tensor a, Tensor b) {
        b.requireOpen("lstsq");
        if (a.requireOpen("lstsq").ndim() != 2 || b.ndim() < 1 || b.ndim() > 2 || b.size(0) != a.size(0)) {
            throw new IllegalArgumentException("lstsq: cannot fit " + Arrays.toString(a.shape()) + " to "
                    + Arrays.toString(b.shape()) + ": a must be one matrix, and b a vector or matrix of as many rows");
        }
        Stack stack = new Stack("lstsq", a, false);
        Tensor sides = b.ndim() == 1 ? b.expandDims(1) : b;
        DType dtype = stack.dtype.promote(new Stack("lstsq", sides, false).dtype);
        Member.requireFinite("lstsq", "b", sides);
        Tensor solution = Tensor.zeros(dtype, stack.columns, sides.size(1));
        Tensor singular = Tensor.zeros(dtype, stack.shorter);
        long longer = Math.max(stack.rows, stack.columns);
        double cutoff = (double) longer * (dtype == DType.FLOAT64 ? Math.ulp(1.0) : Math.ulp(1f));
        long[] rank = {0};
        stack.forEach(member -> {
            Tensor work = Member.byColumn(longer, Math.max(sides.size(1), 1)); // LAPACK needs a side.
            Tensor used = work.narrow(1, 0, sides.size(1));
            used.narrow(0, 0, stack.rows).copyFrom(sides);
            Tensor values = Tensor.zeros(DType.FLOAT64, stack.shorter);
            Tensor found = Tensor.zeros(DType.INT32);
            member.requireConverged(Factorizations.gelsd(
                    stack.rows,
                    stack.columns,
                    work.size(1),
                    member.lend(member.matrix),
                    member.lend(work),
                    member.lend(values),
                    cutoff,
                    member.lend(found),
                    member::space));
            solution.copyFrom(used.narrow(0, 0, stack.columns));
            singular.copyFrom(values);
            rank[0] = found.getLong();
        });
        return new Linalg.Lstsq(b.ndim() == 1 ? solution.select(1, 0) : solution, rank[0], singular);
    }

    /** NumPy's share of the largest singular value below which one counts as zero. The half types take float32's. */
    static double tolerance(String operation, Tensor a) {
        DType dtype =
                Composite.real(Composite.requireMatrices(operation, a).dtype()).promote(DType.FLOAT32);
        return (double) Math.max(a.size(-2), a.size(-1)) * dtype.finfo().eps();
    }

    static Tensor pseudoInverse(Tensor a, double tolerance) {
        return Composite.of("pinv", List.of(a), () -> {
            Linalg.Svd svd = Orthogonal.svd("pinv", Composite.as(a, DType.FLOAT64), Vectors.SOME);
            Tensor inverses =
                    isSignificant(svd.s(), tolerance).where(svd.s().reciprocal(), Tensor.zeros(DType.FLOAT64));
            Tensor result = svd.vh()
                    .matrixTranspose()
                    .multiply(inverses.expandDims(-2))
                    .matmul(svd.u().matrixTranspose());
            return Composite.as(result, Composite.real(a.dtype()));
        });
    }

    static Tensor rank(Tensor a, double tolerance) {
        return Composite.of("matrixRank", List.of(a.requireOpen("matrixRank").detach()), () -> {
            Tensor values = Orthogonal.svd("matrixRank", Composite.as(a.detach(), DType.FLOAT64), Vectors.NONE)
                    .s();
            return isSignificant(values, tolerance).countNonzero(-1);
        });
    }

    private static Tensor isSignificant(Tensor singularValues, double tolerance) {
        return singularValues.greater(singularValues.slice(-1, 0, 1, 1).multiply(tolerance));
    }
}
