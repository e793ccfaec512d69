package io.chagres.shuffle.internal.files;

import io.chagres.shuffle.internal.format.DamagedDataException;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A checked range of one map's index file, and perhaps a cached excerpt of its data file. Any thread may call. */
public final class MapIndex {
    /** Reducers start in order of their partitions, so the next ones will want these entries. */
    private static final int READ_AHEAD = 64;

    final Path data;
    private final int first;
    private final long[] offsets;

    /** Weak, because Spark does not count these bytes. They are wanted for some milliseconds, and any collection may take them. */
    private volatile @Nullable WeakReference<Excerpt> excerpt;

    /** Bytes of the data file, as they were when a reducer of {@code stageId} read them. */
    record Excerpt(int stageId, long start, ByteBuffer bytes) {
        boolean covers(long position, int length) {
            return position >= start && position - start <= bytes.limit() - length;
        }
    }

    private MapIndex(Path data, int first, long[] offsets) {
        this.data = data;
        this.first = first;
        this.offsets = offsets;
    }

    /** Reads the partitions from {@code first} to {@code last}, both included, and a few more. */
    public static MapIndex read(Path index, Path data, int first, int last) throws IOException {
        try (FileChannel file = FileChannel.open(index)) {
            long entries = file.size() / Long.BYTES;
            if (first < 0 || last < first || last + 2L > entries) {
                throw new IOException(index.getFileName() + " has no partitions " + first + " to " + last);
            }
            long[] offsets = new long[(int) (Math.min(last + 2L + READ_AHEAD, entries) - first)];
            ByteBuffer bytes = ByteBuffer.allocate(offsets.length * Long.BYTES);
            FileRange.readFully(file, (long) first * Long.BYTES, bytes);
            bytes.flip().asLongBuffer().get(offsets);
            for (int i = 0; i < offsets.length; i++) {
                if (offsets[i] < (i == 0 ? 0 : offsets[i - 1])) {
                    throw new DamagedDataException(index.getFileName() + " is out of order");
                }
            }
            return new MapIndex(data, first, offsets);
        }
    }

    public boolean covers(int from, int last) {
        return from >= first && last >= from && last - first < offsets.length - 1;
    }

    /** Whether it is small enough to keep. */
    public boolean isShort() {
        return offsets.length <= 2 * READ_AHEAD;
    }

    @Nullable
    Excerpt excerpt() {
        WeakReference<Excerpt> kept = excerpt;
        return kept == null ? null : kept.get();
    }

    void keep(Excerpt read) {
        excerpt = new WeakReference<>(read);
    }

    long firstByte() {
        return offsets[0];
    }

    long endByte() {
        return offsets[offsets.length - 1];
    }

    long start(int partition) {
        return offsets[partition - first];
    }
}
