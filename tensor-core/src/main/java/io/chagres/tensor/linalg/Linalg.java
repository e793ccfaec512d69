package io.chagres.tensor.linalg;

import io.chagres.ffi.blas.Factorizations.Vectors;
import io.chagres.memory.Keepable;
import io.chagres.memory.Scope;
import io.chagres.tensor.Tensor;
import java.util.List;

/**
 * Linear algebra on stacks of matrices, which are a tensor's last two axes. Any thread may call, virtual ones too.
 *
 * <p>Results have the operand's floating type, or float64 for integers. Every method throws {@link
 * IllegalArgumentException} for a wrong shape, NaN, infinity or a tensor that records gradients, and {@link
 * ArithmeticException} for a matrix that has no such result.
 */
public final class Linalg {
    private Linalg() {}

    /** The determinant is {@code sign * exp(logabsdet)}. */
    public record Slogdet(Tensor sign, Tensor logabsdet) implements Keepable {
        @Override
        public void moveOutOf(Scope scope) {
            List.of(sign, logabsdet).forEach(scope::keep);
        }
    }

    /** {@code a = p l u}, where {@code p} is a permutation matrix and {@code l} has ones on its diagonal. */
    public record Lu(Tensor p, Tensor l, Tensor u) implements Keepable {
        @Override
        public void moveOutOf(Scope scope) {
            List.of(p, l, u).forEach(scope::keep);
        }
    }

    /** {@code a = q r}. */
    public record Qr(Tensor q, Tensor r) implements Keepable {
        @Override
        public void moveOutOf(Scope scope) {
            List.of(q, r).forEach(scope::keep);
        }
    }

    /** {@code a = u diag(s) vh}, with the largest of {@code s} first. */
    public record Svd(Tensor u, Tensor s, Tensor vh) implements Keepable {
        @Override
        public void moveOutOf(Scope scope) {
            List.of(u, s, vh).forEach(scope::keep);
        }
    }

    /** The eigenvalues ascend, and the eigenvectors are columns. */
    public record Eigh(Tensor eigenvalues, Tensor eigenvectors) implements Keepable {
        @Override
        public void moveOutOf(Scope scope) {
            List.of(eigenvalues, eigenvectors).forEach(scope::keep);
        }
    }

    /** The solution, with the rank and the singular values of the matrix. */
    public record Lstsq(Tensor solution, long rank, Tensor singularValues) implements Keepable {
        @Override
        public void moveOutOf(Scope scope) {
            List.of(solution, singularValues).forEach(scope::keep);
        }
    }

    /**
     * Solves {@code a x = b} by LU with partial pivoting. As in NumPy 2, {@code b} is a vector if it has one axis and a
     * stack of matrices otherwise, and leading axes broadcast.
     */
    public static Tensor solve(Tensor a, Tensor b) {
        return Solve.of("solve", a, b);
    }

    public static Tensor inv(Tensor a) {
        return Solve.inverse(a);
    }

    public static Tensor det(Tensor a) {
        return Triangular.det(a);
    }

    /** The determinant without overflow. A singular matrix gives 0 and negative infinity. */
    public static Slogdet slogdet(Tensor a) {
        return Triangular.slogdet(a);
    }

    /** LU with partial pivoting, of any shape and rank. */
    public static Lu lu(Tensor a) {
        return Triangular.lu(a);
    }

    /** The lower factor of a positive definite matrix, of which the lower triangle is used. */
    public static Tensor cholesky(Tensor a) {
        return Triangular.cholesky(a);
    }

    /** The reduced form, in which {@code q} has no more columns than {@code a}. */
    public static Qr qr(Tensor a) {
        return Orthogonal.qr(a, false);
    }

    /** With {@code complete}, {@code q} is square. */
    public static Qr qr(Tensor a, boolean complete) {
        return Orthogonal.qr(a, complete);
    }

    /** As in NumPy, {@code u} and {@code vh} are square. */
    public static Svd svd(Tensor a) {
        return svd(a, true);
    }

    /** Without {@code fullMatrices}, there are only as many vectors as singular values. */
    public static Svd svd(Tensor a, boolean fullMatrices) {
        return Orthogonal.svd("svd", a, fullMatrices ? Vectors.ALL : Vectors.SOME);
    }

    public static Tensor svdvals(Tensor a) {
        return Orthogonal.svd("svdvals", a, Vectors.NONE).s();
    }

    /** Of a symmetric matrix, of which the lower triangle is used. */
    public static Eigh eigh(Tensor a) {
        return Orthogonal.eigh("eigh", a, true);
    }

    public static Tensor eigvalsh(Tensor a) {
        return Orthogonal.eigh("eigvalsh", a, false).eigenvalues();
    }

    /**
     * The {@code x} of least norm among those that bring {@code a x} closest to {@code b}, for one matrix of any rank.
     * Singular values below the largest times the type's epsilon times the longer side count as zero.
     */
    public static Lstsq lstsq(Tensor a, Tensor b) {
        return LeastSquares.of(a, b);
    }
}
