package io.chagres.tensor.nn;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.layers.Drop;
import io.chagres.tensor.internal.layers.Linear;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** One run of a network, from which its layers get their weights. For the thread that it is given to. */
public final class Forward {
    private final Structure structure;
    private final List<Tensor> weights;
    private final @Nullable RandomGenerator random;

    private final @Nullable BackwardPass descent;

    /** The new values of state, by the index of the weight. */
    final Map<Integer, Tensor> updates = new HashMap<>();

    /** Sparse inputs travel as stand-ins that take no memory. Only the layers that {@link #takesSparse} names see one. */
    private final IdentityHashMap<Tensor, SparseRows> sparse = new IdentityHashMap<>();

    /** The weights that have multiplied sparse rows. */
    final Set<Integer> sparselyFed = new HashSet<>();

    /** What a softmax or a sigmoid was given, and the layers that have only rearranged its output since. */
    private record Squashed(Layer layer, Tensor input, List<Layer> rearrangements) {}

    private final IdentityHashMap<Tensor, Squashed> squashed = new IdentityHashMap<>();

    /** For a prediction. */
    Forward(Structure structure, List<Tensor> weights) {
        this(structure, weights, null, null);
    }

    Forward(
            Structure structure,
            List<Tensor> weights,
            @Nullable RandomGenerator random,
            @Nullable BackwardPass descent) {
        this.structure = structure;
        this.weights = weights;
        this.random = random;
        this.descent = descent;
    }

    /** A weight that a layer of this network declared. It records gradients only in training, unless it is frozen or state. */
    public Tensor weight(Layer owner, String name) {
        int index = structure.indexOf(owner, name);
        if (descent != null) {
            if (descent.hasTable(index)) {
                throw misfit(owner, "the trainer was opened for sparse rows there, but this batch has a tensor");
            }
            descent.use(index);
        }
        return updates.getOrDefault(index, weights.get(index));
    }

    /**
     * Gives a layer's {@linkplain Weight#asState state} a new value, which the model keeps if the step succeeds. It does
     * nothing in a prediction, or to a frozen layer.
     *
     * @throws IllegalArgumentException if that weight is not state, or the value has another shape
     */
    public void update(Layer owner, String name, Tensor value) {
        int index = structure.indexOf(owner, name);
        Weight weight = structure.weights.get(index);
        if (!weight.isState() || !Arrays.equals(weight.shape, value.shape())) {
            throw misfit(
                    owner,
                    weight.isState()
                            ? "its state '" + name + "' is " + Arrays.toString(weight.shape) + ", and cannot become "
                                    + Arrays.toString(value.shape())
                            : "only the optimizer changes its weight '" + name + "'; declare it with asState()");
        }
        if (isTraining() && !structure.isFrozen(index)) {
            updates.put(index, value.detach().astype(weights.get(index).dtype()));
        }
    }

    /** Runs a part of any kind on any number of inputs. */
    public List<Tensor> run(Layer part, List<Tensor> inputs) {
        List<Tensor> given = takesSparse(part) ? inputs : dense(inputs);
        if (part instanceof MultiLayer several) {
            return several.forward(this, given);
        }
        if (given.size() != 1) {
            throw misfit(
                    part,
                    "it takes one input, but was given " + Inputs.shapes(given)
                            + "; choose one with Layers.input, or join them");
        }
        Tensor output = part.forward(this, given.getFirst());
        Squashed from = squashed.get(given.getFirst());
        if (part instanceof Activations.Softmax || part instanceof Activations.Sigmoid) {
            squashed.put(output, new Squashed(part, given.getFirst(), List.of()));
        } else if (part instanceof Reshapes.Rearrangement && from != null) {
            List<Layer> since = new ArrayList<>(from.rearrangements);
            since.add(part);
            squashed.putIfAbsent(output, new Squashed(from.layer, from.input, since));
        }
        return List.of(output);
    }

