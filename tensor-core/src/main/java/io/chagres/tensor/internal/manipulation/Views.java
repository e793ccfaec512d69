package io.chagres.tensor.internal.manipulation;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.view;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.elementwise.Copies;
import io.chagres.tensor.internal.layout.Layout;
import io.chagres.tensor.internal.layout.Shapes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Tensors that share their base's storage. */
public final class Views {
    private Views() {}

    public static Tensor narrow(Tensor base, int givenAxis, long start, long length) {
        long[] shape = layoutOf(base.requireOpen("narrow")).shape;
        int axis = Shapes.axis("narrow", givenAxis, shape);
        long from = start < 0 ? start + shape[axis] : start;
        if (from < 0 || length < 0 || length > shape[axis] - from) {
            throw new IndexOutOfBoundsException("narrow: " + length + " positions from " + start + " do not fit axis "
                    + axis + " of " + layoutOf(base));
        }
        return part(base, layout -> layout.slice(axis, from, length, 1));
    }

    public static Tensor select(Tensor base, int givenAxis, long index) {
        long[] shape = layoutOf(base.requireOpen("select")).shape;
        int axis = Shapes.axis("select", givenAxis, shape);
        long position = Shapes.index("select", index, axis, shape);
        return part(base, layout -> layout.select(axis, position));
    }

    public static Tensor slice(Tensor base, int givenAxis, long start, long stop, long step) {
        long[] shape = layoutOf(base.requireOpen("slice")).shape;
        int axis = Shapes.axis("slice", givenAxis, shape);
        if (step == 0) {
            throw new IllegalArgumentException("slice: the step is 0");
        }
        long size = shape[axis];
        long least = step > 0 ? 0 : -1;
        long from = Math.clamp(start < 0 ? start + size : start, least, size + least);
        long to = Math.clamp(stop < 0 ? stop + size : stop, least, size + least);
        long length = Math.max(Math.ceilDiv(to - from, step), 0);
        return part(base, layout -> layout.slice(axis, from, length, length > 1 ? step : 1));
    }

    public static List<Tensor> split(Tensor base, int givenAxis, long[] lengths) {
        int axis = Shapes.axis("split", givenAxis, layoutOf(base.requireOpen("split")).shape);
        List<Tensor> parts = new ArrayList<>();
        long start = 0;
        for (long length : lengths) {
            if (length < 0 || length > base.size(axis) - start) {
                break;
            }
            parts.add(narrow(base, axis, start, length));
            start += length;
        }
        if (parts.size() != lengths.length || start != base.size(axis)) {
            throw new IllegalArgumentException("split: the lengths " + Shapes.text(lengths) + " do not make up axis "
                    + axis + " of " + layoutOf(base));
        }
        return List.copyOf(parts);
    }

    public static List<Tensor> unstack(Tensor base, int givenAxis) {
        int axis = Shapes.axis("unstack", givenAxis, layoutOf(base.requireOpen("unstack")).shape);
        if (base.size(axis) >= Integer.MAX_VALUE) {
            throw new IllegalArgumentException(
                    "unstack: axis " + axis + " of " + layoutOf(base) + " does not fit a list");
        }
        return LongStream.range(0, base.size(axis))
                .mapToObj(i -> select(base, axis, i))
                .toList();
    }

    public static Tensor expandDims(String operation, Tensor base, int givenAxis) {
        long[] old = layoutOf(base.requireOpen(operation)).shape;
        if (givenAxis < -old.length - 1 || givenAxis > old.length) {
            throw new IllegalArgumentException(
                    operation + ": the shape " + layoutOf(base) + " has no place for an axis " + givenAxis);
        }
        int axis = givenAxis < 0 ? givenAxis + old.length + 1 : givenAxis;
        long[] shape = Shapes.append(old, 1);
        System.arraycopy(old, axis, shape, axis + 1, old.length - axis);
        shape[axis] = 1;
        return reshape(base, shape);
    }

    public static Tensor squeeze(Tensor base, int[] axes) {
        long[] shape = layoutOf(base.requireOpen("squeeze")).shape;
        boolean[] dropped = Shapes.mark("squeeze", axes, shape);
        for (int axis = 0; axis < shape.length; axis++) {
            if (dropped[axis] && shape[axis] != 1 && axes.length > 0) {
                throw new IllegalArgumentException(
                        "squeeze: axis " + axis + " of " + layoutOf(base) + " is not of size 1");
            }
            dropped[axis] &= shape[axis] == 1;
        }
        return reshape(base, Shapes.only(shape, dropped, false));
    }

    /** A view of some elements. Its derivative puts the gradient in the same places among zeros. */
    private static Tensor part(Tensor base, UnaryOperator<Layout> pick) {
        Tensor view = view(base, pick.apply(layoutOf(base)));
        long[] shape = layoutOf(base).shape;
        return !base.requiresGrad()
                ? view
                : Node.record(view, base, grad -> {
                    Tensor whole = Creation.zeros("backward", grad.dtype(), shape);
                    Copies.transfer(grad, view(whole, pick.apply(layoutOf(whole))));
                    return whole;
                });
    }

