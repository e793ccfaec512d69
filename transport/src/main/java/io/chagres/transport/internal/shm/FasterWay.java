package io.chagres.transport.internal.shm;

/**
 * Finds out whether long ranges come faster through the ring or straight from the sender's memory. The ring is two copies,
 * which run side by side. It is twice as fast between cores that share a cache, and slower between others, or when the two
 * processes take turns on one core. That changes as threads move, so both ways are timed again and again. For the receiving thread.
 */
final class FasterWay {
    /** After so many ranges, the slower way gets another try. */
    private static final int RANGES_PER_TRIAL = 32;

    /** A range that was held up says little, so one time can raise an estimate by only this factor. */
    private static final double MOST_GROWTH = 1.25;

    /** Nanoseconds for each byte. */
    private double ringCost = Double.POSITIVE_INFINITY;

    private double pullCost = Double.POSITIVE_INFINITY;
    private int untilTrial = RANGES_PER_TRIAL / 4;

    /** The range that is being timed, or 0. */
    private long length;

    private boolean pulled;
    private long began;

    /** Notes that the first bytes of a range have come. It does nothing in the middle of one. */
    void begin(long bytes, boolean byAddress) {
        if (length == 0) {
            length = bytes;
            pulled = byAddress;
            began = System.nanoTime();
        }
    }

    /** Notes that a range is complete, and returns whether it was being timed. */
    boolean end() {
        if (length == 0) {
            return false;
        }
        record(pulled, (double) (System.nanoTime() - began) / length);
        length = 0;
        return true;
    }

    void record(boolean byAddress, double nanosPerByte) {
        boolean wasTrial = byAddress == (ringCost < pullCost);
        untilTrial = wasTrial ? RANGES_PER_TRIAL : Math.max(0, untilTrial - 1);
        if (byAddress) {
            pullCost = Math.min(nanosPerByte, pullCost * MOST_GROWTH);
        } else {
            ringCost = Math.min(nanosPerByte, ringCost * MOST_GROWTH);
        }
    }

    boolean wantsRing() {
        return (ringCost < pullCost) != (untilTrial == 0);
    }
}
