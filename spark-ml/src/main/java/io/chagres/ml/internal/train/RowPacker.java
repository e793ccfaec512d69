package io.chagres.ml.internal.train;

import io.chagres.ml.internal.data.Batches;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.nn.Batch;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.LongStream;
import scala.Tuple2;

/**
 * Checks rows, distributes them to the ranks in blocks, and makes batches of them again. After its header, a block has the
 * offset of each row and of the end, and then the rows as {@link StoredCell}s.
 *
 * @param widths the length of each cell
 * @param labelShape that of one row's labels for the loss
 * @param classes the network's outputs for each label
 */
@SuppressWarnings("serial") // An immutable list is serializable.
record RowPacker(
        Example.Reader reader,
        List<Integer> widths,
        List<Long> labelShape,
        Objective objective,
        long classes,
        int ranks)
        implements Serializable {
    private static final int MAX_ROWS = 256;
    private static final int MAX_BYTES = 2 << 20;

    /**
     * What starts a block.
     *
     * @param first how many rows of the same kind come before it in its partition
     */
    record Header(int partition, long first, int rows, boolean validation) {
        static final int BYTES = 24;

        static Header of(byte[] block) {
            ByteBuffer in = ByteBuffer.wrap(block).order(ByteOrder.nativeOrder());
            return new Header(in.getInt(), in.getLong(), in.getInt(), in.get() != 0);
        }

        private void put(ByteBuffer out) {
            out.putInt(partition)
                    .putLong(first)
                    .putInt(rows)
                    .put((byte) (validation ? 1 : 0))
                    .position(BYTES);
        }
    }

    RowPacker withRanks(int count) {
        return new RowPacker(reader, widths, labelShape, objective, classes, count);
    }

    /** Refuses a row that does not fit the first one, or the loss. */
    private void check(Example row) {
        for (int i = 0; i < widths.size(); i++) {
            reader.columns().get(i).requireLength(row.cells().get(i), widths.get(i));
        }
        for (double label : row.cells().get(reader.features()).values) {
            objective.check(label, classes, reader.labels());
        }
        if (reader.isWeighted() && row.cells().getLast().values[0] < 0) {
            throw reader.columns()
                    .getLast()
                    .wrong("has " + row.cells().getLast().values[0] + ", but a weight must be 0 or more");
        }
    }

    private static long maxBytes(Example row) {
        return Integer.BYTES
                + row.cells().stream().mapToLong(StoredCell::maxBytes).sum();
    }

    /** Each block with the rank that gets it. */
    Iterator<Tuple2<Integer, byte[]>> pack(int partition, Iterator<Example> rows) {
        long[] packed = new long[2];
        int[] blocks = {partition, partition};
        return Batches.of(rows, MAX_ROWS, RowPacker::maxBytes, MAX_BYTES, batch -> {
            List<Tuple2<Integer, byte[]>> distributed = new ArrayList<>();
            for (int kind = 0; kind < 2; kind++) {
                boolean validation = kind == 1;
                List<Example> some = batch.stream()
                        .filter(row -> row.validation() == validation)
                        .toList();
                if (!some.isEmpty()) {
                    distributed.add(
                            new Tuple2<>(blocks[kind]++ % ranks, block(partition, packed[kind], validation, some)));
                    packed[kind] += some.size();
                }
            }
            return distributed;
        });
    }

    byte[] block(int partition, long first, boolean validation, List<Example> rows) {
        long most = Header.BYTES
                + Integer.BYTES
                + rows.stream().mapToLong(RowPacker::maxBytes).sum();
        ByteBuffer out = ByteBuffer.allocate(Math.toIntExact(most)).order(ByteOrder.nativeOrder());
        new Header(partition, first, rows.size(), validation).put(out);
        out.position(Header.BYTES + (rows.size() + 1) * Integer.BYTES);
        out.putInt(Header.BYTES, out.position() - Header.BYTES);
        for (int i = 0; i < rows.size(); i++) {
            check(rows.get(i));
            rows.get(i).cells().forEach(cell -> StoredCell.put(out, cell));
            out.putInt(Header.BYTES + (i + 1) * Integer.BYTES, out.position() - Header.BYTES);
        }
        return Arrays.copyOf(out.array(), out.position());
    }

    /** @param batch has the labels as its target */
    record Unpacked(Batch batch, Tensor labels) {}

    /** The rows that start with these cells, in the caller's scope. */
    Unpacked unpack(List<StoredCell> rows, ColumnFormats formats) {
        List<DType> types = formats.types();
        Batch batch = Batch.of();
        List<StoredCell> cells = rows;
        int label = reader.features();
        for (int i = 0; i < label; i++) {
            batch = formats.sparse().get(i)
                    ? batch.and(StoredCell.sparseRows(cells, widths.get(i), types.get(i)))
                    : batch.and(StoredCell.matrix(cells, widths.get(i), types.get(i)));
            cells = cells.stream().map(StoredCell::next).toList();
        }
        long[] shape = LongStream.concat(
                        LongStream.of(rows.size()), labelShape.stream().mapToLong(size -> size))
                .toArray();
        Tensor labels =
                StoredCell.matrix(cells, widths.get(label), types.get(label)).reshape(shape);
        if (reader.isWeighted()) {
            batch = batch.withWeights(
                    StoredCell.matrix(cells.stream().map(StoredCell::next).toList(), 1, types.getLast()));
        }
        return new Unpacked(batch.withTargets(labels), labels);
    }
}
