package io.chagres.shuffle.internal.record;

import io.chagres.shuffle.internal.format.BlockOutput;
import io.chagres.shuffle.internal.format.Encoding;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;

/**
 * The last few encoded records, in one array that stays in the cache. Handing them over in pieces keeps locks and page
 * bookkeeping out of the loop over records. For one thread.
 *
 * <p>Short records gather in a lane for each partition, and a full lane is one piece: with 200 partitions, that takes a third of
 * the time of scattering single records over the pages. Longer records, and all when there are too many partitions for lanes, are
 * each a piece in a queue behind the lanes. What a partition has in the queue is older than what it has in its lane.
 */
public final class Batch {
    static final int BYTES = 32 << 10;
    private static final int PIECES = 1024;

    /** With the queue, this is under the size from which the G1 collector treats an array as humongous. */
    private static final int ALL_LANES = 448 << 10;

    private static final int SHORTEST_LANE = 256;
    private static final int LONGEST_LANE = 8 << 10;

    private final int[] partitions = new int[PIECES];
    private final int[] starts = new int[PIECES];
    private final int[] ends = new int[PIECES];
    private final int lane;
    private final int[] filled;
    private final int queueStart;
    private int longestInLane;
    private byte[] bytes;
    private int queueEnd;
    private int pieces;
    private int claims;
    private long total;
    private Encoding encoding = Encoding.DIRECT;
    private Target target;

    /** Where pieces go. */
    public interface Target {
        void accept(Batch batch) throws IOException;

        /** Takes all that remains of a buffer, which continues the record that a partition was last given. */
        void acceptRest(int partition, Encoding encoding, ByteBuffer bytes) throws IOException;
    }

    public Batch(int partitionCount, Target target) {
        int share = Math.min(ALL_LANES / Math.max(partitionCount, 1), LONGEST_LANE);
        this.target = target;
        lane = share < SHORTEST_LANE || partitionCount == 0 ? 0 : share;
        filled = new int[lane == 0 ? 0 : partitionCount];
        longestInLane = lane == 0 ? -1 : lane / 4;
        queueStart = lane * filled.length;
        queueEnd = queueStart;
        bytes = new byte[queueStart + BYTES + Field.SLACK];
    }

    /** For records that come partition by partition, and so need no lanes: they go straight into the current block. */
    public Batch(BlockOutput block) {
        this(0, into(block));
    }

    /** From here on it works as {@link #Batch(BlockOutput)} does. */
    public void redirect(BlockOutput block) throws IOException {
        flush();
        longestInLane = -1;
        target = into(block);
    }

    private static Target into(BlockOutput block) {
        return new Target() {
            @Override
            public void accept(Batch full) throws IOException {
                block.write(full.encoding, full.bytes, full.starts[0], full.ends[full.pieces - 1] - full.starts[0]);
            }

            @Override
            public void acceptRest(int partition, Encoding encoding, ByteBuffer bytes) throws IOException {
                block.write(encoding, bytes, bytes.position(), bytes.remaining());
            }
        };
    }

    public void encodeAs(Encoding next) throws IOException {
        flush();
        encoding = next;
    }

    /** Makes room for a partition's next bytes and {@link Field#SLACK}, and returns where in {@link #bytes} the caller must write them. */
    int claim(int partition, int length) throws IOException {
        int at = length <= longestInLane ? claimInLane(partition, length) : claimInQueue(partition, length);
        claims++;
        total += length;
        return at;
    }

    /** Continues the record that was last claimed. A long buffer goes to the target as it is, and is not copied here. */
    void append(int partition, ByteBuffer rest) throws IOException {
        int length = rest.remaining();
        if (length <= LONGEST_LANE) {
            int at = claim(partition, length);
            rest.get(bytes, at, length);
            return;
        }
        if (lane > 0) {
            addLane(partition);
        }
        handOver();
        target.acceptRest(partition, encoding, rest);
        total += length;
    }

    private int claimInLane(int partition, int length) throws IOException {
        if (length > lane - Field.SLACK - filled[partition]) {
            addLane(partition);
            handOver();
        }
        int at = partition * lane + filled[partition];
        filled[partition] += length;
        return at;
    }

    private int claimInQueue(int partition, int length) throws IOException {
        if ((lane > 0 && addLane(partition)) || pieces == PIECES || length > bytes.length - Field.SLACK - queueEnd) {
            handOver();
            if (length > bytes.length - Field.SLACK - queueStart) {
                bytes = Arrays.copyOf(bytes, queueStart + (Integer.highestOneBit(length - 1) << 1) + Field.SLACK);
            }
        }
        int at = queueEnd;
        queueEnd += length;
        add(partition, at, queueEnd);
        return at;
    }

    /** Makes a lane a piece, unless it is empty. It must then be handed over before the next claim. */
    private boolean addLane(int partition) throws IOException {
        if (filled[partition] == 0) {
            return false;
        }
        if (pieces == PIECES) {
            handOver();
        }
        add(partition, partition * lane, partition * lane + filled[partition]);
        filled[partition] = 0;
        return true;
    }

    private void add(int partition, int start, int end) {
        partitions[pieces] = partition;
        starts[pieces] = start;
        ends[pieces++] = end;
    }

    /** Hands over everything. */
    public void flush() throws IOException {
        for (int partition = 0; longestInLane >= 0 && partition < filled.length; partition++) {
            addLane(partition);
        }
        handOver();
    }

    private void handOver() throws IOException {
        if (pieces > 0) {
            target.accept(this);
            pieces = 0;
            claims = 0;
            queueEnd = queueStart;
        }
    }

    public Encoding encoding() {
        return encoding;
    }

    /** The bytes of all claims so far. */
    public long total() {
        return total;
    }

    public byte[] bytes() {
        return bytes;
    }

    /** The number of claims since the last hand-over, which is about the number of records. */
    public int claims() {
        return claims;
    }

    public int pieces() {
        return pieces;
    }

    public int partition(int piece) {
        return partitions[piece];
    }

    public int start(int piece) {
        return starts[piece];
    }

    public int end(int piece) {
        return ends[piece];
    }

    /** A stream of any length into one partition at a time. Flushing and closing it do nothing. */
    public final class Output extends OutputStream {
        static final int DISCARD = -1;

        public int partition = DISCARD;

        @Override
        public void write(int value) throws IOException {
            if (partition != DISCARD) {
                int at = claim(partition, 1);
                bytes[at] = (byte) value;
            }
        }

        @Override
        public void write(byte[] from, int offset, int length) throws IOException {
            Objects.checkFromIndexSize(offset, length, from.length);
            for (int done = 0; done < length && partition != DISCARD; ) {
                int step = Math.min(length - done, BYTES);
                int at = claim(partition, step);
                System.arraycopy(from, offset + done, bytes, at, step);
                done += step;
            }
        }
    }
}
