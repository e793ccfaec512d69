package io.chagres.tensor.nn;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.layers.Convolve;
import io.chagres.tensor.internal.layers.Window;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * PyTorch's {@code Conv1d} on [rows, channels, length], or {@code Conv2d} on [rows, channels, height, width]. {@link
 * Layers#conv1d} and {@link Layers#conv2d} make one. Each list has a value for each axis, or one for all.
 */
public record Convolution(
        int inputs,
        int outputs,
        List<Integer> kernel,
        List<Integer> stride,
        List<Integer> padding,
        List<Integer> dilation,
        int groups,
        boolean bias)
        implements Layer {
    /** The kernel says how many axes there are. The groups must divide both numbers of channels. */
    public Convolution {
        Inputs.requirePositive("conv", inputs, outputs, groups);
        kernel = Inputs.perAxis("conv", "kernel", kernel, kernel.size(), 1);
        stride = Inputs.perAxis("conv", "stride", stride, kernel.size(), 1);
        padding = Inputs.perAxis("conv", "padding", padding, kernel.size(), 0);
        dilation = Inputs.perAxis("conv", "dilation", dilation, kernel.size(), 1);
        if (inputs % groups != 0 || outputs % groups != 0) {
            throw new IllegalArgumentException(
                    "conv: " + groups + " groups do not divide its " + inputs + " and " + outputs + " channels");
        }
    }

    /** With a kernel that need not be square. */
    public Convolution withKernel(int... sizes) {
        List<Integer> all = Inputs.perAxis("conv", "kernel", Inputs.list(sizes), kernel.size(), 1);
        return new Convolution(inputs, outputs, all, stride, padding, dilation, groups, bias);
    }

    /** With a step for each axis. */
    public Convolution withStride(int... steps) {
        return new Convolution(inputs, outputs, kernel, Inputs.list(steps), padding, dilation, groups, bias);
    }

    /** With that many zeros on both sides of each axis. */
    public Convolution withPadding(int... widths) {
        return new Convolution(inputs, outputs, kernel, stride, Inputs.list(widths), dilation, groups, bias);
    }

    /** With the kernel's taps that far apart. */
    public Convolution withDilation(int... steps) {
        return new Convolution(inputs, outputs, kernel, stride, padding, Inputs.list(steps), groups, bias);
    }

    /** With the channels in that many groups, each of which has its own filters. */
    public Convolution withGroups(int count) {
        return new Convolution(inputs, outputs, kernel, stride, padding, dilation, count, bias);
    }

    /** With or without the weight {@code bias}. */
    public Convolution withBias(boolean present) {
        return new Convolution(inputs, outputs, kernel, stride, padding, dilation, groups, present);
    }

    @Override
    public List<Weight> weights() {
        long[] shape = LongStream.concat(
                        LongStream.of(outputs, inputs / groups), kernel.stream().mapToLong(size -> size))
                .toArray();
        double bound =
                1 / Math.sqrt(Arrays.stream(shape).skip(1).asDoubleStream().reduce(1, (a, b) -> a * b));
        Weight filters = Weight.uniform("weight", bound, shape);
        return bias ? List.of(filters, Weight.uniform("bias", bound, outputs)) : List.of(filters);
    }

    @Override
    public Tensor forward(Forward pass, Tensor input) {
        Tensor weight = pass.weight(this, "weight");
        Tensor filters = (kernel.size() == 1 ? weight.expandDims(2) : weight).permute(2, 3, 1, 0);
        Tensor shift = bias ? pass.weight(this, "bias") : Tensor.zeros(weight.dtype(), outputs);
        Windows windows = new Windows(kernel, stride, padding, dilation);
        return Inputs.asPictures(
                pass,
                this,
                input,
                inputs,
                windows.least(),
                pictures -> Convolve.of(
                        Composite.as(pictures, weight.dtype()),
                        filters,
                        shift,
                        windows.down(),
                        windows.across(),
                        groups));
    }

    /** The window along each of one or two axes. */
    record Windows(List<Integer> size, List<Integer> stride, List<Integer> padding, List<Integer> dilation) {
        private Window of(int axis) {
            return axis < 0
                    ? Window.NONE
                    : new Window(size.get(axis), stride.get(axis), padding.get(axis), dilation.get(axis));
        }

        Window down() {
            return of(size.size() - 2);
        }

        Window across() {
            return of(size.size() - 1);
        }

        long[] least() {
            return IntStream.range(0, size.size())
                    .mapToLong(axis -> of(axis).least())
                    .toArray();
        }
    }
}
