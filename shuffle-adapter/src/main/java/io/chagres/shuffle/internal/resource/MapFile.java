package io.chagres.shuffle.internal.resource;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;

/** One map's output in Spark's container: its open data file, and where some of its blocks lie. */
public final class MapFile implements Closeable {
    private final FileChannel data;
    private final MapIndex index;

    public MapFile(MapIndex index) throws IOException {
        this.data = FileChannel.open(index.data);
        this.index = index;
    }

    public FileChannel data() {
        return data;
    }

    public long start(int partition) {
        return index.start(partition);
    }

    public long end(int partition) {
        return index.start(partition + 1);
    }

    @Override
    public void close() throws IOException {
        data.close();
    }
}
