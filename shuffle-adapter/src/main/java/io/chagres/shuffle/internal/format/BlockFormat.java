package io.chagres.shuffle.internal.format;

import io.chagres.spark.internal.SparkOptions;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.spark.SparkConf;
import org.apache.spark.io.CompressionCodec;
import org.apache.spark.io.CompressionCodec$;
import org.apache.spark.io.LZ4CompressionCodec;
import org.apache.spark.serializer.SerializerManager;
import org.jspecify.annotations.Nullable;

/**
 * How blocks are stored. They are compressed exactly when Spark would compress them, with the same codec and in pieces
 * of the same size, because adaptive execution turns their sizes into partitions and joins. Any thread may call.
 */
public final class BlockFormat {
    private static final int MIN_FRAME = 1 << 10;

    private final @Nullable CompressionCodec codec;
    private final @Nullable SerializerManager encryption;
    private final int frameBytes;
    private final String note;

    /** Compresses if {@code setting}, which is true by default, says so. */
    public BlockFormat(SparkConf conf, String setting, SerializerManager streams) {
        codec = SparkOptions.flag(conf, setting, true) ? CompressionCodec$.MODULE$.createCodec(conf) : null;
        encryption = streams.encryptionEnabled() ? streams : null;
        long lz4Block = conf.getSizeAsBytes("spark.io.compression.lz4.blockSize", "32k");
        frameBytes = isLz4() ? (int) Math.max(MIN_FRAME, Math.min(lz4Block, Frame.MAX_PAYLOAD)) : Frame.USUAL_PAYLOAD;
        note = (codec == null ? "none, because " + setting + " is false" : CompressionCodec$.MODULE$.getCodecName(conf))
                + (encryption == null ? "" : "; encrypted");
    }

    private BlockFormat(BlockFormat stored) {
        codec = stored.codec;
        encryption = null;
        frameBytes = stored.frameBytes;
        note = stored.note;
    }

    /** The same frames, for blocks that stay in memory. */
    public BlockFormat unencrypted() {
        return new BlockFormat(this);
    }

    public boolean isCompressed() {
        return codec != null;
    }

    /** An encrypted block starts with its own initialization vector, so it cannot be read as one with the next. */
    public boolean isEncrypted() {
        return encryption != null;
    }

    /** Whether integers end up smaller with their leading zeros. Codecs such as zstd need those runs to find matches. */
    public boolean favoursFixedWidth() {
        return streamCodec() != null;
    }

    /** For the report. */
    public String note() {
        return note;
    }

    /** LZ4 is called for each frame, with no stream, no copy and no second checksum. */
    boolean isLz4() {
        return codec != null && codec.getClass() == LZ4CompressionCodec.class;
    }

    /** Any other codec may look back further than a frame, so it runs as Spark's own stream. */
    @Nullable
    CompressionCodec streamCodec() {
        return isLz4() ? null : codec;
    }

    int frameBytes() {
        return frameBytes;
    }

    OutputStream encrypt(OutputStream block) {
        return encryption == null ? block : encryption.wrapForEncryption(block);
    }

    /** Reads the initialization vector at once. */
    InputStream decrypt(InputStream block) throws IOException {
        return encryption == null ? block : encryption.wrapForEncryption(block);
    }
}
