package io.chagres.ml.internal.text;

import io.chagres.memory.Scope;
import io.chagres.onnx.OnnxModel;
import io.chagres.onnx.TextModel;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.spark.SparkEnv;
import org.apache.spark.util.Utils;

/** A model's folder in Spark's local folder, for as long as loading takes. Its errors name the folder that it is a copy of. */
final class LocalCopy implements AutoCloseable {
    final Path folder;
    final Set<String> names = new LinkedHashSet<>();

    private final String origin;

    LocalCopy(String origin) throws IOException {
        this.origin = origin;
        folder = Files.createTempDirectory(
                Path.of(Utils.getLocalDir(SparkEnv.get().conf())), "chagres-model");
    }

    /** Copies only what the model needs, since a download often has the same weights in several formats. */
    void fetch(FileSystem files, org.apache.hadoop.fs.Path source, Map<String, String> options) throws IOException {
        String chosen = options.get("model");
        for (String model : chosen == null ? TextModel.modelFiles() : List.of(chosen.strip())) {
            if (fetchIfPresent(files, source, model)) {
                for (String weights : naming(() -> OnnxModel.weightFiles(folder.resolve(model)))) {
                    boolean _ = fetchIfPresent(
                            files,
                            source,
                            Path.of(model).resolveSibling(weights).toString());
                }
                break;
            }
        }
        for (String name : TextModel.configurationFiles()) {
            boolean _ = fetchIfPresent(files, source, name);
        }
    }

    private boolean fetchIfPresent(FileSystem files, org.apache.hadoop.fs.Path source, String name) throws IOException {
        Path relative = Path.of(name).normalize();
        if (relative.isAbsolute()
                || relative.startsWith("..")
                || relative.toString().isEmpty()) {
            throw new IOException("'" + name + "' must be a file inside " + origin);
        }
        var file = new org.apache.hadoop.fs.Path(source, relative.toString());
        if (!files.exists(file)) {
            return false;
        }
        try (InputStream in = files.open(file);
                OutputStream out = create(relative.toString())) {
            in.transferTo(out);
        }
        return true;
    }

    OutputStream create(String name) throws IOException {
        names.add(name);
        Files.createDirectories(folder.resolve(name).getParent());
        return Files.newOutputStream(folder.resolve(name));
    }

    TextModel load(Map<String, String> options) {
        try (Scope.Entry _ = Scope.automatic().enter()) { // Not on the budget of whoever comes first.
            return naming(() -> TextModel.load(folder, options));
        }
    }

    private <T> T naming(Supplier<T> work) {
        try {
            return work.get();
        } catch (UncheckedIOException e) {
            String message = String.valueOf(e.getMessage()).replace(folder.toString(), origin);
            throw new UncheckedIOException(message, new IOException(message));
        }
    }

    @Override
    public void close() {
        FileUtil.fullyDelete(folder.toFile());
    }
}
