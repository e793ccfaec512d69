package io.chagres.sql.internal.range;

import io.chagres.shuffle.internal.sort.SortKeys;
import io.chagres.sql.internal.sort.RowOrder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.jspecify.annotations.Nullable;

/** Finds how many bounds are less than a row, by a tree of their words. For one thread. */
final class RangeSearch {
    /** Bounds that share more words than this are compared whole. */
    private static final int MAX_LEVELS = 32;

    private final RowOrder order;
    private final UnsafeProjection projection;
    private final ByteBuffer[] bounds;
    private final Node root;
    private ByteBuffer keys = ByteBuffer.allocate(0);

    /**
     * Bounds that are equal before a position.
     *
     * @param words those that the bounds have there, each once. If there are none, the bounds are compared whole
     * @param starts for each word the first bound that has it, and then the end
     * @param below for each word its bounds, if their keys go on
     */
    @SuppressWarnings("ArrayRecordComponent")
    private record Node(
            long position,
            long[] words,
            int[] starts,
            @Nullable Node[] below) {}

    /** The bounds are rows of keys, in ascending order. */
    RangeSearch(RowOrder order, byte[][] bounds) {
        this.order = order;
        this.projection = order.newProjection();
        this.bounds = Stream.of(bounds).map(RangeSearch::wrap).toArray(ByteBuffer[]::new);
        this.root = node(0, bounds.length, 0, 0);
    }

    private static ByteBuffer wrap(byte[] row) {
        return ByteBuffer.wrap(row).order(ByteOrder.LITTLE_ENDIAN);
    }

    private Node node(int from, int to, long position, int level) {
        if (to - from <= 1 || level == MAX_LEVELS) {
            return new Node(position, new long[0], new int[] {from, to}, new Node[0]);
        }
        long[] words = new long[to - from];
        int[] starts = new int[to - from + 1];
        @Nullable Node[] below = new Node[to - from];
        int count = 0;
        for (int start = from, end = from; start < to; start = end, count++) {
            long word = order.word(bounds[start], 0, position);
            while (end < to && order.word(bounds[end], 0, position) == word) {
                end++;
            }
            long next = order.next(position, word);
            words[count] = word;
            starts[count] = start;
            below[count] = next == SortKeys.END ? null : node(start, end, next, level + 1);
        }
        starts[count] = to;
        return new Node(position, Arrays.copyOf(words, count), starts, below);
    }

    @SuppressWarnings({"ByteBufferBackingArray", "ReferenceEquality"}) // It wraps a whole array.
    int partition(InternalRow row) {
        byte[] projected = (byte[]) projection.apply(row).getBaseObject();
        if (keys.array() != projected) {
            keys = wrap(projected);
        }
        Node node = root;
        while (node.words.length > 0) {
            long word = order.word(keys, 0, node.position);
            int less = countLess(node.words, word);
            Node below = less < node.words.length && node.words[less] == word ? node.below[less] : null;
            if (below == null) {
                return node.starts[less];
            }
            node = below;
        }
        return searchWhole(node.starts[0], node.starts[1], node.position);
    }

    /** A binary search with no branch on the data, which the processor could not predict. */
    private static int countLess(long[] words, long word) {
        int at = 0;
        for (int size = words.length; size > 1; size -= size >>> 1) {
            at += (size >>> 1) & -isLess(words[at + (size >>> 1) - 1], word);
        }
        return at + isLess(words[at], word);
    }

    /** 1 or 0. It is the sign of the difference, corrected where that overflows. */
    private static int isLess(long left, long right) {
        long difference = left - right;
        return (int) ((difference ^ ((left ^ right) & (difference ^ left))) >>> 63);
    }

    private int searchWhole(int from, int to, long position) {
        int low = from;
        for (int high = to; low < high; ) {
            int middle = (low + high) >>> 1;
            if (order.compare(bounds[middle], 0, keys, 0, position) < 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
