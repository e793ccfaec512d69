package io.chagres.tensor.nn;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.loops.Scratch;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * A network with its weights, which it owns until it is closed. They are charged to the budget of the scope in which it
 * was made. Any number of threads may predict at once, but not while the weights change.
 */
public final class Model implements AutoCloseable {
    final Structure structure;

    /** All weights that are trained, one after another, so that an optimizer or an all-reduce takes them in one call. */
    final Tensor flat;

    private final Layer network;
    private final Scope memory;

    /** Of every weight: a part of {@link #flat}, or a tensor of its own for one that is frozen or state. */
    final List<Tensor> views = new ArrayList<>();

    private final ScopedValue<Supplier<List<Tensor>>> inTraining = ScopedValue.newInstance();

    /** Of the trainers for sparse rows, which hold the newest values of some weights until those are asked for. */
    final Set<TrainedWeights> debtors = new CopyOnWriteArraySet<>();

    private Model(Layer network, Structure structure, Scope memory, Tensor flat) {
        this.network = network;
        this.structure = structure;
        this.memory = memory;
        this.flat = flat;
        Iterator<Tensor> trained = split(flat).iterator();
        for (Weight weight : structure.weights) {
            views.add(
                    structure.isTrained(views.size())
                            ? trained.next()
                            : Tensor.zeros(weight.dtype(flat.dtype()), weight.shape));
        }
    }

    /** With float32 weights. The same seed gives the same ones. */
    public static Model create(Layer network, long seed) {
        return create(network, seed, DType.FLOAT32);
    }

    /** With weights of float32 or float64. */
    public static Model create(Layer network, long seed, DType dtype) {
        return build(network, dtype, model -> {
            SplittableRandom random = new SplittableRandom(seed);
            for (int i = 0; i < model.views.size(); i++) {
                try (Scope temporary = Scope.open()) {
                    model.views
                            .get(i)
                            .copyFrom(model.structure.weights.get(i).initial.apply(random));
                }
            }
        });
    }

    /**
     * With a copy of the given weights, such as a {@code state_dict} of PyTorch. It is float64 if any of them is, else
     * float32.
     *
     * @throws IllegalArgumentException naming every weight that is missing, extra or of another shape
     */
    public static Model of(Layer network, Map<String, Tensor> weights) {
        boolean wide = weights.values().stream().anyMatch(weight -> weight.dtype() == DType.FLOAT64);
        check(new Structure(network), weights); // Before anything is allocated on the network's word.
        return build(
                network,
                wide ? DType.FLOAT64 : DType.FLOAT32,
                model -> model.copying(weights, model.views).run());
    }

    /**
     * Reads what {@link #save} wrote, or the model in a trainer's checkpoint.
     *
     * @throws UncheckedIOException if the file is missing, damaged, no model, or of a later format
     */
    public static Model load(Path file) {
        return ModelFile.read(file, contents -> of(contents.network(), contents.weights()));
    }

    private static Model build(Layer network, DType dtype, Consumer<Model> fill) {
        if (dtype != DType.FLOAT32 && dtype != DType.FLOAT64) {
            throw new IllegalArgumentException("Model.create: weights are float32 or float64, not " + dtype);
        }
        Structure structure = new Structure(network);
        long size = IntStream.range(0, structure.weights.size())
                .filter(structure::isTrained)
                .mapToLong(i -> structure.weights.get(i).size())
                .reduce(0, Math::addExact);
        Scope memory = Scope.openDetached("model", Scope.current().budget());
        try (Scope.Entry _ = memory.enter()) {
            Model model = new Model(network, structure, memory, Tensor.zeros(dtype, size));
            fill.accept(model);
            return model;
        } catch (RuntimeException | Error e) {
            memory.close();
            throw e;
        }
    }

    /** Views of a tensor that is laid out as the trained weights are. */
    private List<Tensor> split(Tensor all) {
        List<Tensor> parts = new ArrayList<>();
        long start = 0;
        for (int i = 0; i < structure.weights.size(); i++) {
            Weight weight = structure.weights.get(i);
            if (structure.isTrained(i)) {
                parts.add(all.narrow(0, start, weight.size()).reshape(weight.shape));
                start += weight.size();
            }
        }
        return parts;
    }

    /** The network that these weights belong to. */
    public Layer network() {
        return network;
    }

    /**
     * Runs the network on rows of input, with no dropout. The result is in the caller's scope.
     *
     * <p>It records gradients only if the input does, as inside the loss of another model. The values that the backward
     * pass needs then stay in the caller's scope too.
     */
    public Tensor predict(Tensor input) {
        List<Tensor> outputs = predict(Batch.of(input));
        if (outputs.size() != 1) {
            throw new IllegalArgumentException(
                    "predict: the network has " + outputs.size() + " outputs. Pass it a Batch to get them all.");
        }
        return outputs.getFirst();
    }