    public static Tensor permute(Tensor base, int[] axes) {
        long[] shape = layoutOf(base.requireOpen("permute")).shape;
        if (axes.length != shape.length) {
            throw new IllegalArgumentException(
                    "permute: " + Arrays.toString(axes) + " must name each axis of " + layoutOf(base) + " once");
        }
        Shapes.mark("permute", axes, shape);
        int[] order = new int[axes.length];
        int[] inverse = new int[axes.length];
        for (int i = 0; i < axes.length; i++) {
            order[i] = Shapes.axis("permute", axes[i], shape);
            inverse[order[i]] = i;
        }
        return Node.record(view(base, layoutOf(base).permute(order)), base, grad -> grad.permute(inverse));
    }

    public static Tensor matrixTranspose(Tensor base) {
        int rank = Composite.requireMatrices("matrixTranspose", base).ndim();
        int[] axes = new int[rank];
        Arrays.setAll(axes, axis -> axis < rank - 2 ? axis : 2 * rank - 3 - axis);
        return permute(base, axes);
    }

    public static Tensor moveaxis(Tensor base, int source, int destination) {
        long[] shape = layoutOf(base.requireOpen("moveaxis")).shape;
        int from = Shapes.axis("moveaxis", source, shape);
        List<Integer> order = new ArrayList<>(IntStream.range(0, shape.length)
                .filter(axis -> axis != from)
                .boxed()
                .toList());
        order.add(Shapes.axis("moveaxis", destination, shape), from);
        return permute(base, order.stream().mapToInt(Integer::intValue).toArray());
    }

    public static Tensor diagonal(Tensor base, long offset) {
        Composite.requireMatrices("diagonal", base);
        return part(base, layout -> layout.diagonal(offset));
    }

    public static List<Tensor> broadcastArrays(List<Tensor> bases) {
        long[] shape = Shapes.broadcast(
                "broadcastArrays", bases.stream().map(Tensor::shape).toList());
        return bases.stream().map(base -> broadcastTo(base, shape)).toList();
    }

    public static List<Tensor> meshgrid(List<Tensor> lines, String indexing) {
        if (!indexing.equals("xy") && !indexing.equals("ij")) {
            throw new IllegalArgumentException("meshgrid: the indexing is '" + indexing + "', but must be xy or ij");
        }
        List<Tensor> grids = new ArrayList<>();
        for (Tensor line : lines) {
            if (line.requireOpen("meshgrid").ndim() != 1) {
                throw new IllegalArgumentException("meshgrid: the shape " + layoutOf(line) + " does not have one axis");
            }
            int position = grids.size();
            int axis = indexing.equals("xy") && lines.size() > 1 && position < 2 ? 1 - position : position;
            grids.add(reshape(line, Shapes.line(lines.size(), axis, line.size())));
        }
        return broadcastArrays(grids);
    }

    public static Tensor flip(Tensor base, int[] givenAxes) {
        Layout layout = layoutOf(base.requireOpen("flip"));
        int[] axes = givenAxes.clone();
        boolean[] flipped = Shapes.mark("flip", axes, layout.shape);
        for (int axis = 0; axis < flipped.length; axis++) {
            if (flipped[axis]) {
                layout = layout.slice(axis, layout.shape[axis] - 1, layout.shape[axis], -1);
            }
        }
        return Node.record(view(base, layout), base, grad -> grad.flip(axes));
    }

    public static Tensor broadcastTo(Tensor base, long[] shape) {
        Layout layout = layoutOf(base.requireOpen("broadcastTo")).broadcastTo("broadcastTo", shape.clone());
        return Node.record(view(base, layout), base, grad -> grad);
    }

    public static Tensor reshape(Tensor base, long[] requested) {
        long[] shape = resolve(layoutOf(base.requireOpen("reshape")), requested);
        Layout layout = layoutOf(base).reshape(shape);
        if (layout == null) {
            return reshape(Copies.astype("reshape", base, base.dtype()), shape);
        }
        if (!base.requiresGrad()) {
            return view(base, layout);
        }
        long[] before = layoutOf(base).shape;
        return Node.record(view(base, layout), base, grad -> grad.reshape(before));
    }

    /** Works out the one size that may be given as -1. */
    private static long[] resolve(Layout from, long[] requested) {
        long[] shape = requested.clone();
        int unknown = -1;
        for (int axis = 0; axis < shape.length; axis++) {
            if (shape[axis] == -1 && unknown < 0) {
                unknown = axis;
                shape[axis] = 1;
            } else if (shape[axis] < 0) {
                throw new IllegalArgumentException(
                        "reshape: " + Shapes.text(requested) + " may have one -1 and no other negative size");
            }
        }
        long known = Shapes.size("reshape", shape);
        if (unknown < 0 ? known != from.size : known == 0 || from.size % known != 0) {
            throw new IllegalArgumentException("reshape: cannot arrange the " + from.size + " elements of " + from
                    + " as " + Shapes.text(requested));
        }
        if (unknown >= 0) {
            shape[unknown] = from.size / known;
        }
        return shape;
    }
}
