package io.chagres.ml.internal.train;

import io.chagres.ml.internal.models.ModelBytes;
import io.chagres.tensor.nn.Trainer;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.util.SerializableConfiguration;

/**
 * What the driver decides about the checkpoints of one call of {@code fit}.
 *
 * @param root empty for no checkpoints
 * @param resumeFrom the file that the user chose to start from, or empty
 * @param fit a name for this call alone
 * @param setup a digest of everything but the rows that decides the weights; unique to this call if that cannot be known
 */
record CheckpointPlan(
        String root, int interval, String resumeFrom, String fit, String setup, SerializableConfiguration hadoop)
        implements Serializable {

    private record Start(String file, String digest) {}

    /**
     * @param splits the number of ranks if that decides the weights, and else 0
     * @param trainer of this recipe, to try the chosen checkpoint on
     * @param initial the file of the model to start from, or nothing
     */
    static CheckpointPlan of(FitSettings settings, int splits, Trainer trainer, byte[] initial, Configuration hadoop) {
        Recipe recipe = settings.recipe();
        String fit = Digests.of(UUID.randomUUID().toString()).substring(0, 16);
        Start start = start(settings.resumeFrom(), trainer, hadoop);
        String root = root(settings.checkpointPath(), hadoop);
        String code = fit;
        try {
            code = root.isEmpty() ? fit : CodeDigest.of(settings.objective(), recipe.network());
        } catch (CodeDigest.UnprovableException e) {
            TrainingLog.LOG.warn(
                    "Only this fit resumes from its checkpoints by itself. Another cannot prove that its custom loss or"
                            + " layer is the same, because {}. To go on from one of them, call setResumeFrom.",
                    e.getMessage());
        }
        return new CheckpointPlan(
                root,
                settings.checkpointInterval(),
                start.file,
                fit,
                Digests.of(List.of(recipe, splits, code, start.digest, Digests.of(initial))
                        .toString()),
                new SerializableConfiguration(hadoop));
    }

    /** Makes the folder now, so that a bad path does not cost an epoch. */
    private static String root(String given, Configuration hadoop) {
        if (given.isEmpty()) {
            return given;
        }
        try {
            Path path = new Path(given);
            FileSystem files = path.getFileSystem(hadoop);
            if (!files.mkdirs(path)) {
                throw new IOException("it cannot be made");
            }
            return files.makeQualified(path).toString();
        } catch (IOException e) {
            throw new UncheckedIOException("fit: cannot use the checkpointPath " + given + ": " + e.getMessage(), e);
        }
    }

    private static Start start(String given, Trainer trainer, Configuration hadoop) {
        if (given.isEmpty()) {
            return new Start("", "");
        }
        try {
            Path path = new Path(given);
            FileSystem files = path.getFileSystem(hadoop);
            List<Path> found = files.getFileStatus(path).isDirectory()
                    ? Checkpoints.newestFirst(files, List.of(path))
                    : List.of(files.makeQualified(path));
            if (found.isEmpty()) {
                throw new IOException("it holds no step-N.zip. Name one run's folder, or a checkpoint in it");
            }
            byte[] checkpoint = ModelBytes.read(files, found.getFirst());
            new BestEpoch().restore(checkpoint, trainer);
            return new Start(found.getFirst().toString(), Digests.of(checkpoint));
        } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
            throw new IllegalArgumentException("fit: cannot resume from " + given + ": " + e.getMessage(), e);
        }
    }

    /** Once the driver has the model. */
    void delete(List<String> folders) {
        for (String folder : folders) {
            try {
                Path path = new Path(folder);
                path.getFileSystem(hadoop.value()).delete(path, true);
            } catch (IOException e) {
                TrainingLog.LOG.warn("Cannot delete the checkpoints in {}: {}", folder, e.getMessage());
            }
        }
    }
}