    /** Like {@link #predict(Tensor)}, for any number of inputs and outputs. */
    public List<Tensor> predict(Batch batch) {
        settle("predict");
        if (batch.inputs.isEmpty()) {
            throw new IllegalArgumentException("predict: the batch has no input");
        }
        if (batch.inputs.stream().anyMatch(input -> input instanceof Tensor values && values.requiresGrad())) {
            return outputs(batch, current());
        }
        try (Scope temporary = Scope.open()) {
            List<Tensor> outputs = outputs(batch, views);
            outputs.forEach(temporary::keep);
            return outputs;
        }
    }

    private List<Tensor> outputs(Batch batch, List<Tensor> weights) {
        return new Forward(structure, weights)
                .outputs(network, batch, UnaryOperator.identity()).stream()
                        .map(Tensor::contiguous)
                        .toList();
    }

    /**
     * Views of the weights and the state themselves, under PyTorch's names. A tied weight is there under each of its names. When the
     * loss that this model is trained with calls this, they record gradients, so that a penalty on them takes effect.
     */
    public Map<String, Tensor> weights() {
        settle("weights");
        List<Tensor> current = current();
        Map<String, Tensor> named = new LinkedHashMap<>();
        structure.names.forEach((name, index) -> named.put(name, current.get(index)));
        return named;
    }

    private List<Tensor> current() {
        return inTraining.isBound() ? inTraining.get().get() : views;
    }

    /** Brings the weights up to date. It throws if the model is closed. */
    void settle(String operation) {
        flat.requireOpen(operation);
        debtors.forEach(TrainedWeights::flush);
    }

    boolean isOpen() {
        return memory.isOpen();
    }

    /** Runs a trainer's forward pass and loss, in which {@code leaves} stand for the weights. */
    <T> T differentiating(Supplier<List<Tensor>> leaves, Supplier<T> loss) {
        return ScopedValue.where(inTraining, leaves).call(loss::get);
    }

    /** Overwrites all weights, or throws as {@link #of} does and changes none. A tied weight needs one of its names. */
    public void setWeights(Map<String, Tensor> weights) {
        settle("setWeights");
        try (Scope temporary = Scope.open()) {
            // They are gathered first, since one may fail to be read, or be a view of a weight that is written before
            // it.
            List<Tensor> gathered = views.stream().map(Tensor::emptyLike).toList();
            copying(weights, gathered).run();
            Scratch.ahead(size(), () -> {
                for (int i = 0; i < views.size(); i++) {
                    views.get(i).copyFrom(gathered.get(i));
                }
            });
        }
    }

    /** The values in all weights and state. */
    long size() {
        return views.stream().mapToLong(Tensor::size).sum();
    }

    /** Checks the weights, and returns the writes that copy them into tensors like {@link #views}. */
    Runnable copying(Map<String, Tensor> weights, List<Tensor> parts) {
        Tensor[] sources = check(structure, weights);
        Arrays.setAll(sources, i -> parts.get(i).dtype().isFloating() ? sources[i] : sources[i].astype(DType.INT64));
        return () -> {
            for (int i = 0; i < sources.length; i++) {
                parts.get(i).copyFrom(sources[i]);
            }
        };
    }

    private static Tensor[] check(Structure structure, Map<String, Tensor> given) {
        Tensor[] sources = new Tensor[structure.weights.size()];
        List<String> flaws = new ArrayList<>();
        structure.names.forEach((name, index) -> {
            Tensor weight = given.get(name);
            if (weight == null) {
                return;
            }
            long[] shape = structure.weights.get(index).shape;
            if (!Arrays.equals(weight.shape(), shape)) {
                flaws.add(name + " is " + Arrays.toString(weight.shape()) + " and must be " + Arrays.toString(shape));
            } else if (sources[index] != null && flaws.isEmpty() && !haveEqualValues(sources[index], weight.detach())) {
                flaws.add(name + " differs from the weight that it is tied to");
            }
            sources[index] = weight.detach();
        });
        List<String> missing = structure.names.entrySet().stream()
                .filter(entry -> sources[entry.getValue()] == null)
                .map(Map.Entry::getKey)
                .toList();
        TreeSet<String> extra = new TreeSet<>(given.keySet());
        extra.removeAll(structure.names.keySet());
        if (!missing.isEmpty()) {
            flaws.add("missing are " + missing);
        }
        if (!extra.isEmpty()) {
            flaws.add("extra are " + extra);
        }
        if (!flaws.isEmpty()) {
            throw new IllegalArgumentException("the weights do not fit the network: " + String.join("; ", flaws));
        }
        return sources;
    }

    private static boolean haveEqualValues(Tensor a, Tensor b) {
        try (Scope temporary = Scope.open()) {
            return a.equal(b).logicalOr(a.isnan().logicalAnd(b.isnan())).all().getLong() != 0;
        }
    }

    /** Writes one safetensors file, atomically. Its tensors are a {@code state_dict} for PyTorch. */
    public void save(Path file) {
        ModelFile.write(file, this, Map.of(), Map.of());
    }

    @Override
    public void close() {
        memory.close();
    }

    @Override
    public String toString() {
        return "Model(" + structure.text() + ", " + size() + " " + flat.dtype() + " weights)";
    }
}
