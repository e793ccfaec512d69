package io.chagres.collectives;

import io.chagres.tensor.DType;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * What a rank says that it is doing, as two words. The first holds the operation, type and reduction in a byte each, a
 * byte of flags, and the root. The second is the number of elements. The codes are the enums' positions, which {@link
 * Hello} makes sure are the same on all ranks.
 */
@SuppressWarnings("EnumOrdinal") // See above.
final class Signature {
    static final int BYTES = 16;
    static final ValueLayout.OfLong WORD = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);

    /** Set by a rank that has seen or heard of a claim unlike its own. */
    static final long DISPUTED = 1L << 24;

    /** The two words of a receive that takes any tensor. */
    static final long ANY_TENSOR = of(Operation.RECEIVE, DType.UINT8, Reduction.SUM, 0);

    static final long ANY_COUNT = -1;

    private static final long OPERATION = 0xff;

    private Signature() {}

    static long of(Operation operation, DType type, Reduction reduction, int root) {
        return operation.ordinal() | (long) type.ordinal() << 8 | (long) reduction.ordinal() << 16 | (long) root << 32;
    }

    static void write(MemorySegment to, long offset, long claim, long count) {
        to.set(WORD, offset, claim);
        to.set(WORD, offset + Long.BYTES, count);
    }

    static boolean isPairwise(long claim) {
        return (claim & OPERATION) <= Operation.RECEIVE.ordinal();
    }

    /** Null unless the claim is a send. */
    static @Nullable DType sentType(long claim) {
        for (DType type : DType.values()) {
            if (claim == of(Operation.SEND, type, Reduction.SUM, 0)) {
                return type;
            }
        }
        return null;
    }

    /** The receive that fits a send, and the other way round. */
    static long counterpart(long pairwise) {
        return pairwise ^ Operation.SEND.ordinal() ^ Operation.RECEIVE.ordinal();
    }

    static String describe(MemorySegment from, long offset) {
        long claim = from.get(WORD, offset);
        Operation operation;
        DType type;
        Reduction reduction;
        try {
            operation = Operation.values()[(int) (claim & OPERATION)];
            type = DType.values()[(int) (claim >> 8 & 0xff)];
            reduction = Reduction.values()[(int) (claim >> 16 & 0xff)];
        } catch (ArrayIndexOutOfBoundsException e) {
            return "something garbled";
        }
        if (operation == Operation.BARRIER || from.get(WORD, offset + Long.BYTES) == ANY_COUNT) {
            return operation.method;
        }
        return operation.method + (operation.reduces() ? " (" + reduction + ")" : "") + " of "
                + from.get(WORD, offset + Long.BYTES) + " " + type
                + (operation.hasRoot() ? " with root " + (claim >> 32) : "");
    }
}
