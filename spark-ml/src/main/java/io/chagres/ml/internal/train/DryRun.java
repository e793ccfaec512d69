package io.chagres.ml.internal.train;

import io.chagres.memory.Scope;
import io.chagres.ml.internal.data.Numbers;
import io.chagres.ml.internal.predict.Predictor;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.nn.Batch;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Loss;
import io.chagres.tensor.nn.Model;
import io.chagres.tensor.nn.Trainer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A network and its loss, tried on the first rows on the driver before any rank starts. For one thread. */
final class DryRun implements AutoCloseable {
    private static final double MAX_GAP = 1e-4;

    final Trainer trainer;

    /** For one rank. */
    final RowPacker packer;

    /** How many numbers the network gives for a row. */
    final long outputs;

    private final Model model;

    /** @throws IllegalArgumentException if the row, the network and the loss do not fit together */
    DryRun(Recipe recipe, Objective objective, Example.Reader reader, Example first) {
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
            Batch example = unpack(List.of(first)).batch();
            trainer = ProcessGroup.alone().trainer(model, objective.loss(), recipe.optimizerFor(1), 0, example);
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
     *
     * <p>The first rows may all have one label, and a new network gives them all much the same. That would hide the difference,
     * so the loss is also tried on values that vary, where it takes them.
     */
    boolean isMeanOverRows(List<Example> rows) {
        try (Scope temporary = Scope.open()) {
            RowPacker.Unpacked unpacked = unpack(rows);
            Tensor prediction = model.predict(unpacked.batch()).getFirst();
            Tensor labels = unpacked.labels();
            SplittableRandom random = new SplittableRandom(1);
            Tensor varied = Tensor.uniform(prediction.dtype(), random, prediction.shape());
            Tensor mixed = Tensor.uniform(DType.FLOAT32, random, labels.shape())
                    .greater(0.5)
                    .astype(labels.dtype());
            return gap(prediction, labels) <= MAX_GAP
                    && Stream.of(labels, mixed).noneMatch(target -> gap(varied, target) > MAX_GAP);
        } catch (IllegalArgumentException _) {
            return false; // Training will meet the same row, and report it.
        }
    }

    /** How far the loss of all rows is from the mean of their own, as a share of it. It is NaN if that cannot be known. */
    private double gap(Tensor prediction, Tensor labels) {
        Loss loss = packer.objective().loss();
        try {
            double together = loss.of(prediction, labels).mean().item();
            double apart = LongStream.range(0, labels.size(0))
                    .mapToDouble(row -> loss.of(prediction.narrow(0, row, 1), labels.narrow(0, row, 1))
                            .mean()
                            .item())
                    .average()
                    .orElseThrow();
            return Math.abs(together - apart) / (Math.abs(together) + 1e-5);
        } catch (RuntimeException _) {
            return Double.NaN; // A loss may refuse values that its data does not have, in any way.
        }
    }

    private RowPacker.Unpacked unpack(List<Example> rows) {
        RowStore.Block block = RowStore.Block.onHeap(packer.block(0, 0, false, rows));
        try {
            return packer.unpack(
                    IntStream.range(0, rows.size()).mapToObj(block::row).toList(),
                    ColumnFormats.of(List.of(block), packer, ProcessGroup.alone()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        trainer.close();
        model.close();
    }
}
