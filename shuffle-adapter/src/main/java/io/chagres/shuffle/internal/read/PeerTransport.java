package io.chagres.shuffle.internal.read;

import io.chagres.shuffle.internal.files.Block;
import java.util.List;
import java.util.Map;
import org.apache.spark.storage.BlockManagerId;
import org.jspecify.annotations.Nullable;

/** Our own connections to the other executors, which need JDK 25. Any thread may call. */
public interface PeerTransport {
    /** Starts to listen, unless it already does. The secret is only known once a task has brought it. */
    void start(byte[] secret);

    /** Why it carries no blocks, or null if it does. */
    @Nullable
    String whyClosed();

    /** Starts to fetch. Blocks that it cannot get are added to {@code fallback}. */
    BlockSource fetch(ReadTask task, Map<BlockManagerId, List<Block>> blocks, SparkBlocks fallback);

    /** What it can and cannot use, a line each, with the fix where there is one. */
    List<String> findings();

    /** The memory that it holds. */
    Usage usage();

    void close();

    /** All are bytes, except for the count of buffers. */
    record Usage(long nativeBytes, long peakNativeBytes, long pinnedBytes, long peakPinnedBytes, long buffersInUse) {}

    /** Stands in where there is no transport. */
    record Absent(String whyClosed) implements PeerTransport {
        @Override
        public void start(byte[] secret) {}

        @Override
        public BlockSource fetch(ReadTask task, Map<BlockManagerId, List<Block>> blocks, SparkBlocks fallback) {
            throw new IllegalStateException("there is no transport, because " + whyClosed);
        }

        @Override
        public List<String> findings() {
            return List.of("INFO port: closed, because " + whyClosed);
        }

        @Override
        public Usage usage() {
            return new Usage(0, 0, 0, 0, 0);
        }

        @Override
        public void close() {}
    }
}
