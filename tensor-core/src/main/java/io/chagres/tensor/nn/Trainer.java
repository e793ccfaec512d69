package io.chagres.tensor.nn;

import io.chagres.memory.Scope;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.Core;
import io.chagres.tensor.internal.Scratch;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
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
    private final Tensor gradient;
    private final List<Tensor> gradients;

    /** The trained weights, which record gradients. */
    private final List<Tensor> leaves = new ArrayList<>();

    /** What layers get: those, and the weights that are frozen or state. */
    private final List<Tensor> weights = new ArrayList<>();

    /** Room for the new value of each weight that is state, and which of them the next update keeps. */
    private final Map<Integer, Tensor> staged = new HashMap<>();

    private Set<Integer> changed = Set.of();
    private final Map<String, Tensor> state = new HashMap<>();
    private final Exchange exchange;
    private Skips skips;
    private long steps;

    private Trainer(
            Model model, List<Loss> losses, Optimizer optimizer, long seed, @Nullable Peers peers, Scope memory) {
        this.model = model;
        this.losses = List.copyOf(losses);
        this.optimizer = optimizer;
        this.seed = seed;
        this.memory = memory;
        this.gradient = Tensor.zeros(model.flat.dtype(), model.flat.size());
        this.gradients = model.split(gradient);
        this.skips = new Skips(gradients);
        this.exchange = new Exchange(peers, gradient, gradients, model.structure.hasFixedOrder());
        for (int i = 0; i < model.views.size(); i++) {
            Tensor view = model.views.get(i);
            weights.add(model.structure.isTrained(i) ? view.withGrad() : view);
            if (model.structure.isTrained(i)) {
                leaves.add(weights.getLast());
            } else if (!model.structure.isFrozen(i)) {
                staged.put(i, view.copy());
            }
        }
        optimizer.stateNames().forEach(name -> state.put(name, gradient.copy()));
    }

    /** The seed is for dropout. Closing the trainer leaves the model open. */
    public static Trainer open(Model model, Loss loss, Optimizer optimizer, long seed) {
        return open(model, List.of(loss), optimizer, seed);
    }

    /** For a network with several outputs, each of which has its loss and its target. Their losses are added. */
    public static Trainer open(Model model, List<Loss> losses, Optimizer optimizer, long seed) {
        return create(model, losses, optimizer, seed, null);
    }

    /**
     * For one of several ranks that start from the same weights, and share each batch. The loss, the gradient and batch
     * norm's statistics are then those of all their rows together. A failed sum throws {@link UncheckedIOException}.
     *
     * @param seed should differ between the ranks, so that they drop different units
     */
    public static Trainer open(Model model, List<Loss> losses, Optimizer optimizer, long seed, Peers peers) {
        return create(model, losses, optimizer, seed, peers);
    }

    private static Trainer create(
            Model model, List<Loss> losses, Optimizer optimizer, long seed, @Nullable Peers peers) {
        Scope memory = Scope.openDetached("trainer", Scope.current().budget());
        try (Scope.Entry _ = memory.enter()) {
            return new Trainer(model, losses, optimizer, seed, peers, memory);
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
        return finish(differentiate(batch, null));
    }

    /** Like {@link #step(Batch)}, and adds the batch to the metrics. */
    public double step(Batch batch, Metrics metrics) {
        return finish(differentiate(batch, metrics));
    }

    private double finish(double value) {
        if (!Double.isFinite(value)) {
            throw diverged("the loss is " + value);
        }
        update();
        return value;
    }

    /** The first half of a step: overwrites {@link #gradient} with that of a batch, and returns the batch's loss. */
    public double differentiate(Tensor input, Tensor target) {
        return differentiate(Batch.of(input).withTargets(target));
    }

    /** Like {@link #differentiate(Tensor, Tensor)}, for any inputs, targets and weights. */
    public double differentiate(Batch batch) {
        return differentiate(batch, null);
    }

    private double differentiate(Batch batch, @Nullable Metrics metrics) {
        gradient.requireOpen("step");
        long _ = batch.rows("step");
        try (Scope temporary = Scope.open()) {
            SplittableRandom random = new SplittableRandom(new SplittableRandom(seed).nextLong() + steps).split();
            Forward pass = new Forward(
                    model.structure, weights, random, own -> exchange.sum(batch.standIn ? Tensor.zerosLike(own) : own));
            List<Term> terms = model.differentiating(weights, () -> terms("step", pass, batch, metrics));
            if (terms.stream().noneMatch(term -> term.mean().requiresGrad())) {
                throw new IllegalArgumentException("step: the loss does not depend on any weight. Compute it from the"
                        + " prediction with tensor operations, and with no detach() or argmax.");
            }
            double[] sums = exchange.sum(Term.sums(terms));
            backward(terms, sums, batch.standIn);
            changed = Set.of();
            pass.updates.forEach(
                    (index, value) -> Objects.requireNonNull(staged.get(index)).copyFrom(value));
            changed = Set.copyOf(pass.updates.keySet());
            return Term.loss(sums);
        }
    }

    private List<Term> terms(String operation, Forward pass, Batch batch, @Nullable Metrics metrics) {
        List<Tensor> outputs = pass.outputs(model.network(), batch, Tensor::detach);
        if (outputs.size() != losses.size() || batch.targets.size() != losses.size() || losses.isEmpty()) {
            throw new IllegalArgumentException(
                    operation + ": each output needs a loss and a target, but there are " + outputs.size()
                            + " outputs, " + losses.size() + " losses and " + batch.targets.size() + " targets");
        }
        List<Term> terms = new ArrayList<>();
        for (int i = 0; i < outputs.size(); i++) {
            Term term = Term.of(losses.get(i), outputs.get(i), batch.targets.get(i), batch.weights);
            terms.add(batch.standIn ? new Term(term.mean(), 0) : term);
        }
        if (metrics != null && !batch.standIn) {
            metrics.add(Term.sums(terms), losses.getFirst(), outputs.getFirst(), batch);
        }
        return terms;
    }

    /** Differentiates this rank's share of the loss, so that the gradients of all ranks add up to that of the batch. */
    private void backward(List<Term> terms, double[] sums, boolean standIn) {
        List<Tensor> shares = new ArrayList<>();
        for (int i = 0; i < terms.size(); i++) {
            Term term = terms.get(i);
            double whole = sums[2 * i + 1];
            if (whole > 0 && term.mean().requiresGrad()) {
                shares.add(term.weight() == whole ? term.mean() : term.mean().multiply(term.weight() / whole));
            }
        }
        if (shares.isEmpty()) {
            Skips.markAbsent(gradient);
            return;
        }
        Tensor loss = shares.stream().reduce(Tensor::add).orElseThrow();
        exchange.during(written -> Core.INSTANCE.backward(loss, leaves, (index, found) -> {
            if (found == null || standIn) {
                Skips.markAbsent(gradients.get(index));
            } else {
                gradients.get(index).copyFrom(found);
                Skips.markPresent(gradients.get(index));
            }
            written.accept(index);
        }));
    }

    /** Adds a batch to the metrics as {@link Model#predict} would see it. It changes nothing else, and involves no peer. */
    public void evaluate(Batch batch, Metrics metrics) {
        long _ = batch.rows("evaluate");
        try (Scope temporary = Scope.open()) {
            List<Term> _ = terms("evaluate", new Forward(model.structure, model.views), batch, metrics);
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
            Skips.markAbsent(gradient);
        }
    }

    /**
     * The gradient of all trained weights as one vector. Change it between the halves of a step, as by an all-reduce. That of a
     * weight which the loss did not use is negative zero throughout, which a sum over ranks keeps only if none used it.
     */
    public Tensor gradient() {
        return gradient;
    }

    /**
     * The second half of a step: applies {@link #gradient}. A weight that got no gradient is left alone, with no
     * decay and no momentum.
     *
     * @throws ArithmeticException if that is not finite; the weights then stay as they were
     */
    public void update() {
        try (Scope temporary = Scope.open()) {
            double largest = gradient.size() == 0
                    ? 0
                    : Math.max(gradient.max().item(), -gradient.min().item());
            if (!Double.isFinite(largest)) {
                throw diverged("the gradient is not finite");
            }
            if (!optimizer.takes(largest, gradient.dtype())) {
                throw diverged("the gradient reaches " + largest + ", whose square does not fit " + gradient.dtype());
            }
            Skips.Plan plan = skips.plan(steps);
            optimizer.update(model.flat, gradient, largest, state, steps, plan.ranges());
            skips = plan.after();
            changed.forEach(index -> model.views
                    .get(index)
                    .segment()
                    .copyFrom(Objects.requireNonNull(staged.get(index)).segment()));
            changed = Set.of();
        }
        steps++;
    }

    private ArithmeticException diverged(String what) {
        return new ArithmeticException("training has diverged: at step " + (steps + 1) + " " + what
                + ". Lower the learning rate, scale the inputs, or clip the gradient.");
    }

    /** How many updates it has made. */
    public long steps() {
        return steps;
    }

    /** Writes a checkpoint, atomically: the model, the optimizer's state and the step. */
    public void save(Path file) {
        Map<String, String> metadata = new HashMap<>(Map.of(STEPS, Long.toString(steps), SKIPPED, skips.text()));
        metadata.remove(SKIPPED, "");
        ModelFile.write(file, model, state, metadata);
    }

    /**
     * Goes back to a checkpoint of the same network and kind of optimizer.
     *
     * @throws UncheckedIOException if the file is not one; nothing has changed then
     */
    public void restore(Path file) {
        steps = ModelFile.read(file, saved -> {
            String step = saved.metadata().getOrDefault(STEPS, "");
            if (!step.matches("\\d{1,18}") || !Layers.describe(saved.network()).equals(model.structure.text())) {
                throw new IllegalArgumentException("it is no checkpoint of " + model.structure.text());
            }
            if (!saved.state().keySet().equals(state.keySet())
                    || saved.state().values().stream()
                            .anyMatch(tensor -> !Arrays.equals(tensor.shape(), gradient.shape()))) {
                throw new IllegalArgumentException("it was written with another kind of optimizer");
            }
            Skips restored = skips.parse(saved.metadata().getOrDefault(SKIPPED, ""), Long.parseLong(step));
            Runnable copyWeights = model.copying(saved.weights(), model.views);
            Scratch.ahead(model.size(), () -> {
                copyWeights.run();
                state.forEach((name, tensor) -> tensor.copyFrom(saved.state().getOrDefault(name, tensor)));
            });
            skips = restored;
            changed = Set.of();
            return Long.parseLong(step);
        });
    }

    @Override
    public void close() {
        exchange.close();
        memory.close();
    }
}
