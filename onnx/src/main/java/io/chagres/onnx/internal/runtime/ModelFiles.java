package io.chagres.onnx.internal.runtime;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads the files of a model, and makes the errors for a damaged one. */
public final class ModelFiles {
    private static final String LFS_POINTER = "version https://git-lfs";

    private ModelFiles() {}

    /** Returns the file's size, unless it is missing, empty, or what Git leaves in place of a large file. */
    public static long requireContent(Path file) {
        if (!Files.isRegularFile(file)) {
            throw Files.exists(file)
                    ? damaged(file, "it is a folder, not a file")
                    : new UncheckedIOException(
                            "cannot load " + file + ": there is no such file",
                            new NoSuchFileException(file.toString()));
        }
        try (InputStream in = new FileInputStream(file.toFile())) {
            String start = new String(in.readNBytes(LFS_POINTER.length()), ISO_8859_1);
            if (start.isEmpty()) {
                throw damaged(file, "it is empty. Download it again");
            }
            if (start.equals(LFS_POINTER)) {
                throw damaged(file, "it is a Git LFS pointer, and not the file itself. Run git lfs pull");
            }
            return Files.size(file);
        } catch (IOException e) {
            throw unreadable(file, e);
        }
    }

    /** Fills the segment from the start of the file. */
    static void read(Path file, MemorySegment into) {
        byte[] buffer = new byte[1 << 20];
        try (InputStream in = new FileInputStream(file.toFile())) {
            for (long at = 0; at < into.byteSize(); ) {
                int count = in.read(buffer, 0, (int) Math.min(buffer.length, into.byteSize() - at));
                if (count < 0) {
                    throw damaged(file, "it was truncated while it was read");
                }
                MemorySegment.copy(buffer, 0, into, ValueLayout.JAVA_BYTE, at, count);
                at += count;
            }
        } catch (IOException e) {
            throw unreadable(file, e);
        }
    }

    public static UncheckedIOException damaged(Path file, String why) {
        String message = "cannot load " + file + ": " + why + (why.endsWith(".") ? "" : ".");
        return new UncheckedIOException(message, new IOException(message));
    }

    public static UncheckedIOException unreadable(Path file, IOException cause) {
        return new UncheckedIOException("cannot load " + file + ": " + cause, cause);
    }
}
