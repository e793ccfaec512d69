package io.chagres.tensor.nn;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.training.GradientSync;
import io.chagres.tensor.internal.training.UnusedWeights;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Improves a model's weights, a batch at a time. It owns the gradient and the optimizer's state until it is closed, and a
 * step leaves nothing else allocated. For one thread at a time.
 */
public final class Trainer implements AutoCloseable {
    private static final String STEPS = "chagres.steps";
    private static final String SKIPPED = "chagres.skipped";

    private final Model model;
    private final List<Loss> losses;
    private final Optimizer optimizer;
    private final long seed;
    private final Scope memory;
    private final TrainedWeights trained;

    /** The trained weights that have no table, which record gradients. */
    private final List<Tensor> leaves = new ArrayList<>();

    /** What layers get: those, and all other weights. */
    private final List<Tensor> weights = new ArrayList<>();

    /** Room for the new value of each weight that is state, and which of them the next update keeps. */
    private final Map<Integer, Tensor> staged = new HashMap<>();

    private Set<Integer> changed = Set.of();
    private final GradientSync exchange;
    private long steps;

    private Trainer(
            Model model,
            List<Loss> losses,
            Optimizer optimizer,
            long seed,
            @Nullable Peers peers,
            Set<Integer> withTables,
            Scope memory) {
        this.model = model;
        this.losses = List.copyOf(losses);
        this.optimizer = optimizer;
        this.seed = seed;
        this.memory = memory;
        for (int i = 0; i < model.views.size(); i++) {
            Tensor view = model.views.get(i);
            boolean leaf = model.structure.isTrained(i) && !withTables.contains(i);
            weights.add(leaf ? view.withGrad() : view);
            if (leaf) {
                leaves.add(weights.getLast());
            } else if (!model.structure.isTrained(i) && !model.structure.isFrozen(i)) {
                staged.put(i, view.copy());
            }
        }
        this.trained = new TrainedWeights(model, optimizer, withTables);
        this.exchange = new GradientSync(
                peers == null ? null : peers::sum,
                trained.gradient,
                trained.gradients,
                model.structure.hasFixedOrder());
        if (trained.hasTables()) {
            model.debtors.add(trained);
        }
    }

    /** The seed is for dropout. Closing the trainer leaves the model open. */
    public static Trainer open(Model model, Loss loss, Optimizer optimizer, long seed) {
        return open(model, List.of(loss), optimizer, seed);
    }

    /** For a network with several outputs, each of which has its loss and its target. Their losses are added. */
    public static Trainer open(Model model, List<Loss> losses, Optimizer optimizer, long seed) {
        return create(model, losses, optimizer, seed, null, Set.of());
    }

    /**
     * For one of several ranks that start from the same weights, and share each batch. The loss, the gradient and batch
     * norm's statistics are then those of all their rows together. A failed sum throws {@link UncheckedIOException}.
     *
     * @param seed should differ between the ranks, so that they drop different units
     */
    public static Trainer open(Model model, List<Loss> losses, Optimizer optimizer, long seed, Peers peers) {
        return create(model, losses, optimizer, seed, peers, Set.of());
    }

    /**
     * For batches whose inputs are {@link SparseRows} where those of the example are. The dense layers that get them then cost time
     * for the values in a batch, and memory for the columns met so far, whatever their width. So do large embeddings. The weights
     * come out as with {@code open}, apart from rounding.
     *
     * <p>The model catches up whenever it predicts, is saved or is asked for its weights, so views of them from before a step are
     * out of date. If there are such layers, a step cannot be split into its halves, and the loss cannot use the weights.
     *
     * @param example needs no targets
     */
    public static Trainer openSparse(Model model, List<Loss> losses, Optimizer optimizer, long seed, Batch example) {
        return create(model, losses, optimizer, seed, null, TrainedWeights.suitingTables(model, optimizer, example));
    }

    /** The same for one of several ranks, whose examples must all be sparse in the same inputs. They sum only the columns in use. */
    public static Trainer openSparse(
            Model model, List<Loss> losses, Optimizer optimizer, long seed, Batch example, Peers peers) {
        return create(model, losses, optimizer, seed, peers, TrainedWeights.suitingTables(model, optimizer, example));
    }

    private static Trainer create(
            Model model,
            List<Loss> losses,
            Optimizer optimizer,
            long seed,
            @Nullable Peers peers,
            Set<Integer> withTables) {
        Scope memory = Scope.openDetached("trainer", Scope.current().budget());
        try (Scope.Entry _ = memory.enter()) {
            return new Trainer(model, losses, optimizer, seed, peers, withTables, memory);
        } catch (RuntimeException | Error e) {
            memory.close();
            throw e;
        }
    }

