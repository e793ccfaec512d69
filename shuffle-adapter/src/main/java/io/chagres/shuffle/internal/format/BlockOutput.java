package io.chagres.shuffle.internal.format;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.Objects;
import java.util.zip.Checksum;
import org.apache.spark.io.CompressionCodec;
import org.jspecify.annotations.Nullable;

/** Compresses record bytes, cuts them into frames, and writes block after block. For one thread. */
public final class BlockOutput implements Closeable {
    private static final byte[] NOTHING = new byte[0];

    private final FileSink sink = new FileSink();
    private final FrameWriter frames;
    private final boolean lz4;
    private final @Nullable CompressionCodec streamCodec;

    /** The payload of the next frame. It is sealed only when more follows, so that the last frame can say that it is. */
    private final byte[] staged;

    private final byte[] packed;
    private int stagedLength;
    private @Nullable Encoding section;
    private @Nullable OutputStream codecStream;
    private byte[] classes = NOTHING;
    private long blockStart;

    public BlockOutput(BlockFormat format) {
        frames = new FrameWriter(format, sink);
        lz4 = format.isLz4();
        streamCodec = format.streamCodec();
        staged = new byte[format.frameBytes()];
        packed = lz4 ? new byte[Lz4.COMPRESSOR.maxCompressedLength(staged.length)] : NOTHING;
    }

    /** Starts a block at the end of a file. The checksum, which is for Spark's checksum file, is fed every byte of it. */
    public void beginBlock(WritableByteChannel file, int partition, @Nullable Checksum checksum) throws IOException {
        sink.aimAt(file, checksum);
        frames.beginBlock(partition);
        blockStart = sink.position();
        classes = NOTHING;
    }

    /** Makes these bytes the block's first section, unless the block stays empty. */
    public void prefaceWith(byte[] classNames) {
        classes = classNames;
    }

    public void write(Encoding encoding, byte[] bytes, int offset, int length) throws IOException {
        if (length > 0) {
            enter(encoding);
            if (codecStream != null) {
                codecStream.write(bytes, offset, length);
            } else {
                stage(bytes, offset, length);
            }
        }
    }

    public void write(Encoding encoding, ByteBuffer page, int offset, int length) throws IOException {
        if (page.hasArray()) {
            write(encoding, page.array(), page.arrayOffset() + offset, length);
            return;
        }
        if (streamCodec == null && length > 0) {
            enter(encoding);
            stage(page, offset, length);
            return;
        }
        byte[] piece = new byte[Math.min(length, 4 << 10)];
        for (int done = 0; done < length; done += piece.length) {
            int step = Math.min(length - done, piece.length);
            page.get(offset + done, piece, 0, step);
            write(encoding, piece, 0, step);
        }
    }

    /** Adds the frames of a block of the same format as they are, with no second compression. */
    public void copyFrames(BlockInput block) throws IOException {
        enter(null);
        FrameReader from = block.frames();
        while (from.next()) {
            frames.write(from.flags() & ~Frame.LAST, from.bytes(), from.offset(), from.length(), from.rawLength());
        }
    }

    /** Returns the block's length: 0, with no frame, if nothing was written to it. */
    public long endBlock() throws IOException {
        endSection(Frame.LAST);
        frames.endBlock();
        return sink.position() - blockStart;
    }

    /** The bytes of all blocks that have ended. */
    public long position() {
        return sink.position();
    }

    /** Writes out what is buffered. Call it between blocks. */
    public void flush() throws IOException {
        sink.drain();
        sink.release();
    }

    private void enter(@Nullable Encoding next) throws IOException {
        if (classes.length > 0) {
            section = Encoding.CLASSES;
            stage(classes, 0, classes.length);
            classes = NOTHING;
        }
        if (section != next) {
            endSection(0);
            section = next;
            if (streamCodec != null && next != null) {
                codecStream = streamCodec.compressedOutputStream(new CodecOutput());
            }
        }
    }

    private void endSection(int flags) throws IOException {
        if (codecStream != null) {
            codecStream.close();
            seal(flags | Frame.ENDS_STREAM);
            codecStream = null;
        } else if (section != null) {
            seal(flags);
        }
        section = null;
    }

    private void stage(byte[] bytes, int offset, int length) throws IOException {
        for (int done = 0; done < length; ) {
            int step = roomFor(length - done);
            System.arraycopy(bytes, offset + done, staged, stagedLength, step);
            stagedLength += step;
            done += step;
        }
    }

    private void stage(ByteBuffer page, int offset, int length) throws IOException {
        for (int done = 0; done < length; ) {
            int step = roomFor(length - done);
            page.get(offset + done, staged, stagedLength, step);
            stagedLength += step;
            done += step;
        }
    }

    /** Seals a frame that is full, and returns how many of the wanted bytes the open one takes. */
    private int roomFor(int wanted) throws IOException {
        if (stagedLength == staged.length) {
            seal(0);
        }
        return Math.min(wanted, staged.length - stagedLength);
    }

    private void seal(int position) throws IOException {
        int flags = position | Objects.requireNonNull(section).code;
        int length = stagedLength;
        stagedLength = 0;
        int packedLength = lz4 ? Lz4.COMPRESSOR.compress(staged, 0, length, packed, 0, packed.length) : length;
        if (packedLength < length) {
            frames.write(flags | Frame.LZ4, packed, 0, packedLength, length);
        } else {
            frames.write(flags | (codecStream == null ? Frame.RAW : Frame.CODEC_STREAM), staged, 0, length, length);
        }
    }

    /** Frees the native memory of the codec and the cipher, if a failure left a block open. */
    @Override
    public void close() throws IOException {
        try (OutputStream open = codecStream) {
            section = null;
        } finally {
            codecStream = null;
            frames.close();
        }
    }

    /** Takes what Spark's codec writes. */
    private final class CodecOutput extends OutputStream {
        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            if (section != null) {
                stage(bytes, offset, length);
            }
        }
    }
}
