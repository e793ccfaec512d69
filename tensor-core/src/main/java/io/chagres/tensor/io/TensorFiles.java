package io.chagres.tensor.io;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.concurrent.ThreadLocalRandom;

/** Opening, atomic replacing and error messages, for any format. */
final class TensorFiles {
    interface Content {
        void writeTo(WritableByteChannel out) throws IOException;
    }

    private TensorFiles() {}

    static FileChannel open(Path file) throws IOException {
        requireRegular(file);
        return FileChannel.open(file);
    }

    /** Writes beside the file and renames. An existing file keeps its permissions, and a link to it stays a link. */
    static void replace(Path file, Content content) throws IOException {
        boolean exists = Files.exists(file);
        if (exists) {
            requireRegular(file);
        }
        Path target = exists ? file.toRealPath() : file.toAbsolutePath();
        if (exists && !Files.isWritable(target)) {
            throw new AccessDeniedException(file.toString());
        }
        Path partial = target.resolveSibling(
                ".chagres-" + Long.toHexString(ThreadLocalRandom.current().nextLong()) + ".partial");
        FileChannel out = FileChannel.open(partial, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        try {
            try (out) {
                if (exists && Files.getFileAttributeView(target, PosixFileAttributeView.class) != null) {
                    Files.setPosixFilePermissions(partial, Files.getPosixFilePermissions(target));
                }
                content.writeTo(out);
                out.force(false);
            }
            Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(partial);
        }
    }

    /** A pipe has no size to check a header against, and a rename would replace a device. */
    private static void requireRegular(Path file) throws IOException {
        BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
        if (!attributes.isRegularFile()) {
            throw new IOException(attributes.isDirectory() ? "it is a folder" : "it is not a regular file");
        }
    }

    static UncheckedIOException failure(String verb, Path file, IOException cause) {
        String why = switch (cause) {
            case NoSuchFileException _ -> verb.equals("read") ? "there is no such file" : "its folder does not exist";
            case AccessDeniedException _ -> "permission denied";
            case ClosedByInterruptException _ -> "the thread was interrupted";
            case FileSystemException e when e.getReason() != null -> e.getReason();
            default -> String.valueOf(cause.getMessage());
        };
        return new UncheckedIOException("cannot " + verb + " " + file + ": " + why, cause);
    }
}
