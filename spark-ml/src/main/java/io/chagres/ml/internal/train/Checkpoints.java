package io.chagres.ml.internal.train;

import io.chagres.ml.internal.models.ModelBytes;
import io.chagres.tensor.nn.Trainer;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.slf4j.LoggerFactory;

/** The last two checkpoints of one run. It touches no other run's. Only rank 0 uses it. */
final class Checkpoints {
    private static final int KEPT = 2;

    private final Path root;
    private final FileSystem files;
    private final Consumer<String> warnings;

    /** Those that were there when this attempt began. */
    private final List<Path> folders;

    private RunName name;

    Checkpoints(CheckpointPlan plan, RunName name, Consumer<String> warnings) throws IOException {
        this.root = new Path(plan.root());
        this.files = root.getFileSystem(plan.hadoop().value());
        this.warnings = warnings;
        this.name = name;
        this.folders = list(files, root, "run-.*");
    }

    /** Restores the newest one that is whole, and returns it; it is empty if there is none. */
    byte[] restore(BestEpoch best, Trainer trainer) throws IOException {
        for (Path file : newestFirst(files, own())) {
            try {
                byte[] checkpoint = ModelBytes.read(files, file);
                best.restore(checkpoint, trainer);
                LoggerFactory.getLogger(Checkpoints.class).info("Resuming from {}", file);
                name = name.after(file.getParent().getName());
                return checkpoint;
            } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
                warnings.accept("Passing over the checkpoint " + file + ": " + e.getMessage());
            }
        }
        return new byte[0];
    }

    /** For a run that starts from its first step. */
    void mentionOthers() {
        List<String> others = folders.stream()
                .map(Path::getName)
                .filter(folder -> !name.isSameRun(folder) && !name.isSameFit(folder))
                .toList();
        if (!others.isEmpty()) {
            warnings.accept("Not resuming from " + others.getFirst()
                    + (others.size() > 1 ? " or " + (others.size() - 1) + " more folders" : "") + " in " + root
                    + ": this is not provably the same run. Nothing there is changed. To go on from a checkpoint all the"
                    + " same, call setResumeFrom.");
        }
    }

    void save(BestEpoch best, Trainer trainer) throws IOException {
        Path file = new Path(folder(), String.format(Locale.ROOT, "step-%018d.zip", trainer.steps()));
        ModelBytes.write(files, file, best.checkpoint(trainer));
        for (Path old : newestFirst(files, own()).stream()
                .filter(other -> other.getName().compareTo(file.getName()) < 0)
                .skip(KEPT - 1)
                .toList()) {
            files.delete(old, false);
        }
    }

    /** The folders that are of no use once training has succeeded. */
    List<Path> obsolete() {
        return Stream.concat(own().stream(), folders.stream().filter(folder -> name.isSameFit(folder.getName())))
                .distinct()
                .toList();
    }

    private Path folder() {
        return new Path(root, name.folder());
    }

    private List<Path> own() {
        return Stream.concat(Stream.of(folder()), folders.stream().filter(folder -> name.isSameRun(folder.getName())))
                .distinct()
                .toList();
    }

    static List<Path> newestFirst(FileSystem files, List<Path> folders) throws IOException {
        List<Path> checkpoints = new ArrayList<>();
        for (Path folder : folders) {
            checkpoints.addAll(list(files, folder, "step-\\d{18}\\.zip"));
        }
        checkpoints.sort(Comparator.comparing(Path::getName).reversed());
        return checkpoints;
    }

    private static List<Path> list(FileSystem files, Path folder, String names) throws IOException {
        try {
            return Arrays.stream(files.listStatus(folder))
                    .map(FileStatus::getPath)
                    .filter(path -> path.getName().matches(names))
                    .toList();
        } catch (FileNotFoundException _) {
            return List.of();
        }
    }
}
