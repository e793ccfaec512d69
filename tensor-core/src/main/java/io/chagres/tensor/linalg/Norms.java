package io.chagres.tensor.linalg;

import io.chagres.ffi.blas.Factorizations.Vectors;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.loops.Loops;
import java.util.List;
import java.util.function.Supplier;

/** Norms of vectors and of matrices. Those that need no singular values pass gradients on. */
final class Norms {
    private Norms() {}

    static Tensor ofVectors(Tensor x, double order, int[] axes, boolean keepdims) {
        return Composite.of("vectorNorm", List.of(x), () -> {
            if (Double.isNaN(order)) {
                throw new IllegalArgumentException("vectorNorm: the order is NaN");
            }
            DType dtype = Composite.real(x.dtype());
            Tensor norms = Composite.as(
                    ofSizes(Composite.as(x, Loops.computeType(dtype)).abs(), order, axes), dtype);
            return keepdims ? norms : norms.squeeze(axes);
        });
    }

    /** With the reduced axes at size 1. */
    private static Tensor ofSizes(Tensor sizes, double order, int[] axes) {
        if (order == 1 || (sizes.size() == 0 && order > 0)) {
            return sizes.keepdims().sum(axes);
        }
        if (order == 0) {
            return sizes.isnan()
                    .where(Tensor.ones(sizes.dtype()), sizes.sign())
                    .keepdims()
                    .sum(axes);
        }
        Tensor extreme =
                order > 0 ? sizes.keepdims().max(axes) : sizes.keepdims().min(axes);
        if (Double.isInfinite(order)) {
            return extreme;
        }
        // Dividing by the extreme keeps the powers in range. If that is 0, infinite or NaN, so is the norm.
        Tensor one = Tensor.ones(sizes.dtype());
        Tensor ordinary = extreme.isfinite().logicalAnd(extreme.notEqual(0));
        Tensor scale = ordinary.where(extreme.detach(), one);
        Tensor scaled = sizes.detach().divide(scale);
        Tensor root =
                ordinary.where(scaled.pow(order).keepdims().sum(axes), one).pow(1 / order);
        Tensor norms = root.multiply(scale);
        if (sizes.requiresGrad()) {
            norms = norms.add(zeroWithDerivatives(sizes, scaled.divide(root).pow(order - 1), ordinary, axes));
        }
        return ordinary.where(norms, extreme);
    }

    /**
     * A sum that is 0, and has the given derivatives where the norm is ordinary, apart from 0 at a size of 0. The chain rule
     * would multiply by the scale, which can overflow, and below order 1 would give NaN at 0.
     */
    private static Tensor zeroWithDerivatives(Tensor sizes, Tensor derivatives, Tensor ordinary, int[] axes) {
        Tensor zero = Tensor.zeros(sizes.dtype());
        Tensor counts = ordinary.logicalAnd(sizes.isfinite()).logicalAnd(sizes.notEqual(0));
        Tensor finite = counts.where(derivatives.minimum(sizes.dtype().finfo().max()), zero);
        return counts.where(sizes.subtract(sizes.detach()), zero)
                .multiply(finite)
                .keepdims()
                .sum(axes);
    }

    static Tensor ofMatrices(Tensor a, String order, boolean keepdims) {
        Composite.requireMatrices("matrixNorm", a);
        return switch (order) {
            case "fro" -> ofVectors(a, 2, new int[] {-2, -1}, keepdims);
            case "nuc" -> finish(a, keepdims, () -> singularValues(a).sum(-1));
            default ->
                throw new IllegalArgumentException(
                        "matrixNorm: the order is '" + order + "', but must be fro, nuc or a number");
        };
    }

    static Tensor ofMatrices(Tensor a, double order, boolean keepdims) {
        Composite.requireMatrices("matrixNorm", a);
        double size = Math.abs(order);
        if (size != 1 && size != 2 && size != Double.POSITIVE_INFINITY) {
            throw new IllegalArgumentException(
                    "matrixNorm: the order is " + order + ", but must be 1, 2, infinity or their negative");
        }
        return finish(a, keepdims, () -> {
            Tensor candidates = size == 2 ? singularValues(a) : ofVectors(a, 1, new int[] {size == 1 ? -2 : -1}, false);
            return ofVectors(candidates, Math.copySign(Double.POSITIVE_INFINITY, order), new int[] {-1}, false);
        });
    }

    private static Tensor singularValues(Tensor a) {
        return Orthogonal.svd("matrixNorm", a, Vectors.NONE).s();
    }

    private static Tensor finish(Tensor a, boolean keepdims, Supplier<Tensor> norms) {
        Tensor result = Composite.of("matrixNorm", List.of(a), norms);
        return keepdims ? result.expandDims(-1).expandDims(-1) : result;
    }
}
