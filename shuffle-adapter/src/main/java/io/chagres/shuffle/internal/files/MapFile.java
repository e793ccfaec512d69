package io.chagres.shuffle.internal.files;

import io.chagres.shuffle.internal.format.DamagedDataException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import org.jspecify.annotations.Nullable;

/**
 * One map's output in Spark's container: its data file, and where some of its blocks lie. Opening the file costs many times
 * what copying a small block does, so such a block is read with those after it, which the next reducers want. For one thread.
 */
public final class MapFile implements FileRange.Source, Closeable {
    private static final int SMALL = 2 << 10;
    private static final int READ_AHEAD = 24 << 10;

    private final MapIndex index;
    private final int stageId;
    private @Nullable FileChannel data;

    /** Only the reducers of one stage share what was read ahead, so a later stage finds a file that was lost or damaged. */
    public MapFile(MapIndex index, int stageId) {
        this.index = index;
        this.stageId = stageId;
    }

    public long start(int partition) {
        return index.start(partition);
    }

    public long end(int partition) {
        return index.start(partition + 1);
    }

    @Override
    public void readFully(long position, ByteBuffer into) throws IOException {
        int length = into.remaining();
        MapIndex.Excerpt excerpt = length <= SMALL ? excerpt(position, length) : null;
        if (excerpt != null && excerpt.covers(position, length)) {
            into.put(excerpt.bytes().array(), (int) (position - excerpt.start()), length);
        } else {
            FileRange.readFully(open(), position, into); // It also reports a file that is cut off.
        }
    }

    private MapIndex.Excerpt excerpt(long position, int length) throws IOException {
        MapIndex.Excerpt excerpt = index.excerpt();
        if (excerpt == null || excerpt.stageId() != stageId || !excerpt.covers(position, length)) {
            // It starts a little early, since reducers that run together arrive out of order.
            long start = Math.max(index.firstByte(), position - 2L * length);
            ByteBuffer bytes = ByteBuffer.allocate((int) Math.max(0, Math.min(index.endByte() - start, READ_AHEAD)));
            open().read(bytes, start);
            excerpt = new MapIndex.Excerpt(stageId, start, bytes.flip());
            index.keep(excerpt);
        }
        return excerpt;
    }

    /** The data file, which is checked to have the bytes before {@code end}. It stays this object's to close. */
    public FileChannel channelTo(long end) throws IOException {
        if (open().size() < end) {
            throw new DamagedDataException("the file is cut off before byte " + end);
        }
        return open();
    }

    private FileChannel open() throws IOException {
        if (data == null) {
            data = FileChannel.open(index.data);
        }
        return data;
    }

    @Override
    public void close() throws IOException {
        if (data != null) {
            data.close();
        }
    }
}
