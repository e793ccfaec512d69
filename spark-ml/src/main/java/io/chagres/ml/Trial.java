package io.chagres.ml;

import io.chagres.memory.Scope;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.nn.Batch;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Model;
import io.chagres.tensor.nn.Trainer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A network and its loss, tried on the first rows on the driver before any rank starts. For one thread. */
final class Trial implements AutoCloseable {
    final Trainer trainer;

    /** For one rank. */
    final RowPacker packer;

    /** How many numbers the network gives for a row. */
    final long outputs;

    private final Model model;

    /** @throws IllegalArgumentException if the row, the network and the loss do not fit together */
    Trial(Recipe recipe, Objective objective, Example.Reader reader, Example first) {
        model = Model.create(Layers.parse(recipe.network()), recipe.seed());
        try (Scope temporary = Scope.open()) {
            int features = reader.features();
            Tensor output = Predictor.run(
                    model,
                    List.of(first.cells().subList(0, features)),
                    reader.columns().subList(0, features));
            outputs = output.size();
            List<Integer> widths = first.cells().stream().map(Numbers::length).toList();
            packer = new RowPacker(
                    reader,
                    widths,
                    objective.labelShape(output.shape(), widths.get(features)),
                    objective,
                    output.size(-1),
                    1);
            trainer = Trainer.open(model, objective.loss(), recipe.optimizerFor(1), 0);
        } catch (RuntimeException | Error e) {
            model.close();
            throw e;
        }
    }

    void differentiate(Example row) {
        try (Scope temporary = Scope.open()) {
            Batch batch = unpack(List.of(row)).batch();
            try {
                trainer.differentiate(batch);
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(
                        packer.reader().labels().subject() + ", the network and the loss do not fit together: "
                                + e.getMessage(),
                        e);
            }
        }
    }

    /**
     * Whether the loss of these rows together is the mean of their own. Only then do the gradients of several ranks add up
     * to that of the batch. A root mean square, a sum, or a loss that compares rows is not.
     */
    boolean isMeanOverRows(List<Example> rows) {
        try {
            double together = loss(rows);
            double apart = rows.stream().mapToDouble(row -> loss(List.of(row))).sum() / rows.size();
            return Math.abs(together - apart) <= 1e-4 * Math.abs(together) + 1e-9;
        } catch (IllegalArgumentException _) {
            return false; // Training will meet the same row, and report it.
        }
    }

    private double loss(List<Example> rows) {
        try (Scope temporary = Scope.open()) {
            RowPacker.Unpacked unpacked = unpack(rows);
            return packer.objective()
                    .loss()
                    .of(model.predict(unpacked.batch()).getFirst(), unpacked.labels())
                    .mean()
                    .item();
        }
    }

    private RowPacker.Unpacked unpack(List<Example> rows) {
        RowStore.Block block = RowStore.Block.onHeap(packer.block(0, 0, false, rows));
        return packer.unpack(
                IntStream.range(0, rows.size()).mapToObj(block::row).toList(),
                Arrays.stream(packer.widestTypes(List.of(block)))
                        .mapToObj(StoredCell.TYPES::get)
                        .toList());
    }

    @Override
    public void close() {
        trainer.close();
        model.close();
    }
}
