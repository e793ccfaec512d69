package io.chagres.onnx.internal.tokens;

import java.util.Arrays;
import java.util.Map;

/** Finds the longest of a set of strings at a place in a text. All edges lie in one hash table. */
final class Trie {
    static final int ROOT = 0;
    static final int NONE = -1;

    /** An edge's key is its node and its character, plus one so that 0 is a free slot. */
    private final long[] keys;

    private final int[] targets;
    private final int[] values;
    private final int shift;

    /** The values must not be negative. */
    Trie(Map<String, Integer> entries) {
        int most = 1 + entries.keySet().stream().mapToInt(String::length).sum();
        int slots = Integer.highestOneBit(most) * 2;
        keys = new long[slots];
        targets = new int[slots];
        shift = Long.numberOfLeadingZeros(slots - 1L);
        values = new int[most];
        Arrays.fill(values, NONE);
        int nodes = 1;
        for (Map.Entry<String, Integer> entry : entries.entrySet()) {
            int node = ROOT;
            for (int i = 0; i < entry.getKey().length(); i++) {
                long key = key(node, entry.getKey().charAt(i));
                int slot = slot(key);
                if (keys[slot] == 0) {
                    keys[slot] = key;
                    targets[slot] = nodes++;
                }
                node = targets[slot];
            }
            values[node] = entry.getValue();
        }
    }

    private static long key(int node, char c) {
        return ((long) node << 16 | c) + 1;
    }

    private int slot(long key) {
        int slot = (int) ((key * 0x9e3779b97f4a7c15L) >>> shift);
        while (keys[slot] != key && keys[slot] != 0) {
            slot = (slot + 1) & (keys.length - 1);
        }
        return slot;
    }

    private int next(int node, char c) {
        int slot = slot(key(node, c));
        return keys[slot] == 0 ? NONE : targets[slot];
    }

    /** The node of the strings that start so, or {@link #NONE}. */
    int below(String prefix) {
        int node = ROOT;
        for (int i = 0; i < prefix.length() && node != NONE; i++) {
            node = next(node, prefix.charAt(i));
        }
        return node;
    }

    /** The longest match that is not empty, for {@link #end} and {@link #value}; or {@link #NONE}. */
    long longest(int node, String text, int from) {
        long match = NONE;
        for (int i = from; i < text.length() && node != NONE; ) {
            node = next(node, text.charAt(i++));
            if (node != NONE && values[node] != NONE) {
                match = (long) i << 32 | values[node];
            }
        }
        return match;
    }

    static int end(long match) {
        return (int) (match >>> 32);
    }

    static int value(long match) {
        return (int) match;
    }
}
