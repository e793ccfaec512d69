package io.chagres.tensor.nn;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.loops.Scratch;
import io.chagres.tensor.internal.sparse.ColumnTable;
import io.chagres.tensor.internal.training.UnusedWeights;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The gradient and the optimizer's state of a model's trained weights, and their update. Most weights have theirs in flat
 * vectors. An embedding, or one that multiplies sparse rows, may have a table instead, of which a step selects some columns.
 */
final class TrainedWeights implements AutoCloseable {
    /** One with fewer values is updated whole in less time than ranks take to agree on its ids. */
    private static final long LEAST_EMBEDDING = 1 << 16;

    /** Of all weights that have no table. */
    final Tensor gradient;

    /** The view of each of those in it. */
    final List<Tensor> gradients = new ArrayList<>();

    /** Their indices in the model. */
    final List<Integer> indices = new ArrayList<>();

    private final Model model;
    private final Optimizer optimizer;
    private final Budget budget = Scope.current().budget();
    private final List<Place> places = new ArrayList<>();
    private final List<Tensor> state;
    private Map<Integer, ColumnTable> tables;
    private UnusedWeights skips;

    /**
     * @param start where a weight is among all trained ones
     * @param flatStart where it is in the flat vectors, or -1 if it has a table
     */
    private record Place(int index, long start, long flatStart, long size) {
        boolean hasTable() {
            return flatStart < 0;
        }
    }

    /** The columns of a table that a step uses. Its leaf is their weights. */
    record Selected(ColumnTable.Selection selection, Tensor leaf, Tensor gradient) {}

    /** The flat vectors are in the caller's scope. */
    TrainedWeights(Model model, Optimizer optimizer, Set<Integer> withTables) {
        this.model = model;
        this.optimizer = optimizer;
        long start = 0;
        long flatSize = 0;
        for (int index = 0; index < model.views.size(); index++) {
            if (model.structure.isTrained(index)) {
                long size = model.views.get(index).size();
                places.add(new Place(index, start, withTables.contains(index) ? -1 : flatSize, size));
                start += size;
                flatSize += withTables.contains(index) ? 0 : size;
            }
        }
        gradient = Tensor.zeros(model.flat.dtype(), flatSize);
        for (Place place : places) {
            if (!place.hasTable()) {
                indices.add(place.index);
                gradients.add(shaped(gradient, place.flatStart, place));
            }
        }
        state = optimizer.stateNames().stream()
                .map(_ -> Tensor.zerosLike(gradient))
                .toList();
        skips = new UnusedWeights(places.size());
        tables = newTables(List.of());
    }

    /** The weights of which each step on such a batch uses some columns, once. */
    static Set<Integer> suitingTables(Model model, Optimizer optimizer, Batch example) {
        if (model.flat.dtype() != DType.FLOAT32 || !optimizer.canPostpone()) {
            return Set.of();
        }
        Structure structure = model.structure;
        Forward probe = new Forward(structure, model.views);
        if (example.inputs.stream().anyMatch(SparseRows.class::isInstance)) {
            try (Scope temporary = Scope.open()) {
                List<Tensor> _ = probe.outputs(model.network(), example, Tensor::detach);
            }
        }
        return IntStream.range(0, model.views.size())
                .filter(index -> probe.sparselyFed.contains(index)
                        || (model.views.get(index).size() >= LEAST_EMBEDDING
                                && structure.isEmbedding(index)
                                && structure.isBuiltIn()))
                .filter(index -> structure.isTrained(index) && !structure.isTied(index))
                .boxed()
                .collect(Collectors.toSet());
    }

    private Tensor shaped(Tensor vector, long start, Place place) {
        return vector.narrow(0, start, place.size)
                .reshape(model.views.get(place.index).shape());
    }

    /** @param saved the state of all trained weights, or nothing */
    private Map<Integer, ColumnTable> newTables(List<Tensor> saved) {
        Map<Integer, ColumnTable> made = new HashMap<>();
        try {
            for (Place place : places) {
                if (place.hasTable()) {
                    ColumnTable table = new ColumnTable(
                            model.views.get(place.index),
                            model.structure.isEmbedding(place.index),
                            state.size(),
                            budget);
                    made.put(place.index, table);
                    if (optimizer.decays()) {
                        table.includeAll();
                    }
                    if (!saved.isEmpty()) {
                        table.importState(matrices(saved, place));
                    }
                }
            }
            return made;
        } catch (RuntimeException | Error e) {
            made.values().forEach(ColumnTable::close);
            throw e;
        }
    }

    private List<Tensor> matrices(List<Tensor> whole, Place place) {
        return whole.stream().map(one -> shaped(one, place.start, place)).toList();
    }

    boolean hasTables() {
        return !tables.isEmpty();
    }

    boolean hasTable(int index) {
        return tables.containsKey(index);
    }

    /** In the caller's scope. */
    Selected select(int index, int[] columns) {
        ColumnTable.Selection selection =
                Objects.requireNonNull(tables.get(index)).select(columns);
        Tensor weights = selection.planes().getFirst();
        return new Selected(selection, weights.withGrad(), Tensor.emptyLike(weights));
    }

    /** Writes into the model what the tables owe it. */
    synchronized void flush() {
        tables.values().forEach(ColumnTable::flush);
    }

