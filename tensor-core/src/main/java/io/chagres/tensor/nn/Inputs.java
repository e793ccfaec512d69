package io.chagres.tensor.nn;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.loops.Loops;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Checks the inputs of layers, and gives them the type and the layout that a primitive needs. */
final class Inputs {
    /** In an expected shape. */
    static final long ANY = -1;

    private Inputs() {}

    static void requirePositive(String layer, int... sizes) {
        if (Arrays.stream(sizes).anyMatch(size -> size < 1)) {
            throw new IllegalArgumentException(layer + ": its sizes " + Arrays.toString(sizes) + " must be above 0");
        }
    }

    static void requireShare(String layer, String name, double share) {
        if (!(share >= 0 && share < 1)) {
            throw new IllegalArgumentException(
                    layer + ": its " + name + " is " + share + ", but must be from 0 to below 1");
        }
    }

    static void requireEpsilon(String layer, double epsilon) {
        if (!(epsilon >= 0 && Double.isFinite(epsilon))) {
            throw new IllegalArgumentException(layer + ": its epsilon is " + epsilon + ", but must be 0 or more");
        }
    }

    /** A setting for each of one or two axes. A single value is for all of them. */
    static List<Integer> perAxis(String layer, String name, List<Integer> values, int axes, int least) {
        if (axes < 1
                || axes > 2
                || (values.size() != 1 && values.size() != axes)
                || values.stream().anyMatch(value -> value < least)) {
            throw new IllegalArgumentException(
                    layer + ": its " + name + " is " + values + ", but must be one number, or one for each of its "
                            + Math.clamp(axes, 1, 2) + " axes, from " + least + " up");
        }
        return List.copyOf(values.size() == axes ? values : Collections.nCopies(axes, values.getFirst()));
    }

    static List<Integer> list(int... values) {
        return Arrays.stream(values).boxed().toList();
    }

    static String shapes(List<Tensor> tensors) {
        return tensors.isEmpty()
                ? "none"
                : tensors.stream().map(one -> Arrays.toString(one.shape())).collect(Collectors.joining(" and "));
    }

    /** @param expected in words, such as {@code [rows, 3, height, width]} */
    static IllegalArgumentException wrongShape(Forward pass, Layer layer, String expected, Tensor input) {
        return pass.misfit(
                layer, "it takes " + expected + ", but its input has the shape " + Arrays.toString(input.shape()));
    }

    static boolean has(Tensor input, long... shape) {
        return input.ndim() == shape.length
                && IntStream.range(0, shape.length)
                        .allMatch(axis -> shape[axis] == ANY || shape[axis] == input.size(axis));
    }

    /** The input in the weight's type, if its last axis has that size. */
    static Tensor fitted(Forward pass, Layer layer, Tensor input, int size, Tensor weight) {
        if (input.ndim() == 0 || input.size(-1) != size) {
            long[] shape = input.ndim() == 0 ? new long[1] : input.shape();
            shape[shape.length - 1] = size;
            throw wrongShape(pass, layer, size + " values along the last axis, as in " + Arrays.toString(shape), input);
        }
        return Composite.as(input, weight.dtype());
    }

    /** The input in the weight's type, if it is rows of one or more positions with that many values. */
    static Tensor sequence(Forward pass, Layer layer, Tensor input, int size, Tensor weight) {
        if (!has(input, ANY, ANY, size) || input.size(1) == 0) {
            throw wrongShape(pass, layer, "[rows, positions, " + size + "]", input);
        }
        return Composite.as(input, weight.dtype());
    }

    /** Runs a primitive that has no weights to take its type from. */
    static Tensor inOwnType(Tensor input, UnaryOperator<Tensor> primitive) {
        DType result = Composite.real(input.dtype());
        return Composite.as(primitive.apply(Composite.as(input, Loops.computeType(result))), result);
    }

    /**
     * Runs a primitive on [rows, height, width, channels], given pictures or sequences with their channels first. The
     * result is a view that has them first again, so the next such layer finds them last in memory and copies nothing.
     *
     * @param least the size that each axis after the channels must reach
     * @param channels or {@link #ANY}
     */
    static Tensor asPictures(
            Forward pass, Layer layer, Tensor input, long channels, long[] least, UnaryOperator<Tensor> primitive) {
        boolean flat = least.length == 1;
        boolean fits =
                (flat ? has(input, ANY, channels, ANY) : has(input, ANY, channels, ANY, ANY)) && input.size(1) > 0;
        if (!fits || IntStream.range(0, least.length).anyMatch(axis -> input.size(axis + 2) < least[axis])) {
            String sizes = flat ? "length]" : "height, width]";
            throw wrongShape(
                    pass,
                    layer,
                    "[rows, " + (channels == ANY ? "channels" : channels) + ", " + sizes
                            + (fits ? " with at least " + Arrays.toString(least) + " after the channels" : ""),
                    input);
        }
        Tensor last = input.moveaxis(1, -1);
        Tensor result = primitive.apply(flat ? last.expandDims(1) : last);
        return (flat ? result.squeeze(1) : result).moveaxis(-1, 1);
    }

    /** Whether it is a view that {@link #asPictures} may have given. */
    static boolean hasChannelsLast(Tensor input) {
        return input.ndim() > 2
                && !input.isContiguous()
                && input.detach().moveaxis(1, -1).isContiguous();
    }

    /** Applies a function to each value, and leaves the channels where they are in memory. */
    static Tensor map(Tensor input, UnaryOperator<Tensor> function) {
        return hasChannelsLast(input) ? function.apply(input.moveaxis(1, -1)).moveaxis(-1, 1) : function.apply(input);
    }
}
