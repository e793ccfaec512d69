package io.chagres.tensor.nn;

import io.chagres.tensor.Tensor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** The layers that pass values to other layers. */
final class Containers {
    private Containers() {}

    /** It reads no value itself before {@link Forward#dense}, and its parts' names do not start with their component's. */
    interface Container extends MultiLayer {}

    /** A container of one part. */
    interface Wrapper extends Container {
        Layer inner();
    }

    /** The outputs of all branches, each of which gets all inputs. */
    private static List<Tensor> branch(Forward pass, List<Layer> branches, List<Tensor> inputs) {
        List<Tensor> outputs = new ArrayList<>();
        branches.forEach(branch -> outputs.addAll(pass.run(branch, inputs)));
        return outputs;
    }

    private static List<Layer> some(String layer, List<Layer> parts) {
        if (parts.isEmpty()) {
            throw new IllegalArgumentException(layer + ": it needs one or more parts");
        }
        return List.copyOf(parts);
    }

    /** Joins values, and leaves the channels last in memory if any has them there. */
    private static Tensor join(List<Tensor> values, BiFunction<List<Tensor>, Boolean, Tensor> joint) {
        return values.stream().anyMatch(Inputs::hasChannelsLast)
                ? joint.apply(
                                values.stream()
                                        .map(value -> value.moveaxis(1, -1))
                                        .toList(),
                                true)
                        .moveaxis(-1, 1)
                : joint.apply(values, false);
    }

    private static List<Tensor> sum(Forward pass, Layer layer, List<Tensor> given) {
        List<Tensor> values = pass.dense(given);
        if (values.isEmpty()
                || values.stream()
                        .anyMatch(value -> !Inputs.has(value, values.getFirst().shape()))) {
            throw pass.misfit(layer, "it adds values of one shape, but has " + Inputs.shapes(values));
        }
        return List.of(join(values, (all, _) -> all.stream().reduce(Tensor::add).orElseThrow()));
    }

    record Sequential(List<Layer> layers) implements Container {
        @Override
        public List<Tensor> forward(Forward pass, List<Tensor> inputs) {
            List<Tensor> values = inputs;
            for (int i = 0; i < layers.size(); i++) {
                // These two give the same in either order, and after pooling there are fewer values.
                if (layers.get(i) instanceof Activations.Relu relu
                        && i + 1 < layers.size()
                        && layers.get(i + 1) instanceof Pooling pooling
                        && pooling.largest()) {
                    values = pass.run(relu, pass.run(pooling, values));
                    i++;
                } else {
                    values = pass.run(layers.get(i), values);
                }
            }
            return values;
        }
    }

    record Graph(List<Layer> steps) implements Container {
        Graph {
            steps = some("graph", steps);
        }

        @Override
        public List<Tensor> forward(Forward pass, List<Tensor> inputs) {
            List<Tensor> values = new ArrayList<>(inputs);
            List<Tensor> last = inputs;
            for (Layer step : steps) {
                last = pass.run(step, List.copyOf(values));
                values.addAll(last);
            }
            return last;
        }
    }

    record Input(List<Integer> indices) implements Container {
        Input {
            indices = List.copyOf(indices);
            if (indices.isEmpty() || Collections.min(indices) < 0) {
                throw new IllegalArgumentException("input: it needs one or more indices from 0 up, not " + indices);
            }
        }

        @Override
        public List<Tensor> forward(Forward pass, List<Tensor> inputs) {
            if (Collections.max(indices) >= inputs.size()) {
                throw pass.misfit(
                        this,
                        "it takes the inputs " + indices + ", counted from 0, but was given " + Inputs.shapes(inputs));
            }
            return indices.stream().map(inputs::get).toList();
        }
    }

    record Branches(List<Layer> branches) implements Container {
        Branches {
            branches = some("branches", branches);
        }

        @Override
        public List<Tensor> forward(Forward pass, List<Tensor> inputs) {
            return branch(pass, branches, inputs);
        }
    }

    record Add(List<Layer> branches) implements Container {
        Add {
            branches = some("add", branches);
        }

        @Override
        public List<Tensor> forward(Forward pass, List<Tensor> inputs) {
            return sum(pass, this, branch(pass, branches, inputs));
        }
    }

    record Concat(int axis, List<Layer> branches) implements Container {
        Concat {
            branches = some("concat", branches);
        }

        @Override
        public List<Tensor> forward(Forward pass, List<Tensor> inputs) {
            List<Tensor> values = pass.dense(branch(pass, branches, inputs));
            long[] shape = values.isEmpty() ? new long[0] : values.getFirst().shape();
            int along = axis < 0 ? axis + shape.length : axis;
            boolean exists = along > 0 && along < shape.length;
            if (exists) {
                shape[along] = Inputs.ANY;
            }
            if (!exists || values.stream().anyMatch(value -> !Inputs.has(value, shape))) {
                throw pass.misfit(
                        this,
                        "it joins values that differ only on axis " + axis
                                + ", which must come after that of the rows, but has " + Inputs.shapes(values));
            }
            return List.of(join(
                    values, (all, moved) -> Tensor.concat(all, !moved ? along : along == 1 ? -1 : along - 1)));
        }
    }

    record Residual(Layer inner) implements Wrapper {
        @Override
        public List<Tensor> forward(Forward pass, List<Tensor> inputs) {
            return sum(
                    pass,
                    this,
                    Stream.concat(inputs.stream().limit(1), pass.run(inner, inputs).stream())
                            .toList());
        }
    }

    record Frozen(Layer inner) implements Wrapper {
        @Override
        public List<Tensor> forward(Forward pass, List<Tensor> inputs) {
            return pass.run(inner, inputs);
        }
    }

    record Shaped(List<Integer> shape, Layer inner) implements Wrapper {
        Shaped {
            shape = Reshapes.checked(shape);
        }

        @Override
        public List<Tensor> forward(Forward pass, List<Tensor> inputs) {
            List<Tensor> values = new ArrayList<>(inputs);
            values.set(0, Reshapes.reshape(pass, this, inputs.getFirst(), shape));
            return pass.run(inner, values);
        }
    }
}
