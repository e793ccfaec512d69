package io.chagres.shuffle.internal.format;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Reads and checks frames. No byte is passed on before its checksum has matched. Where a frame is damaged and the bytes
 * can be fetched again, it goes on from that frame in the second copy. For one thread.
 */
final class FrameReader implements Closeable {
    private final BlockFormat format;
    private final CRC32C crc = new CRC32C();
    private final byte[] scratch = new byte[Long.BYTES];
    private InputStream in = InputStream.nullInputStream();
    private StoredBlocks.@Nullable Refetch refetch;
    private List<Integer> partitions = List.of();
    private int block;
    private int frameNumber;

    /** It holds at most one frame, or the whole of smaller blocks. */
    private byte[] bytes = new byte[0];

    private int start;
    private int limit;

    /** Where in the decrypted stream the frame at {@link #start} is. */
    private long position;

    /** The source's own buffer, if the current frame lies there and has not been copied. */
    private @Nullable ByteBuffer borrowed;

    private int header;
    private int flags;
    private int offset;
    private int length;
    private int rawLength;

    FrameReader(BlockFormat format) {
        this.format = format;
    }

    void open(StoredBlocks blocks) throws IOException {
        partitions = blocks.partitions();
        refetch = blocks.refetch();
        block = 0;
        frameNumber = 0;
        position = 0;
        long wanted =
                Math.min(blocks.approximateSize() * 9 / 8, format.frameBytes()) + Frame.MAX_HEADER + Frame.CHECKSUM;
        if (bytes.length < wanted) {
            bytes = new byte[(int) Math.max(wanted, Math.min(2L * bytes.length, format.frameBytes()))];
        }
        readFrom(blocks.bytes());
    }

    private void readFrom(InputStream stored) throws IOException {
        close();
        start = 0;
        limit = 0;
        try {
            in = format.isEncrypted() ? format.decrypt(BulkInput.unclosable(stored)) : stored;
        } catch (EOFException e) {
            // It ends inside the initialization vector. The stream stays empty, so the first frame is found cut off.
        }
    }

    /** Moves to the next frame, if the blocks have one. */
    boolean next() throws IOException {
        release();
        if (block == partitions.size()) {
            return false;
        }
        try {
            load();
        } catch (DamagedDataException e) {
            StoredBlocks.Refetch once = refetch;
            if (once == null) {
                throw e;
            }
            refetch = null;
            readFrom(once.open());
            skipToFrame();
            load();
        }
        frameNumber++;
        if ((flags & Frame.LAST) != 0) {
            block++;
            frameNumber = 0;
        }
        return true;
    }

    private void skipToFrame() throws IOException {
        for (long left = position; left > 0; ) {
            int count = in.read(bytes, 0, (int) Math.min(left, bytes.length));
            if (count < 0) {
                throw damaged("the block is cut off");
            }
            left -= count;
        }
    }

    /** Uses a frame in the source's buffer, if it is whole and valid there. Any other is copied, and that path reports errors. */
    private boolean loadInPlace(LendingInput source) throws IOException {
        ByteBuffer frame = source.borrow();
        if (frame == null) {
            return false;
        }
        if (!isSound(frame, source.endsWithBorrowed())) {
            source.giveBack(0);
            return false;
        }
        borrowed = frame;
        offset = header;
        position += header + length + Frame.CHECKSUM;
        return true;
    }

    private boolean isSound(ByteBuffer frame, boolean nothingFollows) {
        int available = frame.limit();
        flags = frame.get(0) & 0xFF;
        header = 1;
        length = lengthIn(frame);
        rawLength = (flags & Frame.CODEC_BITS) == Frame.LZ4 ? lengthIn(frame) : length;
        int size = header + length + Frame.CHECKSUM;
        if ((flags & Frame.MAGIC_BITS) != Frame.MAGIC || length < 0 || rawLength < 0 || size > available) {
            return false;
        }
        Frame.beginChecksum(crc, partition(), frameNumber, scratch);
        crc.update(frame.limit(header + length));
        return (int) crc.getValue() == Integer.reverseBytes(frame.limit(size).getInt(header + length))
                && (!endsAll() || (size == available && nothingFollows));
    }

