package io.chagres.sql.internal.group;

import io.chagres.shuffle.internal.format.BlockOutput;
import io.chagres.shuffle.internal.format.Bytes;
import io.chagres.shuffle.internal.format.Encoding;
import io.chagres.shuffle.internal.format.Payload;
import io.chagres.shuffle.internal.record.RecordInput;
import io.chagres.shuffle.internal.sort.SortedRun;
import java.io.IOException;

/** The records of groups, one at a time. A merge compares the runs themselves, so the key is this object. */
final class GroupRun implements SortedRun, Groups {
    private final RecordInput in;
    private int size;

    GroupRun(Payload records) {
        in = new RecordInput(records);
    }

    @Override
    public boolean advance() throws IOException {
        for (int marked = GroupFormat.MOVED; (marked & GroupFormat.MOVED) != 0; ) {
            in.advance(size);
            size = 0;
            if (!in.hasMore()) {
                return false;
            }
            in.require(Integer.BYTES);
            marked = Bytes.getInt(in.bytes(), in.position());
            int bufferAt = Integer.BYTES + (marked & ~GroupFormat.MOVED);
            in.require(bufferAt + Integer.BYTES);
            size = bufferAt + Integer.BYTES + Bytes.getInt(in.bytes(), in.position() + bufferAt);
            in.require(size);
        }
        return true;
    }

    @Override
    public byte[] bytes() {
        return in.bytes();
    }

    @Override
    public int at() {
        return in.position();
    }

    @Override
    public Object key() {
        return this;
    }

    int compareTo(GroupRun other) {
        return Keys.compare(bytes(), at(), other.bytes(), other.at());
    }

    @Override
    public void copyTo(BlockOutput out) throws IOException {
        out.write(Encoding.DIRECT, in.bytes(), in.position(), size);
    }
}
