package io.chagres.tensor.internal.indexing;

import java.util.Arrays;

/**
 * Sorts arrays of ints of one length. In a short array the leading bits nearly always decide the order, so it sorts by those in two
 * passes, and then by insertion. If that leaves too much to insert, it sorts by all bits. For one thread.
 */
final class RadixSort {
    /** Below this length, the counters cost more than the JDK's sort does. */
    private static final int SHORTEST = 128;

    /** From this length on, too many values share their leading bits. */
    private static final int ALL_BITS_FROM = 1 << 15;

    /** The counters and the places that they point to must fit the cache. */
    private static final int MOST_DIGIT_BITS = 11;

    private final int digitBits;
    private final int[] other;
    private final int[] low;
    private final int[] high;

    RadixSort(int length) {
        this.digitBits = Math.clamp(31 - Integer.numberOfLeadingZeros(length), 1, MOST_DIGIT_BITS);
        this.other = new int[length];
        this.low = new int[1 << digitBits];
        this.high = new int[1 << digitBits];
    }

    void sort(int[] keys) {
        if (keys.length < SHORTEST) {
            Arrays.sort(keys);
            return;
        }
        int least = least(keys);
        int bits = Integer.SIZE - Integer.numberOfLeadingZeros(largest(keys) - least);
        if (keys.length < ALL_BITS_FROM) {
            int shift = Math.max(bits - 2 * digitBits, 0);
            twoPasses(keys, least, shift);
            if (shift == 0 || insert(keys)) {
                return;
            }
        }
        for (int shift = 0; shift < bits; shift += 2 * digitBits) {
            twoPasses(keys, least, shift);
        }
    }

    private static int least(int[] keys) {
        int least = Integer.MAX_VALUE;
        for (int key : keys) {
            least = Math.min(least, key);
        }
        return least;
    }

    private static int largest(int[] keys) {
        int largest = Integer.MIN_VALUE;
        for (int key : keys) {
            largest = Math.max(largest, key);
        }
        return largest;
    }

    /** Sorts stably by two digits of {@code key - least}, from that bit up. */
    private void twoPasses(int[] keys, int least, int shift) {
        Arrays.fill(low, 0);
        Arrays.fill(high, 0);
        count(keys, least, shift, low, high);
        countsToStarts(low, high);
        scatter(keys, other, least, shift, low);
        if (shift + digitBits < Integer.SIZE) {
            scatter(other, keys, least, shift + digitBits, high);
        } else {
            System.arraycopy(other, 0, keys, 0, keys.length);
        }
    }

    private void count(int[] keys, int least, int shift, int[] lows, int[] highs) {
        int bits = digitBits;
        for (int key : keys) {
            int digits = (key - least) >>> shift;
            lows[digits & (lows.length - 1)]++;
            highs[(digits >>> bits) & (highs.length - 1)]++;
        }
    }

    private static void countsToStarts(int[] lows, int[] highs) {
        for (int digit = 0, nextLow = 0, nextHigh = 0; digit < lows.length; digit++) {
            int lowCount = lows[digit];
            int highCount = highs[digit];
            lows[digit] = nextLow;
            highs[digit] = nextHigh;
            nextLow += lowCount;
            nextHigh += highCount;
        }
    }

    private static void scatter(int[] from, int[] to, int least, int shift, int[] starts) {
        for (int key : from) {
            to[starts[((key - least) >>> shift) & (starts.length - 1)]++] = key;
        }
    }

    /** Finishes keys that are nearly in order. It gives up, and returns false, after about as many moves as there are keys. */
    private static boolean insert(int[] keys) {
        int moves = 0;
        for (int i = firstDescent(keys, 1); i < keys.length; i = firstDescent(keys, i + 1)) {
            int key = keys[i];
            int slot = i;
            for (; slot > 0 && keys[slot - 1] > key; slot--) {
                keys[slot] = keys[slot - 1];
            }
            keys[slot] = key;
            moves += i - slot;
            if (moves > keys.length) {
                return false;
            }
        }
        return true;
    }

    private static int firstDescent(int[] keys, int from) {
        int i = from;
        while (i < keys.length && keys[i - 1] <= keys[i]) {
            i++;
        }
        return i;
    }
}