    /** Returns -1 if it is cut off or too long. */
    private int lengthIn(ByteBuffer frame) {
        int value = 0;
        for (int shift = 0; shift < 21 && header < frame.limit(); shift += 7) {
            byte next = frame.get(header++);
            value |= (next & 0x7F) << shift;
            if (next >= 0) {
                return value <= Frame.MAX_PAYLOAD ? value : -1;
            }
        }
        return -1;
    }

    private boolean endsAll() {
        return (flags & Frame.LAST) != 0 && block == partitions.size() - 1;
    }

    /** Lets go of a frame that lies in its source's buffer. Its payload is then gone. */
    void release() {
        if (borrowed != null) {
            borrowed = null;
            ((LendingInput) in).giveBack(header + length + Frame.CHECKSUM);
        }
    }

    /** Copies the frame out of its source's buffer, if it lies there, so that it may be kept for any time. */
    void keep() {
        if (borrowed != null) {
            bytes = bytes.length < length ? new byte[length] : bytes;
            borrowed.get(offset, bytes, 0, length);
            offset = 0;
            release();
        }
    }

    /** Holds the payload from {@link #offset}, wherever it lies, until the frame is released or kept. */
    ByteBuffer payload() {
        return borrowed != null ? borrowed : ByteBuffer.wrap(bytes);
    }

    private void load() throws IOException {
        if (start == limit && in instanceof LendingInput source && loadInPlace(source)) {
            return;
        }
        require(1);
        flags = bytes[start] & 0xFF;
        if ((flags & Frame.MAGIC_BITS) != Frame.MAGIC) {
            throw damaged("no frame starts here; do all executors run the same Chagres jar?");
        }
        header = 1;
        length = readLength();
        rawLength = (flags & Frame.CODEC_BITS) == Frame.LZ4 ? readLength() : length;
        int size = header + length + Frame.CHECKSUM;
        require(size);
        Frame.beginChecksum(crc, partition(), frameNumber, scratch);
        crc.update(bytes, start, header + length);
        if ((int) crc.getValue() != Bytes.getInt(bytes, start + header + length)) {
            throw damaged("the frame's checksum does not match");
        }
        if (endsAll() && (start + size < limit || in.read(scratch, 0, 1) >= 0)) {
            throw damaged("bytes follow the last frame");
        }
        offset = start + header;
        start += size;
        position += size;
    }

    private int readLength() throws IOException {
        int value = 0;
        for (int shift = 0; shift < 21; shift += 7) {
            require(header + 1);
            byte next = bytes[start + header++];
            value |= (next & 0x7F) << shift;
            if (next >= 0 && value <= Frame.MAX_PAYLOAD) {
                return value;
            }
        }
        throw damaged("the frame is too long");
    }

    private void require(int count) throws IOException {
        if (limit - start >= count) {
            return;
        }
        byte[] target = count <= bytes.length ? bytes : new byte[count + count / 8];
        System.arraycopy(bytes, start, target, 0, limit - start);
        bytes = target;
        limit -= start;
        start = 0;
        while (limit < count) {
            // Reading ahead would copy the frames that follow too.
            int read = in.read(bytes, limit, (in instanceof LendingInput ? count : bytes.length) - limit);
            if (read < 0) {
                throw damaged("the block is cut off");
            }
            limit += read;
        }
    }

    DamagedDataException damaged(String what) {
        return new DamagedDataException(what + " (partition " + partition() + ", frame " + frameNumber + ")");
    }

    /** The partition of the next frame, or of the last one at the end. */
    int partition() {
        return partitions.get(Math.min(block, partitions.size() - 1));
    }

    int flags() {
        return flags;
    }

    /** Holds the payload, from {@link #offset}, until the next frame is asked for. */
    byte[] bytes() {
        keep();
        return bytes;
    }

    int offset() {
        return offset;
    }

    int length() {
        return length;
    }

    int rawLength() {
        return rawLength;
    }

    /** Frees the cipher. */
    @Override
    public void close() throws IOException {
        borrowed = null; // Closing its source takes it back.
        InputStream open = in;
        in = InputStream.nullInputStream();
        if (format.isEncrypted()) {
            open.close();
        }
    }
}
