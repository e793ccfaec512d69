package io.chagres.tensor.internal.layout;

/**
 * Walks layouts of one shape together, as one-dimensional runs. It follows the memory order of the first layout and
 * joins axes wherever all allow, so that runs are as long as can be. For one thread.
 */
public final class StridedIterator {
    private final long longestRun;
    private final long[] offsets;

    // The joined axes, innermost first. Strides are by axis, then by operand.
    private final long[] lengths;
    private final long[][] strides;
    private final long[] position;
    private int axes;

    private long remaining;
    private long count;

    public StridedIterator(long longestRun, Layout... operands) {
        Layout first = operands[0];
        int room = Math.max(first.rank(), 1);
        this.longestRun = longestRun;
        this.offsets = new long[operands.length];
        this.lengths = new long[room];
        this.strides = new long[room][];
        this.position = new long[room];
        this.remaining = first.size;
        for (int i = 0; i < operands.length; i++) {
            offsets[i] = operands[i].offset;
        }
        for (int axis : innermostFirst(first)) {
            if (first.shape[axis] != 1) {
                add(axis, operands);
            }
        }
        if (axes == 0) {
            lengths[0] = 1;
            strides[axes++] = new long[operands.length];
        }
    }

    private static int[] innermostFirst(Layout layout) {
        int[] order = new int[layout.rank()];
        for (int sorted = 0; sorted < order.length; sorted++) {
            int axis = order.length - 1 - sorted;
            int slot = sorted;
            for (; slot > 0 && distance(layout, order[slot - 1]) > distance(layout, axis); slot--) {
                order[slot] = order[slot - 1];
            }
            order[slot] = axis;
        }
        return order;
    }

    private static long distance(Layout layout, int axis) {
        return Math.abs(layout.strides[axis]);
    }

    private void add(int axis, Layout[] operands) {
        long[] steps = new long[operands.length];
        boolean joins = axes > 0;
        for (int i = 0; i < operands.length; i++) {
            steps[i] = operands[i].strides[axis];
            joins = joins && steps[i] == strides[axes - 1][i] * lengths[axes - 1];
        }
        if (joins) {
            lengths[axes - 1] *= operands[0].shape[axis];
        } else {
            lengths[axes] = operands[0].shape[axis];
            strides[axes++] = steps;
        }
    }

    /** Starts again, to walk only {@code length} elements from the one at {@code first} in the walk's order. */
    public void range(long first, long length) {
        long rest = first;
        for (int axis = 0; axis < axes - 1; axis++) {
            move(axis, rest % lengths[axis] - position[axis]);
            rest /= lengths[axis];
        }
        move(axes - 1, rest - position[axes - 1]);
        remaining = length;
        count = 0;
    }

    /** The number of joined axes. */
    int axes() {
        return axes;
    }

    /** The length of a joined axis; the innermost is 0. */
    public long length(int axis) {
        return lengths[axis];
    }

    /** Each operand's stride along a joined axis. */
    public long[] strides(int axis) {
        return strides[axis];
    }

    /** Moves to the next run, or returns false at the end. */
    public boolean next() {
        remaining -= count;
        if (remaining == 0) {
            count = 0;
            return false;
        }
        move(0, count);
        for (int axis = 0; position[axis] == lengths[axis]; axis++) {
            move(axis, -lengths[axis]);
            move(axis + 1, 1);
        }
        count = Math.min(Math.min(longestRun, remaining), lengths[0] - position[0]);
        return true;
    }

    private void move(int axis, long by) {
        position[axis] += by;
        for (int i = 0; i < offsets.length; i++) {
            offsets[i] += by * strides[axis][i];
        }
    }

    /** The number of elements in this run. */
    public long count() {
        return count;
    }

    /** Where this run starts in an operand. */
    public long offset(int operand) {
        return offsets[operand];
    }

    /** The distance between an operand's elements, which is the same in every run. */
    public long step(int operand) {
        return strides[0][operand];
    }
}
