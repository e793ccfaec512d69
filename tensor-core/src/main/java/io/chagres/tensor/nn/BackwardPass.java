package io.chagres.tensor.nn;

import io.chagres.memory.Scope;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Backward;
import io.chagres.tensor.internal.layers.Linear;
import io.chagres.tensor.internal.sparse.Union;
import io.chagres.tensor.internal.training.GradientSync;
import io.chagres.tensor.internal.training.UnusedWeights;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The way of one batch's gradient from the layers to a trainer, and to its peers. It lives in the scope of one step. */
final class BackwardPass {
    /** By the index of the weight. */
    final Map<Integer, TrainedWeights.Selected> selected = new TreeMap<>();

    private final TrainedWeights trained;
    private final GradientSync exchange;
    private final boolean standIn;

    /** The weights that a layer has asked for, and those of them that were asked for again. */
    private final BitSet used = new BitSet();

    private final BitSet usedAgain = new BitSet();

    /** The parts of the gradient that a dense layer has written itself. */
    private final BitSet written = new BitSet();

    /** A backward pass before the trainer's is one that a loss or a layer makes for itself. */
    private boolean descending;

    BackwardPass(TrainedWeights trained, GradientSync exchange, boolean standIn) {
        this.trained = trained;
        this.exchange = exchange;
        this.standIn = standIn;
    }

    /** Adds up a tensor over the ranks, and may overwrite it. */
    Tensor total(Tensor own) {
        return exchange.sum(standIn ? Tensor.zerosLike(own) : own);
    }

    /** Notes that the loss may depend on a weight in one more way. */
    void use(int index) {
        (used.get(index) ? usedAgain : used).set(index);
    }

    boolean hasTable(int index) {
        return trained.hasTable(index);
    }

    /** The product of sparse rows and a weight that has a table. */
    Tensor times(int index, SparseRows rows) {
        Union union = union(rows.compressed.columns(), rows.width());
        return rows.compressed.timesColumns(select(index, union), union.positions());
    }

    /** The vectors of some ids in an embedding that has a table. */
    Tensor lookUp(int index, Tensor ids, int count) {
        Union union = union(ids.toIntArray(), count);
        return select(index, union).take(Tensor.of(union.positions()).reshape(ids.shape()), 0);
    }

    /** All ranks select the same columns: those that any has. */
    private Union union(int[] own, int width) {
        return Union.of(own, width, exchange.ranks(), exchange::sum);
    }

    private Tensor select(int index, Union union) {
        TrainedWeights.Selected columns = trained.select(index, union.members());
        selected.put(index, columns);
        return columns.leaf();
    }

    /** Carries what the update needs out of the scope of the passes. */
    void keepSelections(Scope passes) {
        for (TrainedWeights.Selected columns : selected.values()) {
            columns.selection().planes().forEach(passes::keep);
            passes.keep(columns.gradient());
        }
    }

    /**
     * Where a dense layer may write its gradients during the backward pass, if they are all that its weights get.
     *
     * @param bias whether the next weight is its bias
     */
    Linear.@Nullable Target target(int index, boolean bias) {
        int part = trained.indices.indexOf(index);
        int parts = bias ? 2 : 1;
        if (!descending
                || standIn
                || part < 0
                || !usedAgain.get(index, index + parts).isEmpty()) {
            return null;
        }
        written.set(part, part + parts);
        Tensor ofBias = bias ? trained.gradients.get(part + 1) : null;
        return new Linear.Target(trained.gradients.get(part), exchange.bands(part), new Linear.Progress() {
            @Override
            public void bias(Tensor grad) {
                if (ofBias != null) {
                    ofBias.copyFrom(grad);
                    UnusedWeights.markPresent(ofBias);
                    exchange.written(part + 1, 0);
                }
            }

            @Override
            public void weightFrom(int row) {
                if (row == 0) {
                    UnusedWeights.markPresent(trained.gradients.get(part));
                }
                exchange.written(part, row);
            }
        });
    }

    /**
     * Fills in the whole gradient, summed over the ranks.
     *
     * @param loss this rank's share, or null if no row of any rank counts
     * @param flatLeaves the weights that have no table
     */
    void from(@Nullable Tensor loss, List<Tensor> flatLeaves) {
        List<Tensor> leaves = new ArrayList<>(flatLeaves);
        List<Tensor> gradients = new ArrayList<>(trained.gradients);
        for (TrainedWeights.Selected columns : selected.values()) {
            leaves.add(columns.leaf());
            gradients.add(columns.gradient());
        }
        if (loss == null) {
            gradients.forEach(UnusedWeights::markAbsent);
            return;
        }
        descending = true;
        exchange.during(() -> Backward.stream(loss, leaves, (part, found) -> {
            if (written.get(part)) {
                return;
            }
            if (found == null || standIn) {
                UnusedWeights.markAbsent(gradients.get(part));
            } else {
                gradients.get(part).copyFrom(found);
                UnusedWeights.markPresent(gradients.get(part));
            }
            if (part < flatLeaves.size()) {
                exchange.written(part, 0);
            }
        }));
        for (TrainedWeights.Selected columns : selected.values()) {
            exchange.sum(columns.gradient());
        }
    }
}
