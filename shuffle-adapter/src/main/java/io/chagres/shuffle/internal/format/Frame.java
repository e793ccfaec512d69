package io.chagres.shuffle.internal.format;

import java.util.zip.CRC32C;

/**
 * The layout of a frame. A block is one or more frames, and a record may span them.
 *
 * <pre>
 * u8      flags: MAGIC, LAST, ENDS_STREAM, the codec and the encoding
 * varint  the length of the payload as stored
 * varint  its length when decompressed, if the codec is LZ4
 *         the payload
 * i32     CRC-32C of the partition, the frame's number in its block, and all of the above
 * </pre>
 *
 * <p>The partition and the number are not stored. They and the flag LAST reveal a wrong index, a missing frame, or a
 * file that is cut off between frames, at no cost in bytes.
 */
final class Frame {
    /** The size of Spark's LZ4 blocks. A frame of this size stays in the cache while it is checked and decoded. */
    static final int USUAL_PAYLOAD = 32 << 10;

    static final int MAX_PAYLOAD = 1 << 20;
    static final int MAX_HEADER = 7;
    static final int CHECKSUM = Integer.BYTES;

    static final int ENCODING_BITS = 0x03;
    static final int CODEC_BITS = 0x0C;
    static final int RAW = 0x00;
    static final int LZ4 = 0x04;

    /** The payload is a stretch of one stream of Spark's codec. */
    static final int CODEC_STREAM = 0x08;

    static final int ENDS_STREAM = 0x10;
    static final int LAST = 0x20;
    static final int MAGIC_BITS = 0xC0;
    static final int MAGIC = 0x80;

    private Frame() {}

    static void beginChecksum(CRC32C crc, int partition, int frameNumber, byte[] scratch) {
        Bytes.putInt(scratch, 0, partition);
        Bytes.putInt(scratch, Integer.BYTES, frameNumber);
        crc.reset();
        crc.update(scratch, 0, 2 * Integer.BYTES);
    }
}
