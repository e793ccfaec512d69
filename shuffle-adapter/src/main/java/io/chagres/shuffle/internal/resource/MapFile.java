package io.chagres.shuffle.internal.resource;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import scala.Option;

/** One map's output in Spark's container: its open data file, and where some of its blocks lie. */
public final class MapFile implements Closeable {
    private final FileChannel data;
    private final int first;
    private final long[] offsets;

    private MapFile(FileChannel data, int first, long[] offsets) {
        this.data = data;
        this.first = first;
        this.offsets = offsets;
    }

    /**
     * Opens the partitions from {@code first} to {@code last}, both included.
     *
     * @param folders another executor's local folders, or none for this one's
     */
    public static MapFile open(
            IndexShuffleBlockResolver resolver,
            Option<String[]> folders,
            int shuffleId,
            long mapId,
            int first,
            int last)
            throws IOException {
        long[] offsets;
        try (FileChannel index = FileChannel.open(
                resolver.getIndexFile(shuffleId, mapId, folders).toPath())) {
            if (first < 0 || last < first || (last + 2L) * Long.BYTES > index.size()) {
                throw new IOException("the index of map " + mapId + " has no partitions " + first + " to " + last);
            }
            offsets = new long[last - first + 2];
            ByteBuffer bytes = ByteBuffer.allocate(offsets.length * Long.BYTES);
            FileWindow.readFully(index, (long) first * Long.BYTES, bytes);
            bytes.flip().asLongBuffer().get(offsets);
        }
        for (int i = 0; i < offsets.length; i++) {
            if (offsets[i] < (i == 0 ? 0 : offsets[i - 1])) {
                throw new IOException("damaged shuffle data: the index of map " + mapId + " is out of order");
            }
        }
        return new MapFile(
                FileChannel.open(resolver.getDataFile(shuffleId, mapId, folders).toPath()), first, offsets);
    }

    public FileChannel data() {
        return data;
    }

    public long start(int partition) {
        return offsets[partition - first];
    }

    public long end(int partition) {
        return offsets[partition - first + 1];
    }

    @Override
    public void close() throws IOException {
        data.close();
    }
}
