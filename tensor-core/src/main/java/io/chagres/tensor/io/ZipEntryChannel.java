package io.chagres.tensor.io;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import org.jspecify.annotations.Nullable;

/** The bytes of one zip entry, straight into the caller's buffer, and never more than it declares. For one thread. */
final class ZipEntryChannel implements ReadableByteChannel {
    private final FileChannel file;
    private final ZipDirectory.Entry entry;
    private final @Nullable Inflater inflater;
    private final ByteBuffer packed;
    private final CRC32 crc = new CRC32();
    private long taken;
    private long given;
    private boolean open = true;

    ZipEntryChannel(FileChannel file, ZipDirectory.Entry entry) {
        this.file = file;
        this.entry = entry;
        this.packed = ByteBuffer.allocate(entry.deflated() ? (int) Math.min(entry.stored(), 1 << 16) : 0);
        this.inflater = entry.deflated() ? new Inflater(true) : null;
    }

    @Override
    public int read(ByteBuffer to) throws IOException {
        if (given == entry.size()) {
            return -1;
        }
        ByteBuffer window = to.slice(to.position(), (int) Math.min(to.remaining(), entry.size() - given));
        int count = inflater == null ? take(window) : inflate(inflater, window);
        crc.update(window.flip());
        to.position(to.position() + count);
        given += count;
        return count;
    }

    private int take(ByteBuffer to) throws IOException {
        int count = taken == entry.stored() ? -1 : file.read(to, entry.start() + taken);
        if (count < 0) {
            throw shortEntry();
        }
        taken += count;
        return count;
    }

    private int inflate(Inflater stream, ByteBuffer to) throws IOException {
        try {
            int count;
            while ((count = stream.inflate(to)) == 0) {
                if (stream.finished() || !stream.needsInput()) {
                    throw shortEntry();
                }
                take(packed.clear().limit((int) Math.min(packed.capacity(), entry.stored() - taken)));
                stream.setInput(packed.flip());
            }
            return count;
        } catch (DataFormatException e) {
            throw new IOException("its compressed data is damaged", e);
        }
    }

    private IOException shortEntry() {
        return new IOException("it is truncated: it gives fewer than the " + entry.size() + " bytes that it declares");
    }

    /** Reads what is left, and checks the checksum of it all. */
    void verify() throws IOException {
        ByteBuffer rest = ByteBuffer.allocate((int) Math.min(entry.size() - given, 1 << 16));
        while (given < entry.size()) {
            read(rest.clear());
        }
        if ((int) crc.getValue() != entry.crc()) {
            throw new IOException("it is damaged: its checksum does not match");
        }
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public void close() {
        open = false;
        if (inflater != null) {
            inflater.end();
        }
    }
}
