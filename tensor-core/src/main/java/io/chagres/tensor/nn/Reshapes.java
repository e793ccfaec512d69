package io.chagres.tensor.nn;

import io.chagres.tensor.Tensor;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.LongStream;

/** The layers that have no weights and change the axes after the first. */
final class Reshapes {
    private Reshapes() {}

    /** It keeps each value, once. */
    interface Rearrangement extends Layer {}

    private static void requireAxis(Forward pass, Layer layer, Tensor input, int axis) {
        if (axis == 0 || Math.abs((long) axis) >= input.ndim()) {
            throw Inputs.wrongShape(
                    pass, layer, "an input whose axis " + axis + " comes after that of the rows", input);
        }
    }

    private static long valuesPerRow(Tensor input) {
        return Arrays.stream(input.shape()).skip(1).reduce(1, (a, b) -> a * b);
    }

    /** Gives each row that shape, in which one size may be -1. Sparse rows that have it already stay sparse. */
    static Tensor reshape(Forward pass, Layer layer, Tensor input, List<Integer> shape) {
        long known =
                shape.stream().filter(size -> size > 0).mapToLong(size -> size).reduce(1, Math::multiplyExact);
        long values = valuesPerRow(input);
        if (input.ndim() == 0 || (shape.contains(-1) ? values % known != 0 : values != known)) {
            throw Inputs.wrongShape(pass, layer, "rows whose values fill " + shape, input);
        }
        if (shape.size() == 1 && input.ndim() == 2) {
            return input;
        }
        LongStream sizes = shape.stream().mapToLong(size -> size > 0 ? size : values / known);
        return pass.dense(input)
                .reshape(LongStream.concat(LongStream.of(input.size(0)), sizes).toArray());
    }

    static List<Integer> checked(List<Integer> shape) {
        if (shape.stream().anyMatch(size -> size == 0 || size < -1)
                || Collections.frequency(shape, -1) > 1
                || shape.stream().mapToDouble(size -> size).reduce(1, (a, b) -> Math.abs(a * b)) > 0x1p62) {
            throw new IllegalArgumentException(
                    "reshape: the sizes " + shape + " must be above 0, apart from one -1, and fit a tensor");
        }
        return List.copyOf(shape);
    }

    record Flatten() implements Rearrangement {
        @Override
        public Tensor forward(Forward pass, Tensor input) {
            return input.ndim() == 2 ? input : input.reshape(input.size(0), valuesPerRow(input));
        }
    }

    record Reshape(List<Integer> shape) implements Rearrangement {
        Reshape {
            shape = checked(shape);
        }

        @Override
        public Tensor forward(Forward pass, Tensor input) {
            return reshape(pass, this, input, shape);
        }
    }

    record MoveAxis(int from, int to) implements Rearrangement {
        @Override
        public Tensor forward(Forward pass, Tensor input) {
            requireAxis(pass, this, input, from);
            requireAxis(pass, this, input, to);
            return input.moveaxis(from, to);
        }
    }

    record Mean(int axis) implements Layer {
        @Override
        public Tensor forward(Forward pass, Tensor input) {
            requireAxis(pass, this, input, axis);
            return input.mean(axis);
        }
    }

    record Select(int axis, int index) implements Layer {
        @Override
        public Tensor forward(Forward pass, Tensor input) {
            requireAxis(pass, this, input, axis);
            if (index >= input.size(axis) || index < -input.size(axis)) {
                throw Inputs.wrongShape(pass, this, "an input with the position " + index + " on axis " + axis, input);
            }
            return input.select(axis, index);
        }
    }

    record Pad(List<Integer> widths) implements Layer {
        Pad {
            widths = List.copyOf(widths);
            if (widths.size() % 2 != 0 || widths.stream().anyMatch(width -> width < 0)) {
                throw new IllegalArgumentException("pad: its widths " + widths + " must be pairs, and 0 or more");
            }
        }

        @Override
        public Tensor forward(Forward pass, Tensor input) {
            long[] all = new long[2 * input.ndim()];
            int first = all.length - widths.size();
            if (first < 2) {
                throw Inputs.wrongShape(pass, this, "rows of " + widths.size() / 2 + " or more axes", input);
            }
            Arrays.setAll(all, i -> i < first ? 0 : widths.get(i - first));
            return input.pad(all);
        }
    }
}
