package io.chagres.ml.internal.train;

import io.chagres.memory.Scope;
import io.chagres.ml.internal.models.ModelBytes;
import io.chagres.tensor.nn.Batch;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Metrics;
import io.chagres.tensor.nn.Model;
import io.chagres.tensor.nn.Trainer;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.LongUnaryOperator;
import org.apache.hadoop.fs.Path;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/** The training loop of one rank. All ranks take the same decisions, since they see the same sums. For one thread. */
final class TrainingLoop {
    private final RankTask job;
    private final Recipe recipe;
    private final ProcessGroup group;
    private final ColumnFormats formats;
    private final Shard rows;
    private final Shard validation;
    private final @Nullable Checkpoints checkpoints;
    private final int interval;
    private final long stepsPerEpoch;
    private final BestEpoch best = new BestEpoch();

    TrainingLoop(
            RankTask job,
            ProcessGroup group,
            ColumnFormats formats,
            Shard rows,
            Shard validation,
            @Nullable Checkpoints checkpoints) {
        this.job = job;
        this.recipe = job.recipe();
        this.group = group;
        this.formats = formats;
        this.rows = rows;
        this.validation = validation;
        this.checkpoints = checkpoints;
        this.interval = job.checkpoints().interval();
        this.stepsPerEpoch = Math.ceilDiv(rows.total(), recipe.batchSize());
    }

    /** The model's file, on rank 0. */
    byte[] run() throws IOException {
        long steps = stepsPerEpoch * recipe.epochs();
        byte[] initial = job.initial().value();
        try (Model model = initial.length == 0
                        ? Model.create(Layers.parse(recipe.network()), recipe.seed())
                        : ModelBytes.load(initial, "the initial weights", Model::load);
                Trainer trainer = group.trainer(
                        model, job.packer().objective().loss(), recipe.optimizerFor(steps), recipe.seed(), padding())) {
            byte[] checkpoint = group.share(group.rank() == 0 ? restore(trainer) : new byte[0]);
            if (group.rank() > 0 && checkpoint.length > 0) {
                best.restore(checkpoint, trainer);
            }
            if (trainer.steps() >= steps) {
                throw new IllegalArgumentException("the checkpoint has made " + trainer.steps()
                        + " steps, and all epochs" + " together have " + steps + ". Ask for more epochs.");
            }
            while (epoch(model, trainer) && trainer.steps() < steps) {
                if (interval == 0 || trainer.steps() % interval == 0) {
                    checkpoint(trainer);
                }
            }
            return group.rank() > 0
                    ? new byte[0]
                    : validation.total() > 0 ? best.model : ModelBytes.savedBy(model::save);
        }
    }

    /** Restores this run's last checkpoint, or else the one that the user chose, and returns it. It may be empty. */
    private byte[] restore(Trainer trainer) throws IOException {
        byte[] checkpoint = checkpoints == null ? new byte[0] : checkpoints.restore(best, trainer);
        CheckpointPlan plan = job.checkpoints();
        if (checkpoint.length == 0 && !plan.resumeFrom().isEmpty()) {
            Path file = new Path(plan.resumeFrom());
            checkpoint = ModelBytes.read(file.getFileSystem(plan.hadoop().value()), file);
            best.restore(checkpoint, trainer);
        }
        if (checkpoint.length == 0 && checkpoints != null) {
            checkpoints.mentionOthers();
        }
        return checkpoint;
    }

    /** Runs what is left of an epoch, and says whether to go on. */
    private boolean epoch(Model model, Trainer trainer) throws IOException {
        int number = (int) (trainer.steps() / stepsPerEpoch) + 1;
        RowOrder order = new RowOrder(rows.total(), recipe.seed(), number);
        long first = trainer.steps() % stepsPerEpoch * recipe.batchSize();
        long began = System.nanoTime();
        Metrics metrics = job.packer().objective().metrics();
        for (long from = first; from < rows.total(); from += recipe.batchSize()) {
            TaskContext.get().killTaskIfInterrupted();
            long to = Math.min(from + recipe.batchSize(), rows.total());
            step(trainer, rows.find(order::rowAt, from, to), metrics);
            if (to < rows.total() && interval > 0 && trainer.steps() % interval == 0) {
                checkpoint(trainer);
            }
        }
        long seen = rows.total() - first;
        double rate = seen * 1e9 / (System.nanoTime() - began);
        EpochReport epoch =
                new EpochReport(number, rate, report(trainer, metrics, first == 0), validate(model, trainer, number));
        if (group.rank() == 0 && !DriverEndpoint.report(job.progress(), epoch)) {
            throw new IllegalStateException("the listener failed");
        }
        return validation.total() == 0 || number - best.epoch < recipe.patience();
    }

    private void step(Trainer trainer, List<StoredCell> own, Metrics metrics) {
        try (Scope temporary = Scope.open()) {
            trainer.step(own.isEmpty() ? padding() : batch(own), metrics);
        }
    }

    private Batch padding() {
        return batch(List.of(RowStore.Block.onHeap(job.padding()).row(0))).asStandIn();
    }

    private Batch batch(List<StoredCell> own) {
        return job.packer().unpack(own, formats).batch();
    }

    /** The loss is NaN if no row counts. That is an error for a whole epoch, but not for the rest of a resumed one. */
    private Map<String, Double> report(Trainer trainer, Metrics metrics, boolean whole) {
        Map<String, Double> report = trainer.report(metrics);
        if (whole && Double.isNaN(report.getOrDefault("loss", 0.0))) {
            throw new IllegalArgumentException(
                    "no training row counts: each has the weight 0, a class of weight 0, or the ignoreIndex.");
        }
        return report;
    }

    private Map<String, Double> validate(Model model, Trainer trainer, int epoch) {
        if (validation.total() == 0) {
            return Map.of();
        }
        trainer.catchUp();
        Metrics metrics = job.packer().objective().metrics();
        for (long from = 0; from < validation.total(); from += recipe.batchSize()) {
            TaskContext.get().killTaskIfInterrupted();
            long to = Math.min(from + recipe.batchSize(), validation.total());
            List<StoredCell> own = validation.find(LongUnaryOperator.identity(), from, to);
            if (!own.isEmpty()) {
                try (Scope temporary = Scope.open()) {
                    trainer.evaluate(batch(own), metrics);
                }
            }
        }
        Map<String, Double> report = trainer.report(metrics);
        double loss = report.getOrDefault("loss", Double.NaN);
        if (report.size() == 1 && Double.isNaN(loss) && job.packer().objective().isBuiltIn()) {
            throw new IllegalArgumentException("no validation row counts: each has the weight 0 or the ignoreIndex.");
        }
        if (!Double.isFinite(loss)) {
            throw new ArithmeticException("training has diverged: after epoch " + epoch + " the validation loss is "
                    + loss + ". Lower the learning rate, scale the inputs, or clip the gradient.");
        }
        if (loss < best.loss) {
            best.loss = loss;
            best.epoch = epoch;
            best.model = group.rank() == 0 ? ModelBytes.savedBy(model::save) : new byte[0];
        }
        return report;
    }

    private void checkpoint(Trainer trainer) throws IOException {
        if (!job.checkpoints().root().isEmpty()) {
            trainer.catchUp(); // On every rank, though only the first saves.
        }
        if (checkpoints != null) {
            checkpoints.save(best, trainer);
        }
    }
}