    /**
     * Learns from one batch, and returns its loss from before the change.
     *
     * @throws ArithmeticException if the loss or its gradient is not finite; the weights then stay as they were
     */
    public double step(Tensor input, Tensor target) {
        return step(Batch.of(input).withTargets(target));
    }

    /** Like {@link #step(Tensor, Tensor)}, for any inputs, targets and weights. If no row counts, the loss is 0 and no weight moves. */
    public double step(Batch batch) {
        return learn(batch, null, true);
    }

    /** Like {@link #step(Batch)}, and adds the batch to the metrics. */
    public double step(Batch batch, Metrics metrics) {
        return learn(batch, metrics, true);
    }

    /** The first half of a step: overwrites {@link #gradient} with that of a batch, and returns the batch's loss. */
    public double differentiate(Tensor input, Tensor target) {
        return differentiate(Batch.of(input).withTargets(target));
    }

    /** Like {@link #differentiate(Tensor, Tensor)}, for any inputs, targets and weights. */
    public double differentiate(Batch batch) {
        return learn(batch, null, false);
    }

    /** @param whole whether the update follows */
    private double learn(Batch batch, @Nullable Metrics metrics, boolean whole) {
        trained.gradient.requireOpen("step");
        long _ = batch.rows("step");
        for (TrainedWeights other : model.debtors) {
            if (!other.equals(trained)) {
                other.flush();
            }
        }
        BackwardPass descent = new BackwardPass(trained, exchange, batch.standIn);
        try (Scope temporary = Scope.open()) {
            double loss;
            try (Scope activations = Scope.open()) {
                loss = differentiate(batch, metrics, descent);
                descent.keepSelections(activations);
            }
            if (whole) {
                if (!Double.isFinite(loss)) {
                    throw diverged("the loss is " + loss);
                }
                update(descent.selected);
            }
            return loss;
        }
    }

    private double differentiate(Batch batch, @Nullable Metrics metrics, BackwardPass descent) {
        SplittableRandom random = new SplittableRandom(new SplittableRandom(seed).nextLong() + steps).split();
        Forward pass = new Forward(model.structure, weights, random, descent);
        List<LossTerm> terms = model.differentiating(() -> lend(descent), () -> terms("step", pass, batch, metrics));
        boolean differentiable = false;
        for (LossTerm term : terms) {
            differentiable |= term.mean().requiresGrad();
        }
        if (!differentiable) {
            throw new IllegalArgumentException("step: the loss does not depend on any weight. Compute it from the"
                    + " prediction with tensor operations, and with no detach() or argmax.");
        }
        double[] sums = exchange.sum(LossTerm.sums(terms));
        descent.from(share(terms, sums), leaves);
        changed = Set.of();
        for (Map.Entry<Integer, Tensor> update : pass.updates.entrySet()) {
            Objects.requireNonNull(staged.get(update.getKey())).copyFrom(update.getValue());
        }
        changed = Set.copyOf(pass.updates.keySet());
        return LossTerm.loss(sums);
    }

    /** The weights for a loss that asks the model for them. */
    private List<Tensor> lend(BackwardPass descent) {
        requireFlat("a loss that uses the model's weights");
        trained.indices.forEach(descent::use);
        return weights;
    }

    private void requireFlat(String what) {
        if (trained.hasTables()) {
            throw new IllegalStateException(what + " needs the gradient of all weights, but a trainer from openSparse"
                    + " has only that of the columns in a batch. Use Trainer.open.");
        }
    }

    private List<LossTerm> terms(String operation, Forward pass, Batch batch, @Nullable Metrics metrics) {
        List<Tensor> outputs = pass.outputs(model.network(), batch, Tensor::detach);
        if (outputs.size() != losses.size() || batch.targets.size() != losses.size() || losses.isEmpty()) {
            throw new IllegalArgumentException(
                    operation + ": each output needs a loss and a target, but there are " + outputs.size()
                            + " outputs, " + losses.size() + " losses and " + batch.targets.size() + " targets");
        }
        List<LossTerm> terms = new ArrayList<>();
        for (int i = 0; i < outputs.size(); i++) {
            LossTerm term = LossTerm.of(pass, losses.get(i), outputs.get(i), batch.targets.get(i), batch.weights);
            terms.add(batch.standIn ? new LossTerm(term.mean(), 0) : term);
        }
        if (metrics != null && !batch.standIn) {
            metrics.add(LossTerm.sums(terms), losses.getFirst(), outputs.getFirst(), batch);
        }
        return terms;
    }