    private static boolean takesSparse(Layer part) {
        return part instanceof Containers.Container
                || part instanceof Basics.Dense
                || part instanceof Basics.Dropout
                || part instanceof Reshapes.Flatten
                || part instanceof Reshapes.Reshape;
    }

    /** Logits of which that softmax or sigmoid gives these probabilities, or null if it did not make them. */
    @Nullable
    Tensor before(Layer activation, Tensor probabilities) {
        Squashed from = squashed.get(probabilities);
        if (from == null || !from.layer.equals(activation)) {
            return null;
        }
        boolean moved = activation instanceof Activations.Softmax && !from.rearrangements.isEmpty();
        Tensor logits = moved ? from.input.logSoftmax(-1) : from.input;
        for (Layer rearrangement : from.rearrangements) {
            logits = rearrangement.forward(this, logits);
        }
        return logits;
    }

    /** Adds up a float64 tensor over the ranks that share the batch, and may overwrite it. */
    Tensor total(Tensor own) {
        return descent == null ? own : descent.total(own);
    }

    /** Where a dense layer may write its gradients. Ask during the backward pass. */
    Linear.@Nullable Target target(Basics.Dense layer) {
        return descent == null ? null : descent.target(structure.indexOf(layer, "weight"), layer.bias());
    }

    /** The product of sparse rows and a dense layer's weight. */
    Tensor times(Basics.Dense layer, SparseRows rows) {
        int index = structure.indexOf(layer, "weight");
        sparselyFed.add(index);
        return descent != null && descent.hasTable(index)
                ? descent.times(index, rows)
                : rows.compressed.times(weight(layer, "weight"));
    }

    /** The vectors of ids that have been checked. */
    Tensor lookUp(Basics.Embedding layer, Tensor ids) {
        int index = structure.indexOf(layer, "weight");
        return descent != null && descent.hasTable(index)
                ? descent.lookUp(index, ids, layer.count())
                : weight(layer, "weight").take(ids, 0);
    }

    /** Whether a trainer runs this pass. It is false in a prediction. */
    public boolean isTraining() {
        return random != null;
    }

    /**
     * Depends only on the trainer's seed and step, so that a run can be repeated and resumed.
     *
     * @throws IllegalStateException unless in training
     */
    public RandomGenerator random() {
        if (random == null) {
            throw new IllegalStateException("random: a prediction draws no random numbers; ask isTraining() first");
        }
        return random;
    }

    boolean isFrozen(Layer owner, String name) {
        return structure.isFrozen(structure.indexOf(owner, name));
    }

    /** Drops nothing in a prediction. */
    Drop drop(double share) {
        return random == null || share == 0 ? new Drop(0, 0) : new Drop(share, random.nextLong());
    }

    /** The outputs of the whole network. */
    List<Tensor> outputs(Layer network, Batch batch, UnaryOperator<Tensor> prepare) {
        List<Tensor> inputs = new ArrayList<>();
        for (Object input : batch.inputs) {
            inputs.add(input instanceof SparseRows rows ? standIn(rows) : prepare.apply((Tensor) input));
        }
        return dense(run(network, inputs));
    }

    Tensor standIn(SparseRows rows) {
        Tensor value = Tensor.zeros(rows.dtype).broadcastTo(rows.rows(), rows.width());
        sparse.put(value, rows);
        return value;
    }

    /** The rows that this value stands in for, if it does. */
    @Nullable
    SparseRows sparse(Tensor value) {
        return sparse.get(value);
    }

    List<Tensor> dense(List<Tensor> values) {
        return sparse.isEmpty() ? values : values.stream().map(this::dense).toList();
    }

    Tensor dense(Tensor value) {
        SparseRows rows = sparse.get(value);
        return rows == null ? value : rows.toDense();
    }

    /** An error that says which layer has it. */
    IllegalArgumentException misfit(Layer layer, String what) {
        return new IllegalArgumentException(
                Structure.nameOf(layer.getClass()) + ": " + what + ". " + structure.locate(layer));
    }
}
