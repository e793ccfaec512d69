package io.chagres.tensor.internal.sparse;

import io.chagres.memory.Scope;
import io.chagres.tensor.Tensor;
import java.util.Arrays;
import java.util.function.UnaryOperator;

/**
 * The columns that any rank has in its share of a batch. Ranks can only add, so each marks its columns in counters that are
 * wide enough for all. Of very many columns, they first find the groups that have any.
 *
 * @param members in rising order
 * @param positions where each of this rank's columns is among them
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
public record Union(int[] members, int[] positions) {
    private static final int MOST_COUNTERS = 1 << 18;
    private static final int GROUP = 64;

    /**
     * Every rank must call it. Column 0 is always a member, so that there is one.
     *
     * @param total adds up an int64 tensor over that many ranks
     */
    public static Union of(int[] columns, int width, int ranks, UnaryOperator<Tensor> total) {
        if (width <= MOST_COUNTERS) {
            return counted(columns, width, ranks, total);
        }
        int[] within = new int[columns.length];
        Arrays.setAll(within, i -> columns[i] / GROUP);
        Union groups = of(within, Math.ceilDiv(width, GROUP), ranks, total);
        Arrays.setAll(within, i -> groups.positions[i] * GROUP + columns[i] % GROUP);
        Union found = counted(within, (long) groups.members.length * GROUP, ranks, total);
        int[] members = found.members;
        Arrays.setAll(members, i -> groups.members[members[i] / GROUP] * GROUP + members[i] % GROUP);
        return found;
    }

    private static Union counted(int[] columns, long width, int ranks, UnaryOperator<Tensor> total) {
        int bits = 1;
        while (ranks >>> bits != 0 && bits < Integer.SIZE / 2) {
            bits *= 2;
        }
        long[] counters = new long[Math.toIntExact(Math.ceilDiv(width * bits, Long.SIZE))];
        counters[0] = 1;
        for (int column : columns) {
            long at = (long) column * bits;
            counters[(int) (at / Long.SIZE)] |= 1L << (at % Long.SIZE);
        }
        if (ranks > 1) {
            try (Scope temporary = Scope.open()) {
                counters = total.apply(Tensor.of(counters)).toLongArray();
            }
        }
        return read(counters, bits, columns);
    }

    /** Leaves one bit of each counter that is above 0, so that a column's position is the number of bits before its own. */
    private static Union read(long[] counters, int bits, int[] columns) {
        long lowest = Long.divideUnsigned(-1, (1L << bits) - 1);
        int[] before = new int[counters.length + 1];
        for (int word = 0; word < counters.length; word++) {
            for (int shift = 1; shift < bits; shift *= 2) {
                counters[word] |= counters[word] >>> shift;
            }
            counters[word] &= lowest;
            before[word + 1] = before[word] + Long.bitCount(counters[word]);
        }
        int[] members = new int[before[counters.length]];
        int found = 0;
        for (int word = 0; word < counters.length; word++) {
            for (long left = counters[word]; left != 0; left &= left - 1) {
                members[found++] = word * (Long.SIZE / bits) + Long.numberOfTrailingZeros(left) / bits;
            }
        }
        int[] positions = new int[columns.length];
        for (int i = 0; i < columns.length; i++) {
            long at = (long) columns[i] * bits;
            int word = (int) (at / Long.SIZE);
            positions[i] = before[word] + Long.bitCount(counters[word] & ((1L << (at % Long.SIZE)) - 1));
        }
        return new Union(members, positions);
    }
}
