package io.chagres.tensor.nn;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.util.Arrays;
import java.util.function.Function;
import java.util.random.RandomGenerator;

/** The name, the shape and the first values of one of a layer's weights. Immutable. */
public final class Weight {
    final String name;
    final long[] shape;
    final Function<RandomGenerator, Tensor> initial;

    private final Role role;

    private enum Role {
        TRAINED,
        STATE,
        COUNTER
    }

    private Weight(String name, long[] shape, Function<RandomGenerator, Tensor> initial) {
        this(name, shape, initial, Role.TRAINED);
        if (!name.matches("[A-Za-z_]\\w*") || Arrays.stream(shape).anyMatch(size -> size < 1)) {
            throw new IllegalArgumentException(
                    "a weight needs a name of letters, digits and _, and sizes above 0, but it is '" + name + "' of "
                            + Arrays.toString(shape));
        }
    }

    private Weight(String name, long[] shape, Function<RandomGenerator, Tensor> initial, Role role) {
        this.name = name;
        this.shape = shape;
        this.initial = initial;
        this.role = role;
    }

    /** State of one int64, which starts at 0. */
    static Weight counter(String name) {
        return new Weight(name, new long[0], _ -> Tensor.zeros(DType.INT64), Role.COUNTER);
    }

    /** A weight that starts with one value everywhere. */
    public static Weight filled(String name, double value, long... shape) {
        long[] sizes = shape.clone();
        return new Weight(name, sizes, _ -> Tensor.full(DType.FLOAT64, value, sizes));
    }

    /** Drawn evenly between {@code -bound} and {@code bound}. */
    public static Weight uniform(String name, double bound, long... shape) {
        long[] sizes = shape.clone();
        return new Weight(
                name,
                sizes,
                random -> Tensor.uniform(DType.FLOAT64, random, sizes)
                        .multiplyInPlace(2 * bound)
                        .subtractInPlace(bound));
    }

    /** Drawn from a normal distribution around 0, with that standard deviation. */
    public static Weight normal(String name, double deviation, long... shape) {
        long[] sizes = shape.clone();
        return new Weight(
                name,
                sizes,
                random -> Tensor.normal(DType.FLOAT64, random, sizes).multiplyInPlace(deviation));
    }

    /** The same as state, like a buffer in PyTorch. It is saved with the weights, but only {@link Forward#update} changes it. */
    public Weight asState() {
        return new Weight(name, shape, initial, isState() ? role : Role.STATE);
    }

    /** The same under the name that it has in a part of a PyTorch module. */
    Weight under(String part) {
        return new Weight(part + "." + name, shape, initial, role);
    }

    boolean isState() {
        return role != Role.TRAINED;
    }

    /** Its type in a model of that type. */
    DType dtype(DType model) {
        return role == Role.COUNTER ? DType.INT64 : model;
    }

    long size() {
        return Arrays.stream(shape).reduce(1, Math::multiplyExact);
    }
}
