package io.chagres.memory.internal.monitor;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.chagres.memory.internal.Account;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * How {@code chagres memory} gets a snapshot out of a JVM without a port, a signal or an agent. The JVM holds a deleted
 * file open, which its user can reach through {@code /proc/PID/fd} and nobody can by name.
 *
 * <p>The tool sets the first byte. The JVM clears it, and writes after it a serial number, a length, a checksum and a
 * {@link SnapshotReport}. That byte is all that the JVM reads. One thread at a time calls.
 */
public final class SnapshotFile implements Closeable {
    /** The number changes with the layout. */
    private static final String PREFIX = "chagres-snapshot-1-";

    private static final int ANSWER_AT = 1;
    private static final int HEADER_BYTES = Long.BYTES + 2 * Integer.BYTES;

    private final FileChannel file;

    /** The last answer that this side has written or seen. */
    private long serial;

    private SnapshotFile(FileChannel file) throws IOException {
        this.file = file;
        serial = read(ANSWER_AT, Long.BYTES).getLong();
    }

    /** For this JVM. On Linux, the file is deleted as soon as it is open. */
    static SnapshotFile create() throws IOException {
        String name = PREFIX + Long.toHexString(ThreadLocalRandom.current().nextLong());
        return new SnapshotFile(FileChannel.open(
                Path.of(System.getProperty("java.io.tmpdir"), name),
                Set.of(CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"))));
    }

    /** Writes a new snapshot if one has been asked for. */
    void answer(Account root) throws IOException {
        if (read(0, 1).get() == 0) {
            return;
        }
        write(0, ByteBuffer.allocate(1));
        byte[] report = SnapshotReport.encode(Snapshot.take(root));
        ByteBuffer answer = ByteBuffer.allocate(HEADER_BYTES + report.length);
        answer.putLong(++serial).putInt(report.length).putInt(checksum(report)).put(report);
        write(ANSWER_AT + HEADER_BYTES, answer.slice(HEADER_BYTES, report.length));
        write(ANSWER_AT, answer.slice(0, HEADER_BYTES));
    }

    /** The descriptors of such files in a process: one for each class loader that has used Chagres. */
    public static List<Path> find(long pid) throws IOException {
        List<Path> found = new ArrayList<>();
        try (Stream<Path> descriptors = Files.list(Path.of("/proc", Long.toString(pid), "fd"))) {
            for (Path descriptor : descriptors.toList()) {
                try {
                    if (Files.readSymbolicLink(descriptor).toString().matches(".*/" + PREFIX + "\\w+ \\(deleted\\)")) {
                        found.add(descriptor);
                    }
                } catch (NoSuchFileException e) {
                    // The process has closed it meanwhile.
                }
            }
        }
        return found;
    }

    /** Opens one of the files that {@link #find} gave. */
    public static SnapshotFile open(Path descriptor) throws IOException {
        return new SnapshotFile(FileChannel.open(descriptor, READ, WRITE));
    }

    /** Returns a snapshot that was written since this was opened, or else asks for one and returns null. */
    public @Nullable SnapshotReport ask() throws IOException {
        ByteBuffer header = read(ANSWER_AT, HEADER_BYTES);
        if (header.getLong() != serial) {
            byte[] report = new byte[Math.clamp(file.size(), 0, Math.max(0, header.getInt()))];
            read(ANSWER_AT + HEADER_BYTES, report.length).get(report);
            if (checksum(report) == header.getInt()) { // Otherwise the JVM is writing another asker's answer over it.
                return SnapshotReport.decode(report);
            }
        }
        write(0, ByteBuffer.wrap(new byte[] {1}));
        return null;
    }

    private static int checksum(byte[] bytes) {
        CRC32 crc = new CRC32();
        crc.update(bytes);
        return (int) crc.getValue();
    }

    /** What lies past the end of the file reads as zeros. */
    private ByteBuffer read(long position, int length) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(length);
        int count = 0;
        while (bytes.hasRemaining() && count >= 0) {
            count = file.read(bytes, position + bytes.position());
        }
        return bytes.clear();
    }

    private void write(long position, ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            file.write(bytes, position + bytes.position());
        }
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
