package io.chagres.tensor.nn;

import io.chagres.tensor.Tensor;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The usual layers. Their weights have the names, the layout and the initial distribution of PyTorch's. Pictures are [rows,
 * channels, height, width], and the sequences of attention and of recurrent layers are [rows, positions, size].
 */
public final class Layers {
    private static final List<Integer> ONE = List.of(1);

    private Layers() {}

    /** Each layer in turn, on all outputs of the one before. Their weights are named by position, as in {@code 0.weight}. */
    public static Layer sequential(Layer... layers) {
        return new Containers.Sequential(List.of(layers));
    }

    /** Picks some of several inputs, counted from 0. */
    public static Layer input(int... indices) {
        return new Containers.Input(Inputs.list(indices));
    }

    /** Gives the outputs of all branches, each of which gets all inputs. They are named by position. */
    public static Layer branches(Layer... branches) {
        return new Containers.Branches(List.of(branches));
    }

    /** Like {@link #branches}, but gives the sum of the outputs, which must have one shape. */
    public static Layer add(Layer... branches) {
        return new Containers.Add(List.of(branches));
    }

    /** Like {@link #branches}, but joins the outputs along an axis. */
    public static Layer concat(int axis, Layer... branches) {
        return new Containers.Concat(axis, List.of(branches));
    }

    /** Adds the first input to a layer's output. The names of the weights stay as they are. */
    public static Layer residual(Layer inner) {
        return new Containers.Residual(inner);
    }

    /**
     * Any network without cycles. Each step gets the inputs and then the outputs of all earlier steps, from which it picks
     * with {@link #input}. The result is that of the last step. Steps are named by position.
     */
    public static Layer graph(Layer... steps) {
        return new Containers.Graph(List.of(steps));
    }

    /** Keeps a layer's weights and state as they are in training, under the same names. They get no gradient and no optimizer state. */
    public static Layer frozen(Layer inner) {
        return new Containers.Frozen(inner);
    }

    /** Applies {@link #reshape} to a network's first input. Unlike a sequential, it keeps the names of the weights. */
    public static Layer shaped(Layer network, int... shape) {
        return new Containers.Shaped(Inputs.list(shape), network);
    }

    /** PyTorch's {@code Linear}, over the last axis. It takes {@link SparseRows} as they are. */
    public static Layer dense(int inputs, int outputs) {
        return dense(inputs, outputs, true);
    }

    /** Like {@link #dense(int, int)}, with or without the weight {@code bias}. */
    public static Layer dense(int inputs, int outputs, boolean bias) {
        return new Basics.Dense(inputs, outputs, bias);
    }

    /** A convolution of [rows, channels, length], from and to those numbers of channels. */
    public static Convolution conv1d(int inputs, int outputs, int kernel, int stride, int padding) {
        return new Convolution(inputs, outputs, List.of(kernel), List.of(stride), List.of(padding), ONE, 1, true);
    }

    /** A convolution of pictures, from and to those numbers of channels. */
    public static Convolution conv2d(int inputs, int outputs, int kernel, int stride, int padding) {
        return new Convolution(
                inputs, outputs, List.of(kernel, kernel), List.of(stride), List.of(padding), ONE, 1, true);
    }

    /** The largest of each {@code kernel} positions of [rows, channels, length]. */
    public static Pooling maxPool1d(int kernel) {
        return pooling(true, List.of(kernel));
    }

    /** The largest value in each square of that size. */
    public static Pooling maxPool2d(int kernel) {
        return pooling(true, List.of(kernel, kernel));
    }

    /** The mean of each {@code kernel} positions of [rows, channels, length]. */
    public static Pooling avgPool1d(int kernel) {
        return pooling(false, List.of(kernel));
    }

    /** The mean of each square of that size. */
    public static Pooling avgPool2d(int kernel) {
        return pooling(false, List.of(kernel, kernel));
    }

    private static Pooling pooling(boolean largest, List<Integer> kernel) {
        return new Pooling(largest, kernel, kernel, List.of(0));
    }

    /** Takes maxima so that [rows, channels, length] gets that length. */
    public static Layer adaptiveMaxPool1d(int length) {
        return new Pooling.Adaptive(true, List.of(length));
    }

    /** Takes maxima so that pictures get that size. */
    public static Layer adaptiveMaxPool2d(int height, int width) {
        return new Pooling.Adaptive(true, List.of(height, width));
    }

    /** Takes means so that [rows, channels, length] gets that length. */
    public static Layer adaptiveAvgPool1d(int length) {
        return new Pooling.Adaptive(false, List.of(length));
    }

    /** Takes means so that pictures get that size. */
    public static Layer adaptiveAvgPool2d(int height, int width) {
        return new Pooling.Adaptive(false, List.of(height, width));
    }

    /** Over all axes but the second, with an epsilon of 1e-5 and a momentum of 0.1. */
    public static BatchNorm batchNorm(int channels) {
        return new BatchNorm(channels, 1e-5, 0.1);
    }

    /** Over the last axis, with an epsilon of 1e-5. */
    public static Layer layerNorm(int size) {
        return layerNorm(size, 1e-5);
    }

    /** Over the last axis. */
    public static Layer layerNorm(int size, double epsilon) {
        return new Basics.LayerNorm(size, epsilon);
    }