    private List<Tensor> wholeGradient(Map<Integer, Selected> selected) {
        List<Tensor> parts = new ArrayList<>();
        if (gradient.size() > 0) {
            parts.add(gradient);
        }
        for (Selected columns : selected.values()) {
            if (columns.gradient.size() > 0) {
                parts.add(columns.gradient);
            }
        }
        return parts;
    }

    /** The gradient's largest magnitude, or NaN if it has one. */
    double largest(Map<Integer, Selected> selected) {
        double largest = 0;
        for (Tensor part : wholeGradient(selected)) {
            largest = Math.max(largest, Math.max(part.max().item(), -part.min().item()));
        }
        return largest;
    }

    /**
     * Applies the gradient, whose largest magnitude is given. If it throws, it has written nothing.
     *
     * @param selected for each table, by the index of its weight
     */
    void update(Map<Integer, Selected> selected, double largest, long step) {
        List<Optimizer.Part> parts = new ArrayList<>();
        List<Runnable> commits = new ArrayList<>();
        UnusedWeights after = skips.copy();
        int flat = 0;
        long joined = 0;
        for (int i = 0; i < places.size(); i++) {
            Place place = places.get(i);
            Selected own = selected.get(place.index);
            long updates = skips.updatesOf(i, step);
            if (UnusedWeights.isAbsent(own == null ? gradients.get(flat++) : own.gradient)) {
                after.count(i);
                joined = 0;
            } else if (own == null) {
                // Adjacent weights that have had as many updates go in one call, so most networks need one.
                joined = joined > 0 && parts.getLast().updates() == updates
                        ? parts.removeLast().weights().size() + place.size
                        : place.size;
                parts.add(endingWith(place, joined, updates));
            } else {
                List<Tensor> planes = own.selection.planes();
                parts.add(
                        new Optimizer.Part(planes.getFirst(), own.gradient, planes.subList(1, planes.size()), updates));
                ColumnTable table = Objects.requireNonNull(tables.get(place.index));
                var idle = optimizer.idleStep(step, updates);
                commits.add(() -> table.commit(own.selection, idle));
                joined = 0;
            }
        }
        optimizer.update(parts, wholeGradient(selected), largest, step);
        for (Runnable commit : commits) {
            commit.run();
        }
        skips = after;
    }

    private Optimizer.Part endingWith(Place last, long size, long updates) {
        long start = last.flatStart + last.size - size;
        List<Tensor> ownState = new ArrayList<>();
        for (Tensor whole : state) {
            ownState.add(whole.narrow(0, start, size));
        }
        return new Optimizer.Part(
                model.flat.narrow(0, last.start + last.size - size, size),
                gradient.narrow(0, start, size),
                ownState,
                updates);
    }

    /** How many updates each weight has missed, as a checkpoint holds that. */
    String skipped() {
        return skips.text();
    }

    /** The state of all trained weights by name, as a checkpoint holds it. With tables, it is a copy in the caller's scope. */
    Map<String, Tensor> savedState() {
        List<Tensor> whole = hasTables() ? stateWithTables() : state;
        Map<String, Tensor> named = new HashMap<>();
        optimizer.stateNames().forEach(name -> named.put(name, whole.get(named.size())));
        return named;
    }

    private List<Tensor> stateWithTables() {
        List<Tensor> whole =
                state.stream().map(_ -> Tensor.zerosLike(model.flat)).toList();
        for (Place place : places) {
            if (place.hasTable()) {
                Objects.requireNonNull(tables.get(place.index)).exportState(matrices(whole, place));
            }
            for (int i = 0; i < state.size() && !place.hasTable(); i++) {
                shaped(whole.get(i), place.start, place).copyFrom(shaped(state.get(i), place.flatStart, place));
            }
        }
        return whole;
    }

    /** Takes the weights and the state of a checkpoint that has made that many steps, or throws and changes nothing. */
    void restore(ModelFile saved, String skipped, long steps) {
        if (!saved.state().keySet().equals(Set.copyOf(optimizer.stateNames()))
                || saved.state().values().stream().anyMatch(one -> !Arrays.equals(one.shape(), model.flat.shape()))) {
            throw new IllegalArgumentException("it was written with another kind of optimizer");
        }
        UnusedWeights restored = skips.parse(skipped, steps);
        Runnable copyWeights = model.copying(saved.weights(), model.views);
        List<Tensor> whole = optimizer.stateNames().stream()
                .map(name -> Objects.requireNonNull(saved.state().get(name)))
                .map(one -> hasTables() ? Composite.as(one, gradient.dtype()) : one)
                .toList();
        Map<Integer, ColumnTable> unused = newTables(whole);
        try {
            Scratch.ahead(model.size(), () -> {
                copyWeights.run();
                for (Place place : places) {
                    for (int i = 0; i < state.size() && !place.hasTable(); i++) {
                        shaped(state.get(i), place.flatStart, place).copyFrom(shaped(whole.get(i), place.start, place));
                    }
                }
            });
            Map<Integer, ColumnTable> before = tables;
            tables = unused;
            unused = before;
            skips = restored;
        } finally {
            unused.values().forEach(ColumnTable::close);
        }
    }

    @Override
    public void close() {
        tables.values().forEach(ColumnTable::close);
    }
}
