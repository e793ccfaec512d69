package io.chagres.tensor.internal.layers;

/** How a convolution or a pooling moves along one axis. */
public record Window(int size, int stride, int padding, int dilation) {
    /** For the axis that a sequence lacks. */
    public static final Window NONE = new Window(1, 1, 0, 1);

    /** The shortest input that has room for it. */
    public long least() {
        return Math.max(1, (size - 1L) * dilation + 1 - 2L * padding);
    }

    /** How many places it takes on an input of that length. */
    public int places(int length) {
        return Math.toIntExact((length + 2L * padding - (size - 1L) * dilation - 1) / stride + 1);
    }
}
