package io.chagres.tensor.io;

import io.chagres.memory.Scope;
import io.chagres.tensor.Tensor;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * NumPy's {@code .npz} files: zip archives of {@link Npy} files, named without their suffix. A file that is missing or
 * damaged, or cannot be written, throws {@link UncheckedIOException}.
 */
public final class Npz {
    private static final long ALWAYS_ALLOWED = 256 << 20;
    private static final int ALLOWED_RATIO = 100;

    private Npz() {}

    /**
     * Reads every array into the thread's innermost scope, in the archive's order, or none. An archive that unpacks to
     * more than both 256 MiB and 100 times its size is refused as a zip bomb.
     */
    public static Map<String, Tensor> read(Path file) {
        return TensorFiles.read(file, in -> read(in, Math.max(ALWAYS_ALLOWED, ALLOWED_RATIO * in.size())));
    }

    /** Like {@link #read(Path)}, with a limit of the caller's on the unpacked bytes. */
    public static Map<String, Tensor> read(Path file, long maxBytes) {
        return TensorFiles.read(file, in -> read(in, maxBytes));
    }

    private static Map<String, Tensor> read(FileChannel in, long maxBytes) throws IOException {
        Map<String, ZipDirectory.Entry> entries = list(in);
        long total =
                entries.values().stream().mapToLong(ZipDirectory.Entry::size).sum();
        if (total > maxBytes) {
            throw new IOException(
                    "it may be a zip bomb: its " + in.size() + " bytes unpack to " + total + ", above the limit of "
                            + maxBytes + ". If you trust it, raise the limit with Npz.read(file, maxBytes)");
        }
        try (Scope attempt = Scope.open()) {
            Map<String, Tensor> tensors = new LinkedHashMap<>();
            for (Map.Entry<String, ZipDirectory.Entry> named : entries.entrySet()) {
                try (ZipEntryChannel bytes = new ZipEntryChannel(in, named.getValue())) {
                    tensors.put(named.getKey(), Npy.read(bytes, named.getValue().size()));
                    bytes.verify();
                } catch (IOException e) {
                    throw TensorFiles.within(named.getKey(), e);
                }
            }
            tensors.values().forEach(attempt::keep);
            return tensors;
        }
    }

    /** Maps an archive that is not compressed as {@link Npy#map} does, with the same risk. Checksums are not checked. */
    public static Map<String, Tensor> map(Path file, Arena arena) {
        return TensorFiles.read(file, in -> {
            Map<String, ZipDirectory.Entry> entries = list(in);
            MemorySegment whole = Elements.map(in, arena);
            Map<String, Tensor> tensors = new LinkedHashMap<>();
            for (Map.Entry<String, ZipDirectory.Entry> named : entries.entrySet()) {
                ZipDirectory.Entry entry = named.getValue();
                try {
                    if (entry.deflated()) {
                        throw new IOException("it is compressed, so it cannot be mapped; use read");
                    }
                    tensors.put(named.getKey(), Npy.map(in.position(entry.start()), entry.size(), whole));
                } catch (IOException e) {
                    throw TensorFiles.within(named.getKey(), e);
                }
            }
            return tensors;
        });
    }

    private static Map<String, ZipDirectory.Entry> list(FileChannel in) throws IOException {
        Map<String, ZipDirectory.Entry> entries = new LinkedHashMap<>();
        for (ZipDirectory.Entry entry : ZipDirectory.read(in)) {
            String name = entry.name().endsWith(".npy")
                    ? entry.name().substring(0, entry.name().length() - 4)
                    : entry.name();
            if (!entry.name().endsWith("/") && entries.put(name, entry) != null) {
                throw new IOException("it names '" + PythonLiteral.excerpt(name) + "' twice");
            }
        }
        return entries;
    }

    /** Writes a file as {@code numpy.savez} does, or replaces one. Readers see the old file or the whole new one. */
    public static void write(Path file, Map<String, Tensor> tensors) {
        write(file, tensors, false);
    }

    /** Like {@link #write}, but deflated. */
    public static void writeCompressed(Path file, Map<String, Tensor> tensors) {
        write(file, tensors, true);
    }

    private static void write(Path file, Map<String, Tensor> tensors, boolean deflate) {
        tensors.forEach((name, tensor) -> Npy.checkWritable("Npz.write of '" + name + "'", file, tensor));
        TensorFiles.write(file, out -> {
            OutputStream keptOpen = new BufferedOutputStream(Channels.newOutputStream(out), 1 << 16) {
                @Override
                public void close() throws IOException {
                    flush();
                }
            };
            try (ZipOutputStream zip = new ZipOutputStream(keptOpen)) {
                for (Map.Entry<String, Tensor> named : tensors.entrySet()) {
                    ZipEntry entry = new ZipEntry(named.getKey() + ".npy");
                    entry.setTimeLocal(LocalDateTime.of(1980, 1, 2, 0, 0)); // So that equal arrays give equal files.
                    if (!deflate) {
                        measure(entry, named.getValue());
                    }
                    zip.putNextEntry(entry);
                    Npy.write(Channels.newChannel(zip), named.getValue().detach());
                }
            }
        });
    }

    /** A stored entry starts with its size and checksum. */
    private static void measure(ZipEntry entry, Tensor tensor) throws IOException {
        CRC32 crc = new CRC32();
        long size = Npy.write(
                Channels.newChannel(new CheckedOutputStream(OutputStream.nullOutputStream(), crc)), tensor.detach());
        entry.setMethod(ZipEntry.STORED);
        entry.setSize(size);
        entry.setCrc(crc.getValue());
    }
}
