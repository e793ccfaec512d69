package io.chagres.tensor.internal.loops;

import io.chagres.tensor.DType;
import org.jspecify.annotations.Nullable;

/**
 * Finds the loop for an operation and a type. A loop may be kept for ever, but an elementwise one is a little faster when it is
 * fetched again after the JVM has warmed up. Any thread may call.
 */
public final class Loops {
    private Loops() {}

    /** The type in which elements of a type are computed. */
    public static DType computeType(DType type) {
        return switch (type) {
            case BOOL, UINT8, INT8, INT16, INT32 -> DType.INT32;
            case FLOAT16, BFLOAT16, FLOAT32 -> DType.FLOAT32;
            case INT64, FLOAT64 -> type;
        };
    }

    /** Operands and result are of the type {@code lane}, except that a test gives bool. */
    public static Loop of(Op op, DType lane) {
        return forms(op, lane).best();
    }

    static TieredLoop forms(Op op, DType lane) {
        return switch (lane) {
            case FLOAT32 -> FloatLoops.of(op);
            case FLOAT64 -> DoubleLoops.of(op);
            case INT32 -> IntLoops.of(op);
            case INT64 -> LongLoops.of(op);
            default -> throw new AssertionError(lane);
        };
    }

    /** The loops over rows of float32 or float64, which {@code RowFormulas} defines. */
    public static RowLoops rows(DType lane) {
        return switch (lane) {
            case FLOAT32 -> FloatRows.INSTANCE;
            case FLOAT64 -> DoubleRows.INSTANCE;
            default -> throw new AssertionError(lane);
        };
    }

    /** Adds or multiplies a run, or takes its largest or least element. */
    public static TieredReduceLoop fold(Op op, DType lane) {
        return switch (lane) {
            case FLOAT32 -> FloatScans.of(op);
            case FLOAT64 -> DoubleScans.of(op);
            case INT32 -> IntScans.of(op);
            case INT64 -> LongScans.of(op);
            default -> throw new AssertionError(lane);
        };
    }

    /** Gives the position of the first element that equals the one sought, or {@code n}. NaN equals NaN. */
    public static TieredReduceLoop search(DType lane) {
        return fold(Op.EQUAL, lane);
    }

    /** The sum of a run of a narrower type as an int64, if a loop takes that without widening the run first. */
    public static @Nullable TieredReduceLoop wideSum(DType type) {
        return switch (type) {
            case BOOL -> ByteScans.Nonzero.SCAN;
            case INT32 -> IntScans.WideSum.SCAN;
            default -> null;
        };
    }

    /** A loop whose operands and result are of a type narrower than its lane, if there is one. */
    public static @Nullable Loop narrow(Op op, DType type) {
        TieredLoop loop = type.byteSize() < Integer.BYTES && !type.isFloating() ? NarrowLoops.of(op, type) : null;
        return loop == null ? null : loop.best();
    }

    public static Loop cast(DType from, DType to) {
        return Casts.of(from, to).best();
    }
}
