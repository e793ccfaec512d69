package io.chagres.ml;

import io.chagres.memory.Scope;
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
final class Epochs {
    private final RankTask job;
    private final Recipe recipe;
    private final Team team;
    private final Formats formats;
    private final Shard rows;
    private final Shard validation;
    private final @Nullable Checkpoints checkpoints;
    private final int interval;
    private final long stepsPerEpoch;
    private final Standing standing = new Standing();

    Epochs(RankTask job, Team team, Formats formats, Shard rows, Shard validation, @Nullable Checkpoints checkpoints) {
        this.job = job;
        this.recipe = job.recipe();
        this.team = team;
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
                        : Bytes.load(initial, "the initial weights", Model::load);
                Trainer trainer = team.trainer(
                        model, job.packer().objective().loss(), recipe.optimizerFor(steps), recipe.seed(), standIn())) {
            byte[] checkpoint = team.share(team.rank() == 0 ? restore(trainer) : new byte[0]);
            if (team.rank() > 0 && checkpoint.length > 0) {
                standing.restore(checkpoint, trainer);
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
            return team.rank() > 0
                    ? new byte[0]
                    : validation.total() > 0 ? standing.bestModel : Bytes.savedBy(model::save);
        }
    }

    /** Restores this run's last checkpoint, or else the one that the user chose, and returns it. It may be empty. */
    private byte[] restore(Trainer trainer) throws IOException {
        byte[] checkpoint = checkpoints == null ? new byte[0] : checkpoints.restore(standing, trainer);
        CheckpointPlan plan = job.checkpoints();
        if (checkpoint.length == 0 && !plan.resumeFrom().isEmpty()) {
            Path file = new Path(plan.resumeFrom());
            checkpoint = Bytes.read(file.getFileSystem(plan.hadoop().value()), file);
            standing.restore(checkpoint, trainer);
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
        Epoch epoch = Epoch.of(number, rate, report(trainer, metrics, first == 0), validate(model, trainer, number));
        if (team.rank() == 0 && !Progress.report(job.progress(), epoch)) {
            throw new IllegalStateException("the listener failed");
        }
        return validation.total() == 0 || number - standing.bestEpoch < recipe.patience();
    }

    private void step(Trainer trainer, List<StoredCell> own, Metrics metrics) {
        try (Scope temporary = Scope.open()) {
            trainer.step(own.isEmpty() ? standIn() : batch(own), metrics);
        }
    }

    private Batch standIn() {
        return batch(List.of(RowStore.Block.onHeap(job.standIn()).row(0))).asStandIn();
    }

    private Batch batch(List<StoredCell> own) {
        return job.packer().unpack(own, formats).batch();
    }

    /** The loss of rows that all count for nothing is NaN. That can also befall what is left of a resumed epoch. */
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
        if (loss < standing.bestLoss) {
            standing.bestLoss = loss;
            standing.bestEpoch = epoch;
            standing.bestModel = team.rank() == 0 ? Bytes.savedBy(model::save) : new byte[0];
        }
        return report;
    }

    private void checkpoint(Trainer trainer) throws IOException {
        if (!job.checkpoints().root().isEmpty()) {
            trainer.catchUp(); // On every rank, though only the first saves.
        }
        if (checkpoints != null) {
            checkpoints.save(standing, trainer);
        }
    }
}
