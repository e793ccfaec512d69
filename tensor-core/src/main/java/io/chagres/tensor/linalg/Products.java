package io.chagres.tensor.linalg;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import java.util.Arrays;
import java.util.List;

/** The products and powers that are made of tensor operations, and so take any type and pass gradients on. */
final class Products {
    private Products() {}

    static Tensor outer(Tensor a, Tensor b) {
        if (a.requireOpen("outer").ndim() != 1 || b.requireOpen("outer").ndim() != 1) {
            throw misfit("outer", a, b, "each must have one axis");
        }
        return a.expandDims(1).multiply(b);
    }

    static Tensor cross(Tensor a, Tensor b, int axis) {
        return Composite.of("cross", List.of(a, b), () -> {
            if (!hasTriples(a, axis) || !hasTriples(b, axis)) {
                throw misfit("cross", a, b, "axis " + axis + " of each must have the size 3");
            }
            Tensor u = a.moveaxis(axis, -1);
            Tensor v = b.moveaxis(axis, -1);
            Tensor turned = u.multiply(v.roll(-1, -1)).subtract(u.roll(-1, -1).multiply(v));
            return turned.roll(-1, -1).moveaxis(-1, axis).contiguous();
        });
    }

    private static boolean hasTriples(Tensor vectors, int axis) {
        return axis >= -vectors.ndim() && axis < vectors.ndim() && vectors.size(axis) == 3;
    }

    private static IllegalArgumentException misfit(String operation, Tensor a, Tensor b, String why) {
        return new IllegalArgumentException(operation + ": cannot multiply " + Arrays.toString(a.shape()) + " by "
                + Arrays.toString(b.shape()) + ": " + why);
    }

    static Tensor matrixPower(Tensor a, long exponent) {
        if (Composite.requireMatrices("matrixPower", a).size(-1) != a.size(-2)) {
            throw misfit("matrixPower", a, a, "the last two axes must be a square matrix");
        }
        return Composite.of("matrixPower", List.of(a), () -> {
            if (exponent == 0) { // Chosen from the input, so that it has a gradient, of zero.
                return Tensor.ones(DType.BOOL).where(Tensor.eye(a.dtype(), a.size(-1), a.size(-1)), a);
            }
            Tensor base = exponent < 0 ? Solve.inverse(a) : a;
            long bits = Math.abs(exponent);
            Tensor power = bits == 1 ? base.copy() : base;
            for (long bit = Long.highestOneBit(bits) >>> 1; bit != 0; bit >>>= 1) {
                power = power.matmul(power);
                power = (bits & bit) == 0 ? power : power.matmul(base);
            }
            return power;
        });
    }
}
