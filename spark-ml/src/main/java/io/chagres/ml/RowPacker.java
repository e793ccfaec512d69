package io.chagres.ml;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.zip.CRC32C;
import org.apache.spark.sql.Row;
import scala.Tuple2;

/**
 * Checks rows of features, label and validation flag, and deals them to the ranks in blocks of float32.
 *
 * @param classes the network's outputs for each label
 */
record RowPacker(
        Cells features,
        int width,
        Cells labels,
        int labelWidth,
        Cells flags,
        Objective objective,
        long classes,
        int ranks)
        implements Serializable {
    private static final int MOST_ROWS = 256;
    private static final int MOST_BYTES = 1 << 20;

    /**
     * What starts a block.
     *
     * @param first how many rows of the same kind come before it in its partition
     * @param digest of its rows, in any order
     */
    record Header(int partition, long first, int rows, boolean validation, long digest) {
        static final int BYTES = 32;

        static Header of(byte[] block) {
            ByteBuffer in = ByteBuffer.wrap(block).order(ByteOrder.nativeOrder());
            return new Header(in.getInt(), in.getLong(), in.getInt(), in.get() != 0, in.getLong());
        }

        private void put(ByteBuffer out) {
            out.putInt(partition)
                    .putLong(first)
                    .putInt(rows)
                    .put((byte) (validation ? 1 : 0))
                    .putLong(digest);
        }
    }

    int rowBytes() {
        return Math.multiplyExact(width + labelWidth, Float.BYTES);
    }

    /** Each block with the rank that gets it. */
    Iterator<Tuple2<Integer, byte[]>> pack(int partition, Iterator<Row> rows) {
        long[] packed = new long[2];
        int[] blocks = {partition, partition};
        return Batches.of(rows, Math.clamp(MOST_BYTES / rowBytes(), 1, MOST_ROWS), batch -> {
            List<Tuple2<Integer, byte[]>> dealt = new ArrayList<>();
            for (int kind = 0; kind < 2; kind++) {
                boolean validation = kind == 1;
                List<Row> some = batch.stream()
                        .filter(row -> isValidation(row) == validation)
                        .toList();
                if (!some.isEmpty()) {
                    dealt.add(new Tuple2<>(blocks[kind]++ % ranks, block(partition, packed[kind], validation, some)));
                    packed[kind] += some.size();
                }
            }
            return dealt;
        });
    }

    private boolean isValidation(Row row) {
        if (row.isNullAt(2)) {
            throw flags.wrong("has a null, where true or false must be");
        }
        return row.getBoolean(2);
    }

    private byte[] block(int partition, long first, boolean validation, List<Row> rows) {
        ByteBuffer out =
                ByteBuffer.allocate(Header.BYTES + rows.size() * rowBytes()).order(ByteOrder.nativeOrder());
        out.position(Header.BYTES);
        CRC32C checksum = new CRC32C();
        long digest = 0;
        for (Row row : rows) {
            for (double value : features.requireLength(features.readFinite(row.get(0)), width)) {
                out.putFloat((float) value);
            }
            for (double label : labels.requireLength(labels.readFinite(row.get(1)), labelWidth)) {
                objective.check(label, classes, labels);
                out.putFloat((float) label);
            }
            checksum.reset();
            checksum.update(out.array(), out.position() - rowBytes(), rowBytes());
            digest += checksum.getValue();
        }
        new Header(partition, first, rows.size(), validation, digest).put(out.rewind());
        return out.array();
    }
}
