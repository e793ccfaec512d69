package io.chagres.ml.internal.models;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.hadoop.fs.FileSystem;

/** Models and checkpoints as arrays of bytes, which go between Hadoop, Spark's messages and the tensor library's local files. */
public final class ModelBytes {
    /** Where the weights are, below the folder of a saved {@code NetworkModel}. */
    public static final String IN_SAVED_STAGE = "data/model.safetensors";

    private static final long LARGEST = Integer.MAX_VALUE - 8;

    private ModelBytes() {}

    private interface Use<T> {
        T of(Path file) throws IOException;
    }

    /** What {@code save} writes to a file. */
    public static byte[] savedBy(Consumer<Path> save) {
        return withTemporary(file -> {
            save.accept(file);
            checkSize("the model", Files.size(file));
            return Files.readAllBytes(file);
        });
    }

    /** What {@code load} makes of a file with these bytes. Its errors call the file {@code origin}. */
    public static <T> T load(byte[] bytes, String origin, Function<Path, T> load) {
        return withTemporary(file -> {
            Files.write(file, bytes);
            try {
                return load.apply(file);
            } catch (UncheckedIOException e) {
                throw new IOException(String.valueOf(e.getMessage()).replace(file.toString(), origin), e);
            }
        });
    }

    private static <T> T withTemporary(Use<T> use) {
        try {
            Path folder = Files.createTempDirectory("chagres-model");
            Path file = folder.resolve("model.safetensors");
            try {
                return use.of(file);
            } finally {
                Files.deleteIfExists(file);
                Files.delete(folder);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    public static byte[] read(FileSystem files, org.apache.hadoop.fs.Path file) throws IOException {
        checkSize(file.toString(), files.getFileStatus(file).getLen());
        try (InputStream in = files.open(file)) {
            return in.readAllBytes();
        }
    }

    /** A reader sees all of a new file or none. */
    public static void write(FileSystem files, org.apache.hadoop.fs.Path file, byte[] bytes) throws IOException {
        var temporary = new org.apache.hadoop.fs.Path(file.getParent(), "_" + UUID.randomUUID());
        try {
            try (OutputStream out = files.create(temporary)) {
                out.write(bytes);
            }
            files.delete(file, false);
            if (!files.rename(temporary, file)) {
                throw new IOException("cannot rename " + temporary + " to " + file);
            }
        } finally {
            files.delete(temporary, false);
        }
    }

    private static void checkSize(String what, long bytes) throws IOException {
        if (bytes > LARGEST) {
            throw new IOException(what + " has " + bytes + " bytes, but on Spark the most is 2 GiB");
        }
    }
}
