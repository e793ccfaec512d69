package io.chagres.tensor.internal.elements;

import io.chagres.tensor.DType;
import io.chagres.tensor.internal.loops.Loop;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.loops.StridedMemory;

/** Which plain numbers an integer type holds. A floating type rounds any number, and to bool all but zero are true. */
public final class Scalars {
    private Scalars() {}

    /** The nearest value of an integer type or of bool. */
    public static long clamp(DType integer, long number) {
        return integer == DType.BOOL
                ? Math.clamp(number, 0, 1)
                : Math.clamp(number, integer.iinfo().min(), integer.iinfo().max());
    }

    static void requireFit(String operation, DType dtype, long number) {
        if (isInteger(dtype) && number != clamp(dtype, number)) {
            throw misfit(operation, dtype, Long.toString(number));
        }
    }

    static void requireFit(String operation, DType dtype, double number) {
        // The cast of 2^63 gives the largest long, which compares equal to it.
        if (isInteger(dtype) && (number >= 0x1p63 || number != (double) clamp(dtype, (long) number))) {
            throw misfit(operation, dtype, Double.toString(number));
        }
    }

    /** Casts int64 to an integer type or bool, and throws where that would wrap. */
    public static Loop exactCast(String operation, DType dtype) {
        Loop cast = Loops.cast(DType.INT64, dtype);
        return (out, o, a, p, b, q, c, r, n) -> {
            for (long i = 0; i < n; i++) {
                long number = StridedMemory.get(Long.BYTES, a, p + i * Long.BYTES);
                if (number != clamp(dtype, number)) {
                    throw misfit(operation, dtype, Long.toString(number));
                }
            }
            cast.run(out, o, a, p, b, q, c, r, n);
        };
    }

    private static boolean isInteger(DType dtype) {
        return !dtype.isFloating() && dtype != DType.BOOL;
    }

    private static IllegalArgumentException misfit(String operation, DType dtype, String number) {
        return new IllegalArgumentException(operation + ": " + number + " does not fit " + dtype
                + ", which holds the whole numbers from " + clamp(dtype, Long.MIN_VALUE) + " to "
                + clamp(dtype, Long.MAX_VALUE) + "; use a type that holds it");
    }
}
