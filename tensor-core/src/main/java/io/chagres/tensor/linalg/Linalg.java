package io.chagres.tensor.linalg;

import io.chagres.ffi.blas.Factorizations.Vectors;
import io.chagres.memory.Keepable;
import io.chagres.memory.Scope;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import java.util.List;

/**
 * Linear algebra on stacks of matrices, which are a tensor's last two axes. Any thread may call, virtual ones too.
 *
 * <p>Every result is a new tensor, except that {@link #diagonal} gives a view. A wrong shape throws {@link
 * IllegalArgumentException}.
 *
 * <p>The factorizations, and the methods that rest on them, give the operand's floating type, or float64 for integers.
 * They also throw {@link IllegalArgumentException} for NaN, infinity or a tensor that records gradients, and {@link
 * ArithmeticException} for a matrix that has no such result. The products, and the norms that need no singular values,
 * take any values and pass gradients on.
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

    /** The inverse of each square matrix, in the same shape. A singular one throws {@link ArithmeticException}. */
    public static Tensor inv(Tensor a) {
        return Solve.inverse(a);
    }

    /** The determinant of each square matrix, without the last two axes. A singular one gives 0. */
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

    /** The singular values of each matrix, the largest first, along one axis in place of the last two. */
    public static Tensor svdvals(Tensor a) {
        return Orthogonal.svd("svdvals", a, Vectors.NONE).s();
    }

    /** Of a symmetric matrix, of which the lower triangle is used. */
    public static Eigh eigh(Tensor a) {
        return Orthogonal.eigh("eigh", a, true);
    }

    /** The eigenvalues that {@link #eigh} gives, along one axis in place of the last two. */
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

    /** Like {@link #cholesky(Tensor)}. With {@code upper}, it gives the upper factor, from the upper triangle. */
    public static Tensor cholesky(Tensor a, boolean upper) {
        Composite.requireMatrices("cholesky", a);
        return upper
                ? Composite.of(
                        "cholesky",
                        List.of(a),
                        () -> cholesky(a.matrixTranspose()).matrixTranspose().contiguous())
                : cholesky(a);
    }

    /** {@link #pinv(Tensor, double)} with the longer side times the type's epsilon, which is at most float32's. */
    public static Tensor pinv(Tensor a) {
        return pinv(a, LeastSquares.tolerance("pinv", a));
    }

    /**
     * The Moore-Penrose pseudo-inverse of each matrix, with the last two axes swapped in its shape. Singular values up to
     * {@code rtol} times the largest count as zero.
     */
    public static Tensor pinv(Tensor a, double rtol) {
        return LeastSquares.pseudoInverse(a, rtol);
    }

    /** {@link #matrixRank(Tensor, double)} with the tolerance of {@link #pinv(Tensor)}. */
    public static Tensor matrixRank(Tensor a) {
        return matrixRank(a, LeastSquares.tolerance("matrixRank", a));
    }

    /** How many singular values of each matrix exceed {@code rtol} times the largest, as int64 without the last two axes. */
    public static Tensor matrixRank(Tensor a, double rtol) {
        return LeastSquares.rank(a, rtol);
    }

    /**
     * Each square matrix multiplied by itself, in its own type and shape. The exponent 0 gives the identity, and a negative
     * one gives a power of {@link #inv}, with that method's type and errors.
     */
    public static Tensor matrixPower(Tensor a, long exponent) {
        return Products.matrixPower(a, exponent);
    }

    /** The matrix of all products of an element of one vector with one of the other, in the promoted type. */
    public static Tensor outer(Tensor a, Tensor b) {
        return Products.outer(a, b);
    }

    /** {@link #cross(Tensor, Tensor, int)} along the last axis. */
    public static Tensor cross(Tensor a, Tensor b) {
        return cross(a, b, -1);
    }

    /** The cross products of the vectors along an axis of size 3, in the promoted type. The other axes broadcast. */
    public static Tensor cross(Tensor a, Tensor b, int axis) {
        return Products.cross(a, b, axis);
    }

    /** The same view as {@link Tensor#diagonal(long)} gives. */
    public static Tensor diagonal(Tensor a, long offset) {
        return a.diagonal(offset);
    }

    /** {@link #trace(Tensor, long)} for the main diagonal. */
    public static Tensor trace(Tensor a) {
        return trace(a, 0);
    }

    /** The sum of a {@linkplain Tensor#diagonal(long) diagonal} of each matrix, in the type that {@link Tensor#sum} gives. */
    public static Tensor trace(Tensor a, long offset) {
        return Composite.requireMatrices("trace", a).diagonal(offset).sum(-1);
    }

    /** The Euclidean norm of all elements, as a tensor with no axes. */
    public static Tensor vectorNorm(Tensor x) {
        return vectorNorm(x, 2);
    }

    /**
     * The norm {@code sum(|x|^order)^(1/order)} over the given axes, which are dropped; none means all. The order 0 counts
     * the elements that are not zero, and the infinities give the largest and the least size. Integers and bool give
     * float64. The powers neither overflow nor vanish on the way.
     */
    public static Tensor vectorNorm(Tensor x, double order, int... axes) {
        return vectorNorm(x, order, axes, false);
    }

    /** Like {@link #vectorNorm(Tensor, double, int...)}. With {@code keepdims}, the reduced axes stay at size 1. */
    public static Tensor vectorNorm(Tensor x, double order, int[] axes, boolean keepdims) {
        return Norms.ofVectors(x, order, axes, keepdims);
    }

    /** The Frobenius norm of each matrix, without the last two axes. Integers and bool give float64. */
    public static Tensor matrixNorm(Tensor a) {
        return matrixNorm(a, "fro");
    }

    /** Like {@link #matrixNorm(Tensor)}, for the order {@code fro} or {@code nuc}, which is the sum of the singular values. */
    public static Tensor matrixNorm(Tensor a, String order) {
        return matrixNorm(a, order, false);
    }

    /** Like {@link #matrixNorm(Tensor, String)}. With {@code keepdims}, the last two axes stay at size 1. */
    public static Tensor matrixNorm(Tensor a, String order, boolean keepdims) {
        return Norms.ofMatrices(a, order, keepdims);
    }

    /**
     * Like {@link #matrixNorm(Tensor)}, for a numbered order. 1 gives the largest sum of sizes in a column, infinity that in
     * a row, and 2 the largest singular value. Their negatives give the least, and any other order is refused.
     */
    public static Tensor matrixNorm(Tensor a, double order) {
        return matrixNorm(a, order, false);
    }

    /** Like {@link #matrixNorm(Tensor, double)}. With {@code keepdims}, the last two axes stay at size 1. */
    public static Tensor matrixNorm(Tensor a, double order, boolean keepdims) {
        return Norms.ofMatrices(a, order, keepdims);
    }
}
