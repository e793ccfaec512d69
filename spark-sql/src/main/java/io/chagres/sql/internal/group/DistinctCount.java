package io.chagres.sql.internal.group;

/** Estimates how many different hashes it has seen, to about 1% from 100,000 on. It is a HyperLogLog. For one thread. */
final class DistinctCount {
    private static final int INDEX_BITS = 14;
    private static final int REGISTERS = 1 << INDEX_BITS;
    private static final double BIAS = 0.7213 / (1 + 1.079 / REGISTERS);

    private final byte[] registers = new byte[REGISTERS];

    void add(int hash) {
        int index = hash >>> (Integer.SIZE - INDEX_BITS);
        int rank = Integer.numberOfTrailingZeros(hash | 1 << (Integer.SIZE - INDEX_BITS)) + 1;
        registers[index] = (byte) Math.max(registers[index], rank);
    }

    double estimate() {
        long sum = 0;
        for (byte register : registers) {
            sum += 1L << (Integer.SIZE - register);
        }
        return BIAS * REGISTERS * REGISTERS * 0x1p32 / (double) sum;
    }
}
