package io.chagres.shuffle.internal.read;

import io.chagres.shuffle.internal.files.Block;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.apache.spark.storage.BlockManagerId;
import org.jspecify.annotations.Nullable;

/** Gives a reader's blocks, a range of one map's at a time. For one thread at a time. */
public interface BlockSource extends Closeable {
    /**
     * Blocks of one map that lie end to end, and their bytes, which are valid until the next are asked for.
     *
     * @param crossedNetwork whether a second copy might be better than a damaged one
     */
    record Open(BlockManagerId location, List<Block> blocks, InputStream bytes, boolean crossedNetwork) {}

    /** Null at the end. The previous blocks must have been read to their end. */
    @Nullable
    Open next() throws IOException;

    /** Wakes the thread that reads, if it waits for a peer. Any thread may call. */
    default void cancel() {}
}
