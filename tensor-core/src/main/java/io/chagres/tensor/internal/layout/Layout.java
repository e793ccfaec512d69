package io.chagres.tensor.internal.layout;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Where a tensor's elements lie in its storage, counted in elements. Immutable: nothing writes the arrays or hands them
 * to a user. Axes and ranges arrive checked.
 */
public final class Layout {
    public final long[] shape;
    public final long[] strides;
    public final long offset;
    public final long size;
    private final boolean contiguous;

    private Layout(long[] shape, long[] strides, long offset) {
        this.shape = shape;
        this.strides = strides;
        this.offset = offset;
        long product = 1;
        boolean packed = true;
        for (int axis = shape.length - 1; axis >= 0; axis--) {
            packed &= shape[axis] == 1 || strides[axis] == product;
            product *= shape[axis];
        }
        this.size = product;
        this.contiguous = packed || product == 0;
    }

    /** C order from the start of the storage. It takes the array over. */
    public static Layout contiguous(String operation, long[] shape) {
        Shapes.size(operation, shape);
        return new Layout(shape, packed(shape), 0);
    }

    private static long[] packed(long[] shape) {
        long[] strides = new long[shape.length];
        long stride = 1;
        for (int axis = shape.length - 1; axis >= 0; axis--) {
            strides[axis] = stride;
            stride *= Math.max(shape[axis], 1);
        }
        return strides;
    }

    public int rank() {
        return shape.length;
    }

    public boolean isContiguous() {
        return contiguous;
    }

    /** The first element in memory, of a layout that is not empty. */
    public long lowest() {
        long at = offset;
        for (int axis = 0; axis < rank(); axis++) {
            at += Math.min(strides[axis], 0) * (shape[axis] - 1);
        }
        return at;
    }

    public long highest() {
        long at = offset;
        for (int axis = 0; axis < rank(); axis++) {
            at += Math.max(strides[axis], 0) * (shape[axis] - 1);
        }
        return at;
    }

    /** The axes whose mark is {@code wanted}, at position 0 of the others. */
    public Layout only(boolean[] marks, boolean wanted) {
        return new Layout(Shapes.only(shape, marks, wanted), Shapes.only(strides, marks, wanted), offset);
    }

    /** Each element once: every axis that repeats is cut to size 1. */
    public Layout distinct() {
        long[] newShape = shape.clone();
        for (int axis = 0; axis < rank(); axis++) {
            newShape[axis] = strides[axis] == 0 ? Math.min(shape[axis], 1) : shape[axis];
        }
        return new Layout(newShape, strides, offset);
    }

    /** Whether several positions are one element, as after broadcasting. */
    public boolean repeats() {
        for (int axis = 0; axis < rank(); axis++) {
            if (shape[axis] > 1 && strides[axis] == 0) {
                return size > 0;
            }
        }
        return false;
    }

    /** Takes {@code length} positions of an axis, {@code step} apart. */
    public Layout slice(int axis, long start, long length, long step) {
        long[] newShape = shape.clone();
        long[] newStrides = strides.clone();
        newShape[axis] = length;
        newStrides[axis] *= step;
        return new Layout(newShape, newStrides, length == 0 ? offset : offset + start * strides[axis]);
    }

    public Layout select(int axis, long index) {
        return new Layout(Shapes.without(shape, axis), Shapes.without(strides, axis), offset + index * strides[axis]);
    }

    /** The last two axes as one, which runs {@code above} columns to the right of the main diagonal. */
    public Layout diagonal(long above) {
        int rows = rank() - 2;
        long column = Math.clamp(above, 0, shape[rows + 1]);
        long row = -Math.clamp(above, -shape[rows], 0);
        long length = Math.min(shape[rows] - row, shape[rows + 1] - column);
        return new Layout(
                Shapes.append(Arrays.copyOf(shape, rows), length),
                Shapes.append(Arrays.copyOf(strides, rows), strides[rows] + strides[rows + 1]),
                length == 0 ? offset : offset + row * strides[rows] + column * strides[rows + 1]);
    }

    public Layout permute(int[] axes) {
        long[] newShape = new long[axes.length];
        long[] newStrides = new long[axes.length];
        for (int i = 0; i < axes.length; i++) {
            newShape[i] = shape[axes[i]];
            newStrides[i] = strides[axes[i]];
        }
        return new Layout(newShape, newStrides, offset);
    }

    /** The first {@code count} axes, at position 0 of the others. */
    public Layout leading(int count) {
        return new Layout(Arrays.copyOf(shape, count), Arrays.copyOf(strides, count), offset);
    }

    public Layout broadcastTo(String operation, long[] target) {
        if (Arrays.equals(shape, target)) {
            return this;
        }
        Shapes.size(operation, target);
        int added = target.length - rank();
        long[] newStrides = new long[target.length];
        for (int axis = 0; axis < rank(); axis++) {
            if (added < 0 || (shape[axis] != 1 && shape[axis] != target[added + axis])) {
                throw new IllegalArgumentException(
                        operation + ": cannot broadcast " + this + " to " + Shapes.text(target));
            }
            newStrides[added + axis] = shape[axis] == 1 ? 0 : strides[axis];
        }
        return new Layout(target, newStrides, offset);
    }

    /** The same elements in C order under another shape of the same size, or null if no strides can do that. */
    @Nullable
    public Layout reshape(long[] target) {
        if (isContiguous()) {
            return new Layout(target, packed(target), offset);
        }
        long[] newStrides = new long[target.length];
        int axis = rank() - 1;
        long unused = 1; // What the new axes have not yet taken of an evenly spaced group of old ones.
        long stride = 1;
        for (int newAxis = target.length - 1; newAxis >= 0; newAxis--) {
            for (; unused % target[newAxis] != 0; axis--) {
                if (unused == 1) {
                    stride = strides[axis];
                } else if (shape[axis] != 1 && strides[axis] != stride * unused) {
                    return null;
                }
                unused *= shape[axis];
            }
            newStrides[newAxis] = stride;
            stride *= target[newAxis];
            unused /= target[newAxis];
        }
        return new Layout(target, newStrides, offset);
    }

    @Override
    public String toString() {
        return Shapes.text(shape);
    }
}
