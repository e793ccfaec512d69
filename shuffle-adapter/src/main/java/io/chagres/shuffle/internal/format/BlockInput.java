package io.chagres.shuffle.internal.format;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import net.jpountz.lz4.LZ4Exception;
import org.apache.spark.io.CompressionCodec;
import org.jspecify.annotations.Nullable;

/**
 * The payload of stored blocks, checked, decrypted and decompressed. One thread reads. Any thread may close, and the
 * lock keeps that from freeing a codec's native memory while it is in use.
 */
public final class BlockInput implements Sections, Closeable {
    private final BlockFormat format;
    private final FrameReader frames;
    private @Nullable Encoding section;
    private @Nullable InputStream codecStream;
    private int pieceBytes;

    /** Whether the reader stands at a frame that has not been passed on. */
    private boolean ahead;

    private boolean blockEnded;

    public BlockInput(BlockFormat format) {
        this.format = format;
        this.frames = new FrameReader(format);
    }

    /** Starts on other blocks, with the same buffer. */
    public synchronized BlockInput open(StoredBlocks blocks) throws IOException {
        closeCodec();
        section = null;
        ahead = false;
        pieceBytes = (int) Math.min(1024 + 8 * blocks.approximateSize(), Frame.USUAL_PAYLOAD);
        frames.open(blocks);
        return this;
    }

    FrameReader frames() {
        return frames;
    }

    /** The partition that is being read. */
    public synchronized int partition() {
        return frames.partition();
    }

    @Override
    public synchronized @Nullable Encoding nextSection() throws IOException {
        ahead = ahead || frames.next();
        blockEnded = false;
        section = ahead ? Encoding.of(frames.flags()) : null;
        return section;
    }

    @Override
    public synchronized int nextLength() throws IOException {
        if (codecStream != null) {
            return pieceBytes;
        }
        if (section == null || blockEnded) {
            return -1;
        }
        ahead = ahead || frames.next();
        if (Encoding.of(frames.flags()) != section) {
            frames.keep(); // The records before it may take their time.
            return -1;
        }
        if ((frames.flags() & Frame.CODEC_BITS) != Frame.CODEC_STREAM) {
            return frames.rawLength();
        }
        CompressionCodec codec = format.streamCodec();
        if (codec == null) {
            throw frames.damaged("the frame is in a codec that this executor's settings do not name");
        }
        frames.keep();
        codecStream = codec.compressedInputStream(new CodecInput());
        return pieceBytes;
    }

    @Override
    public synchronized int read(byte[] into, int offset) throws IOException {
        if (codecStream != null) {
            int count = codecStream.readNBytes(into, offset, pieceBytes);
            if (count < pieceBytes) {
                closeCodec();
                while ((frames.flags() & Frame.ENDS_STREAM) == 0 && frames.next()) {
                    // The codec has seen its end mark, and did not ask for the empty frame behind it.
                }
                passFrame();
            }
            return count;
        }
        takeFrame(ByteBuffer.wrap(into), offset);
        return frames.rawLength();
    }

    @Override
    public synchronized boolean read(ByteBuffer into) throws IOException {
        if (codecStream != null) {
            return false;
        }
        takeFrame(into, into.position());
        into.position(into.position() + frames.rawLength());
        return true;
    }

    private void takeFrame(ByteBuffer into, int offset) throws IOException {
        if (!ahead) {
            throw new InterruptedIOException("the task has ended");
        }
        ByteBuffer payload = frames.payload();
        if ((frames.flags() & Frame.CODEC_BITS) == Frame.LZ4) {
            decompress(payload, into, offset);
        } else {
            into.put(offset, payload, frames.offset(), frames.length());
        }
        passFrame();
    }

    private void passFrame() {
        frames.release();
        ahead = false;
        blockEnded = (frames.flags() & Frame.LAST) != 0;
    }

    private void decompress(ByteBuffer payload, ByteBuffer into, int offset) throws IOException {
        try {
            int length = Lz4.DECOMPRESSOR.decompress(
                    payload, frames.offset(), frames.length(), into, offset, frames.rawLength());
            if (length != frames.rawLength()) {
                throw frames.damaged("the frame is shorter than it says");
            }
        } catch (LZ4Exception e) {
            throw frames.damaged("the frame does not decompress: " + e.getMessage());
        }
    }

    private void closeCodec() throws IOException {
        try (InputStream open = codecStream) {
            codecStream = null;
        }
    }

    @Override
    public synchronized void close() throws IOException {
        try (frames) {
            ahead = false;
            closeCodec();
        }
    }

    /** Feeds Spark's codec the frames of one stream. */
    private final class CodecInput extends BulkInput {
        private int given;

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            while (given == frames.length()) {
                if ((frames.flags() & Frame.ENDS_STREAM) != 0 || !frames.next()) {
                    return -1;
                }
                frames.keep();
                given = 0;
            }
            int count = Math.min(length, frames.length() - given);
            System.arraycopy(frames.bytes(), frames.offset() + given, into, offset, count);
            given += count;
            return count;
        }
    }
}
