package io.chagres.ml;

import io.chagres.tensor.nn.Trainer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The folder with the last two checkpoints of one recipe on one set of rows. Only rank 0 uses it. */
final class Checkpoints {
    private static final Logger LOG = LoggerFactory.getLogger(Checkpoints.class);
    private static final int KEPT = 2;

    private final Path folder;
    private final FileSystem files;

    Checkpoints(Path folder, Configuration hadoop) throws IOException {
        this.folder = folder;
        this.files = folder.getFileSystem(hadoop);
    }

    /** Restores the newest one that is whole, and returns it; it is empty if there is none. */
    byte[] restore(Standing standing, Trainer trainer) throws IOException {
        for (Path file : newestFirst()) {
            try {
                byte[] checkpoint = Bytes.read(files, file);
                standing.restore(checkpoint, trainer);
                LOG.info("Resuming from {}", file);
                return checkpoint;
            } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
                LOG.warn("Passing over the checkpoint {}: {}", file, e.getMessage());
            }
        }
        return new byte[0];
    }

    void save(Standing standing, Trainer trainer) throws IOException {
        Path file = new Path(folder, String.format(Locale.ROOT, "step-%018d.zip", trainer.steps()));
        Bytes.write(files, file, standing.checkpoint(trainer));
        for (Path old : newestFirst().stream()
                .filter(other -> other.getName().compareTo(file.getName()) <= 0)
                .skip(KEPT)
                .toList()) {
            files.delete(old, false);
        }
    }

    private List<Path> newestFirst() throws IOException {
        if (!files.exists(folder)) {
            return List.of();
        }
        return Arrays.stream(files.listStatus(folder))
                .map(FileStatus::getPath)
                .filter(file -> file.getName().matches("step-\\d{18}\\.zip"))
                .sorted(Comparator.comparing(Path::getName).reversed())
                .toList();
    }
}
