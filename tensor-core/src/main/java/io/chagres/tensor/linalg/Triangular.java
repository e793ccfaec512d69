package io.chagres.tensor.linalg;

import io.chagres.ffi.blas.Factorizations;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.util.Arrays;

/** LU, Cholesky and determinants. */
final class Triangular {
    private Triangular() {}

    static Tensor cholesky(Tensor a) {
        Stack stack = new Stack("cholesky", a, true);
        Tensor lower = stack.result(stack.rows, stack.rows);
        stack.forEach(member -> {
            int minor = Factorizations.potrf(stack.rows, member.lend(member.matrix));
            if (minor != 0) {
                throw member.failure(
                        "is not positive definite: its leading minor of order " + minor + " is not positive");
            }
            Member.triangle(member.matrix, member.of(lower), false);
        });
        return lower;
    }

    static Linalg.Lu lu(Tensor a) {
        Stack stack = new Stack("lu", a, false);
        Tensor p = stack.identities(stack.rows, stack.rows);
        Tensor l = stack.result(stack.rows, stack.shorter);
        Tensor u = stack.result(stack.shorter, stack.columns);
        stack.forEach(member -> {
            int[] swaps = factor(stack, member);
            Member.triangle(member.matrix, member.of(l), false);
            Member.triangle(member.matrix, member.of(u), true);
            int[] order = new int[(int) stack.rows];
            Arrays.setAll(order, row -> row);
            for (int i = 0; i < swaps.length; i++) {
                int moved = order[i];
                order[i] = order[swaps[i] - 1];
                order[swaps[i] - 1] = moved;
                member.of(l).setDouble(1, i, i);
            }
            for (int i = 0; i < order.length; i++) {
                member.of(p).setDouble(1, order[i], i);
            }
        });
        return new Linalg.Lu(p, l, u);
    }

    /** Returns the row, from 1, that each row was swapped with. */
    private static int[] factor(Stack stack, Member member) {
        Tensor pivots = Tensor.zeros(DType.INT32, stack.shorter);
        Factorizations.getrf(stack.rows, stack.columns, member.lend(member.matrix), member.lend(pivots));
        return pivots.toIntArray();
    }

    static Tensor det(Tensor a) {
        Stack stack = new Stack("det", a, true);
        Tensor result = stack.result().addInPlace(1);
        stack.forEach(member -> {
            Product product = determinant(stack, member);
            member.of(result).setDouble(Math.scalb(product.fraction, product.exponent));
        });
        return result;
    }

    static Linalg.Slogdet slogdet(Tensor a) {
        Stack stack = new Stack("slogdet", a, true);
        Tensor sign = stack.result().addInPlace(1);
        Tensor logarithm = stack.result();
        stack.forEach(member -> {
            Product product = determinant(stack, member);
            member.of(sign).setDouble(Math.signum(product.fraction));
            member.of(logarithm).setDouble(Math.log(Math.abs(product.fraction)) + product.exponent * Math.log(2));
        });
        return new Linalg.Slogdet(sign, logarithm);
    }

    /** {@code fraction * 2^exponent}, which cannot overflow on the way. */
    private record Product(double fraction, int exponent) {}

    private static Product determinant(Stack stack, Member member) {
        int[] swaps = factor(stack, member);
        double fraction = 1;
        int exponent = 0;
        for (int i = 0; i < swaps.length; i++) {
            double pivot = member.matrix.getDouble(i, i);
            if (pivot == 0) {
                return new Product(0, 0);
            }
            fraction *= Math.scalb(swaps[i] == i + 1 ? pivot : -pivot, -Math.getExponent(pivot));
            exponent += Math.getExponent(pivot) + Math.getExponent(fraction);
            fraction = Math.scalb(fraction, -Math.getExponent(fraction));
        }
        return new Product(fraction, exponent);
    }
}
