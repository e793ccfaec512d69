package io.chagres.tensor.internal.layout;

import java.util.Arrays;
import java.util.List;

/** Checks and arithmetic on shapes and axes. */
public final class Shapes {
    private static final int MAX_RANK = 64;

    /** So that a size in bytes always fits a long. */
    private static final long MAX_SIZE = Long.MAX_VALUE / Long.BYTES;

    private Shapes() {}

    /** The number of elements of a shape, after checking that a tensor can have it. */
    public static long size(String operation, long[] shape) {
        if (shape.length > MAX_RANK) {
            throw new IllegalArgumentException(operation + ": " + shape.length + " axes are more than " + MAX_RANK);
        }
        long product = 1;
        boolean empty = false;
        for (long length : shape) {
            if (length < 0) {
                throw new IllegalArgumentException(operation + ": the shape " + text(shape) + " has a negative size");
            }
            if (Math.multiplyHigh(length, product) != 0 || Long.compareUnsigned(length * product, MAX_SIZE) > 0) {
                throw new IllegalArgumentException(operation + ": the shape " + text(shape) + " is too large");
            }
            empty |= length == 0;
            product *= Math.max(length, 1);
        }
        return empty ? 0 : product;
    }

    /** An axis counted from the front. A negative one counts from the back. */
    public static int axis(String operation, int axis, long[] shape) {
        if (axis < -shape.length || axis >= shape.length) {
            throw new IllegalArgumentException(operation + ": the shape " + text(shape) + " has no axis " + axis);
        }
        return axis < 0 ? axis + shape.length : axis;
    }

    /** Marks the given axes, or all if none is given. */
    public static boolean[] mark(String operation, int[] axes, long[] shape) {
        boolean[] marked = new boolean[shape.length];
        Arrays.fill(marked, axes.length == 0);
        for (int given : axes) {
            int axis = axis(operation, given, shape);
            if (marked[axis]) {
                throw new IllegalArgumentException(
                        operation + ": axis " + axis + " appears twice in " + Arrays.toString(axes));
            }
            marked[axis] = true;
        }
        return marked;
    }

    /** A position along an axis, counted from the front. A negative one counts from the back. */
    public static long index(String operation, long index, int axis, long[] shape) {
        if (index < -shape[axis] || index >= shape[axis]) {
            throw new IndexOutOfBoundsException(
                    operation + ": index " + index + " is outside axis " + axis + " of " + text(shape));
        }
        return index < 0 ? index + shape[axis] : index;
    }

    /** The shape that two broadcast to, leaving out the last {@code ignored} axes of each. */
    public static long[] broadcast(String operation, long[] a, long[] b, int ignored) {
        long[] shape = new long[Math.max(a.length, b.length) - ignored];
        for (int back = ignored + 1; back <= shape.length + ignored; back++) {
            long left = back <= a.length ? a[a.length - back] : 1;
            long right = back <= b.length ? b[b.length - back] : 1;
            if (left != right && left != 1 && right != 1) {
                throw new IllegalArgumentException(operation + ": cannot broadcast " + text(a) + " with " + text(b)
                        + ": sizes " + left + " and " + right + " differ and neither is 1");
            }
            shape[shape.length + ignored - back] = left == 1 ? right : left;
        }
        return shape;
    }

    public static long[] broadcast(String operation, List<long[]> shapes) {
        long[] common = {};
        for (long[] shape : shapes) {
            size(operation, shape);
            common = broadcast(operation, common, shape, 0);
        }
        return common;
    }

    /** The shape of that rank in which only one axis is longer than 1. */
    public static long[] line(int rank, int axis, long length) {
        long[] shape = new long[rank];
        Arrays.fill(shape, 1);
        shape[axis] = length;
        return shape;
    }

    public static long[] append(long[] shape, long... more) {
        long[] longer = Arrays.copyOf(shape, shape.length + more.length);
        System.arraycopy(more, 0, longer, shape.length, more.length);
        return longer;
    }

    public static long[] without(long[] values, int position) {
        long[] shorter = Arrays.copyOf(values, values.length - 1);
        System.arraycopy(values, position + 1, shorter, position, shorter.length - position);
        return shorter;
    }

    public static long[] only(long[] values, boolean[] marks, boolean wanted) {
        long[] picked = new long[values.length];
        int count = 0;
        for (int i = 0; i < values.length; i++) {
            if (marks[i] == wanted) {
                picked[count++] = values[i];
            }
        }
        return count == picked.length ? picked : Arrays.copyOf(picked, count);
    }

    public static long[] with(long[] values, int position, long value) {
        long[] changed = values.clone();
        changed[position] = value;
        return changed;
    }

    public static String text(long[] shape) {
        return Arrays.toString(shape);
    }
}