    /** Over the last axis, with the precision of the weights' type as its epsilon. */
    public static Layer rmsNorm(int size) {
        return rmsNorm(size, 0);
    }

    /** Over the last axis. An epsilon of 0 stands for the precision of the weights' type. */
    public static Layer rmsNorm(int size, double epsilon) {
        return new Basics.RmsNorm(size, epsilon);
    }

    /** With no dropout and no causal mask. */
    public static Attention multiheadAttention(int size, int heads) {
        return new Attention(size, heads, 0, false);
    }

    /** With a dropout of 0.1, ReLU, and each layer norm after its sum. */
    public static EncoderLayer transformerEncoderLayer(int size, int heads, int hidden) {
        return new EncoderLayer(size, heads, hidden, 0.1, false, false, false);
    }

    /** That many layers like the given one, each with weights of its own, as in {@code layers.0.norm1.weight}. All get the masks. */
    public static Layer transformerEncoder(EncoderLayer layer, int count) {
        Inputs.requirePositive("transformerEncoder", count);
        return new EncoderLayer.Stack(Stream.<Layer>generate(() -> layer.withDropout(layer.dropout()))
                .limit(count)
                .toList());
    }

    /** One layer in one direction, which gives its state at each position. */
    public static Recurrent lstm(int inputs, int size) {
        return new Recurrent(true, inputs, size, 1, false, 0, false, false);
    }

    /** One layer in one direction, which gives its state at each position. */
    public static Recurrent gru(int inputs, int size) {
        return new Recurrent(false, inputs, size, 1, false, 0, false, false);
    }

    /** Applies {@link Tensor#relu} to each value. It has no weights. */
    public static Layer relu() {
        return new Activations.Relu();
    }

    /** Applies {@link Tensor#gelu} to each value. It has no weights. */
    public static Layer gelu() {
        return new Activations.Gelu();
    }

    /** Applies {@link Tensor#tanh} to each value. It has no weights. */
    public static Layer tanh() {
        return new Activations.Tanh();
    }

    /** Applies {@link Tensor#sigmoid} to each value. It has no weights. */
    public static Layer sigmoid() {
        return new Activations.Sigmoid();
    }

    /** Applies {@link Tensor#softmax} along the last axis. {@link Loss#crossEntropy} takes the values before it. */
    public static Layer softmax() {
        return new Activations.Softmax();
    }

    /** In training, zeroes that share of the values and scales up the others. */
    public static Layer dropout(double share) {
        return new Basics.Dropout(share);
    }

    /** Adds an axis of {@code size} values for each id from 0 to {@code count - 1}. */
    public static Layer embedding(int count, int size) {
        return new Basics.Embedding(count, size);
    }

    /** Adds a learned vector to each position of a sequence that has at most that many. */
    public static Layer positionEmbedding(int positions, int size) {
        return new Basics.PositionEmbedding(positions, size);
    }

    /** True where its input is that id, which makes a mask for {@link Attention}. */
    public static Layer paddingMask(long id) {
        return new Activations.PaddingMask(id);
    }

    /** Joins all axes but the first. */
    public static Layer flatten() {
        return new Reshapes.Flatten();
    }

    /** Gives each row that shape, in C order. One size may be -1, for whatever is left. */
    public static Layer reshape(int... shape) {
        return new Reshapes.Reshape(Inputs.list(shape));
    }

    /** Moves an axis other than the first. {@code moveAxis(-1, 1)} puts channels first. */
    public static Layer moveAxis(int from, int to) {
        return new Reshapes.MoveAxis(from, to);
    }

    /** The mean along an axis other than the first. */
    public static Layer mean(int axis) {
        return new Reshapes.Mean(axis);
    }

    /** One position along an axis other than the first. A negative one counts from the end. */
    public static Layer select(int axis, int index) {
        return new Reshapes.Select(axis, index);
    }

    /** Puts zeros around the last axes. The widths are a pair for each, in the order of the axes: before it and after it. */
    public static Layer pad(int... widths) {
        return new Reshapes.Pad(Inputs.list(widths));
    }

    /**
     * The layer that computes the values of a network's output. It looks into sequentials, graphs, and frozen and shaped layers,
     * and past the layers that only pick or rearrange values.
     */
    public static Layer last(Layer network) {
        return Objects.requireNonNullElse(computing(network), network);
    }

    private static @Nullable Layer computing(Layer layer) {
        return switch (layer) {
            case Containers.Sequential(List<Layer> layers) -> lastComputing(layers);
            case Containers.Graph(List<Layer> steps) -> lastComputing(steps);
            case Containers.Frozen(Layer inner) -> computing(inner);
            case Containers.Shaped shaped -> computing(shaped.inner());
            case Containers.Input _, Reshapes.Rearrangement _ -> null;
            default -> layer;
        };
    }

    private static @Nullable Layer lastComputing(List<Layer> layers) {
        return layers.reversed().stream()
                .map(Layers::computing)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    /** The text that a saved model holds, such as {@code sequential([dense(4, 8, true), relu()])}. */
    public static String describe(Layer network) {
        return new Structure(network).text();
    }

    /** Undoes {@link #describe}. Your own layers must be on the thread's context class path. */
    public static Layer parse(String description) {
        return LayerParser.parse(description);
    }
}