    /** This rank's share of the loss, so that the gradients of all ranks add up to that of the batch. It is null if no row counts. */
    private static @Nullable Tensor share(List<LossTerm> terms, double[] sums) {
        Tensor total = null;
        for (int i = 0; i < terms.size(); i++) {
            LossTerm term = terms.get(i);
            double whole = sums[2 * i + 1];
            if (whole > 0 && term.mean().requiresGrad()) {
                Tensor share =
                        term.weight() == whole ? term.mean() : term.mean().multiply(term.weight() / whole);
                total = total == null ? share : total.add(share);
            }
        }
        return total;
    }

    /** Adds a batch to the metrics as {@link Model#predict} would see it. It changes nothing else, and involves no peer. */
    public void evaluate(Batch batch, Metrics metrics) {
        long _ = batch.rows("evaluate");
        model.settle("evaluate");
        try (Scope temporary = Scope.open()) {
            List<LossTerm> _ = terms("evaluate", new Forward(model.structure, model.views), batch, metrics);
        }
    }

    /**
     * The {@code loss} and the other metrics by name, over the batches that were added. With peers, all ranks must call
     * it, and it covers the rows of all. The loss is NaN if no row counted.
     */
    public Map<String, Double> report(Metrics metrics) {
        return metrics.report(losses.size(), exchange::sum);
    }

    /** Takes the place of {@link #differentiate} on a rank that has no rows: no weight gets a gradient from it. */
    public void clearGradient() {
        changed = Set.of();
        try (Scope temporary = Scope.open()) {
            UnusedWeights.markAbsent(gradient());
        }
    }

    /**
     * The gradient of all trained weights as one vector. Change it between the halves of a step, as by an all-reduce. That of a
     * weight which the loss did not use is negative zero throughout, which a sum over ranks keeps only if none used it.
     */
    public Tensor gradient() {
        requireFlat("gradient()");
        return trained.gradient;
    }

    /**
     * The second half of a step: applies {@link #gradient}. A weight that got no gradient is left alone, with no
     * decay and no momentum.
     *
     * @throws ArithmeticException if that is not finite; the weights then stay as they were
     */
    public void update() {
        requireFlat("update()");
        update(Map.of());
    }

    private void update(Map<Integer, TrainedWeights.Selected> selected) {
        try (Scope temporary = Scope.open()) {
            double largest = trained.largest(selected);
            DType dtype = trained.gradient.dtype();
            if (!Double.isFinite(largest)) {
                throw diverged("the gradient is not finite");
            }
            if (!optimizer.takes(largest, dtype)) {
                throw diverged("the gradient reaches " + largest + ", whose square does not fit " + dtype);
            }
            trained.update(selected, largest, steps);
            for (int index : changed) {
                model.views
                        .get(index)
                        .segment()
                        .copyFrom(Objects.requireNonNull(staged.get(index)).segment());
            }
            changed = Set.of();
        }
        steps++;
    }

    private ArithmeticException diverged(String what) {
        return new ArithmeticException("training has diverged: at step " + (steps + 1) + " " + what
                + ". Lower the learning rate, scale the inputs, or clip the gradient.");
    }

    /**
     * Gives the model the updates that a trainer from {@link #openSparse} has postponed. That happens by itself when they are needed.
     * But it changes the rounding, so if only some ranks will save or predict, all call this first to keep the same bits.
     */
    public void catchUp() {
        model.settle("catchUp");
    }

    /** How many updates it has made. */
    public long steps() {
        return steps;
    }

    /** Writes a checkpoint, atomically: the model, the optimizer's state and the step. */
    public void save(Path file) {
        Map<String, String> metadata = new HashMap<>(Map.of(STEPS, Long.toString(steps), SKIPPED, trained.skipped()));
        metadata.remove(SKIPPED, "");
        model.settle("save");
        try (Scope temporary = Scope.open()) {
            ModelFile.write(file, model, trained.savedState(), metadata);
        }
    }

    /**
     * Goes back to a checkpoint of the same network and kind of optimizer.
     *
     * @throws UncheckedIOException if the file is not one; nothing has changed then
     */
    public void restore(Path file) {
        model.settle("restore");
        steps = ModelFile.read(file, saved -> {
            String step = saved.metadata().getOrDefault(STEPS, "");
            if (!step.matches("\\d{1,18}") || !Layers.describe(saved.network()).equals(model.structure.text())) {
                throw new IllegalArgumentException("it is no checkpoint of " + model.structure.text());
            }
            trained.restore(saved, saved.metadata().getOrDefault(SKIPPED, ""), Long.parseLong(step));
            changed = Set.of();
            return Long.parseLong(step);
        });
    }

    @Override
    public void close() {
        exchange.close();
        if (model.isOpen() && memory.isOpen()) {
            trained.flush();
        }
        model.debtors.remove(trained);
        trained.close();
        memory.close();
    }
}
