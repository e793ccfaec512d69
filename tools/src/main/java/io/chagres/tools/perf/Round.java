package io.chagres.tools.perf;

import io.chagres.tools.cli.Subcommand;
import java.nio.ByteBuffer;

/**
 * One run at one size. It ends after its iterations, on each queue pair, or after its time.
 *
 * @param nanos 0 for no limit of time
 * @param shown false for a warm-up
 */
record Round(long size, long iterations, long nanos, boolean shown) {
    static Round timed(long size, long nanos, boolean shown) {
        return new Round(size, Long.MAX_VALUE, nanos, shown);
    }

    boolean isLate(long start) {
        return nanos > 0 && System.nanoTime() - start >= nanos;
    }

    void writeTo(ByteBuffer out) {
        out.putLong(size).putLong(iterations).putLong(nanos).put((byte) (shown ? 1 : 0));
    }

    static Round readFrom(ByteBuffer in, Plan plan) {
        long size = Subcommand.range("the peer's size", in.getLong(), 1, plan.maxSize());
        return new Round(size, in.getLong(), in.getLong(), in.get() != 0);
    }
}
