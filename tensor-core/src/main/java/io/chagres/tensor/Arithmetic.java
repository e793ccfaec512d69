package io.chagres.tensor;

import java.util.Locale;

/**
 * Elementwise operations on two tensors, each with its loops and its derivative. A narrower floating type is computed
 * in doubles, which for these operations gives the correctly rounded result. Integers wrap.
 */
enum Arithmetic {
    ADD {
        @Override
        void apply(double[] a, double[] b, int count) {
            for (int i = 0; i < count; i++) {
                a[i] += b[i];
            }
        }

        @Override
        void apply(long[] a, long[] b, int count) {
            for (int i = 0; i < count; i++) {
                a[i] += b[i];
            }
        }

        @Override
        Tensor record(Tensor result, Tensor a, Tensor b) {
            return Node.record(result, a, slope -> slope, b, slope -> slope);
        }
    },

    SUBTRACT {
        @Override
        void apply(double[] a, double[] b, int count) {
            for (int i = 0; i < count; i++) {
                a[i] -= b[i];
            }
        }

        @Override
        void apply(long[] a, long[] b, int count) {
            for (int i = 0; i < count; i++) {
                a[i] -= b[i];
            }
        }

        @Override
        Tensor record(Tensor result, Tensor a, Tensor b) {
            return Node.record(result, a, slope -> slope, b, slope -> slope.multiply(-1));
        }
    },

    MULTIPLY {
        @Override
        void apply(double[] a, double[] b, int count) {
            for (int i = 0; i < count; i++) {
                a[i] *= b[i];
            }
        }

        @Override
        void apply(long[] a, long[] b, int count) {
            for (int i = 0; i < count; i++) {
                a[i] *= b[i];
            }
        }

        @Override
        Tensor record(Tensor result, Tensor a, Tensor b) {
            Saved left = new Saved("multiply", a);
            Saved right = new Saved("multiply", b);
            return Node.record(result, a, slope -> slope.multiply(right.get()), b, slope -> slope.multiply(left.get()));
        }
    };

    private final String operation = name().toLowerCase(Locale.ROOT);

    /** Leaves the results in {@code a}. */
    abstract void apply(double[] a, double[] b, int count);

    abstract void apply(long[] a, long[] b, int count);

    void apply(Tile a, Tile b, int count) {
        if (a.isReal()) {
            apply(a.reals(), b.reals(), count);
        } else {
            apply(a.integers(), b.integers(), count);
        }
    }

    abstract Tensor record(Tensor result, Tensor a, Tensor b);

    Tensor of(Tensor a, Tensor b) {
        DType dtype = a.requireOpen(operation)
                .dtype()
                .promote(b.requireOpen(operation).dtype());
        if (this == SUBTRACT && dtype == DType.BOOL) {
            throw new IllegalArgumentException(
                    "subtract: it is not defined for two bool tensors; cast one with astype");
        }
        long[] shape = Shapes.broadcast(operation, a.layout.shape, b.layout.shape, 0);
        Tensor result = Creation.uninitialized(operation, dtype, shape);
        Tile left = new Tile(dtype, result.size());
        Tile right = new Tile(dtype, result.size());
        StridedIterator run = new StridedIterator(
                Tile.LENGTH,
                result.layout,
                a.layout.broadcastTo(operation, shape),
                b.layout.broadcastTo(operation, shape));
        while (run.next()) {
            left.load(a, run, 1);
            right.load(b, run, 2);
            apply(left, right, (int) run.count());
            left.store(result, run, 0);
        }
        return a.requiresGrad() || b.requiresGrad() ? record(result, a, b) : result;
    }

    /** As in NumPy 2, a number takes the tensor's type if that is of its kind or higher. */
    Tensor of(Tensor a, double number) {
        Tensor b = scalar(a, a.dtype().isFloating() ? a.dtype() : DType.FLOAT64);
        b.setDouble(number);
        return of(a, b);
    }

    Tensor of(Tensor a, long number) {
        Tensor b = scalar(a, a.dtype() == DType.BOOL ? DType.INT64 : a.dtype());
        b.setLong(number);
        if (!b.dtype().isFloating() && b.getLong() != number) {
            throw new IllegalArgumentException(
                    operation + ": " + number + " does not fit " + b.dtype() + "; cast the tensor with astype");
        }
        return of(a, b);
    }

    private Tensor scalar(Tensor operand, DType dtype) {
        operand.requireOpen(operation);
        return Creation.uninitialized(operation, dtype, new long[0]);
    }
}
