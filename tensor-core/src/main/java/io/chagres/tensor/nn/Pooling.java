package io.chagres.tensor.nn;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.layers.Pool;
import java.util.List;

/**
 * PyTorch's {@code MaxPool} and {@code AvgPool} over one or two axes after the channels. {@link Layers#maxPool2d} and its
 * kin make one. Each list has a value for each axis, or one for all.
 *
 * @param largest whether it takes the maximum, and not the average
 */
public record Pooling(boolean largest, List<Integer> kernel, List<Integer> stride, List<Integer> padding)
        implements Layer {
    /** The kernel says how many axes there are. The padding is at most half of it. */
    public Pooling {
        kernel = Inputs.perAxis("pool", "kernel", kernel, kernel.size(), 1);
        stride = Inputs.perAxis("pool", "stride", stride, kernel.size(), 1);
        padding = Inputs.perAxis("pool", "padding", padding, kernel.size(), 0);
        for (int axis = 0; axis < kernel.size(); axis++) {
            if (padding.get(axis) > kernel.get(axis) / 2) {
                throw new IllegalArgumentException(
                        "pool: its padding " + padding + " is more than half of its kernel " + kernel);
            }
        }
    }

    /** With a kernel that need not be square, and a stride of the same sizes. */
    public Pooling withKernel(int... sizes) {
        List<Integer> all = Inputs.perAxis("pool", "kernel", Inputs.list(sizes), kernel.size(), 1);
        return new Pooling(largest, all, all, padding);
    }

    /** With steps other than the kernel's sizes. */
    public Pooling withStride(int... steps) {
        return new Pooling(largest, kernel, Inputs.list(steps), padding);
    }

    /** With a border, which counts as zeros in an average and never wins a maximum. */
    public Pooling withPadding(int... widths) {
        return new Pooling(largest, kernel, stride, Inputs.list(widths));
    }

    @Override
    public Tensor forward(Forward pass, Tensor input) {
        var windows = new Convolution.Windows(kernel, stride, padding, List.of(1, 1));
        return Inputs.asPictures(
                pass,
                this,
                input,
                Inputs.ANY,
                windows.least(),
                pictures -> Inputs.inOwnType(
                        pictures, values -> Pool.sliding(values, windows.down(), windows.across(), largest)));
    }

    record Adaptive(boolean largest, List<Integer> sizes) implements Layer {
        Adaptive {
            sizes = Inputs.perAxis("adaptivePool", "output", sizes, sizes.size(), 1);
        }

        @Override
        public Tensor forward(Forward pass, Tensor input) {
            int height = sizes.size() == 1 ? 1 : sizes.getFirst();
            return Inputs.asPictures(
                    pass,
                    this,
                    input,
                    Inputs.ANY,
                    sizes.stream().mapToLong(_ -> 1).toArray(),
                    pictures -> Inputs.inOwnType(
                            pictures, values -> Pool.adaptive(values, height, sizes.getLast(), largest)));
        }
    }
}
