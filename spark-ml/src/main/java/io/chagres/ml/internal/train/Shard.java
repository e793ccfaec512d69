package io.chagres.ml.internal.train;

import io.chagres.ml.internal.train.RowStore.Block;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.function.ObjLongConsumer;

/**
 * One rank's part of the training rows, or of the validation rows. Rows are numbered through the whole dataset in its
 * own order, so that a batch is the same rows however they were distributed. For one thread.
 */
final class Shard {
    private final List<Block> blocks;
    private final long[] starts;
    private final long total;

    /** Every rank must call it. */
    Shard(List<Block> own, int partitions, ProcessGroup group) throws IOException {
        long[] counts = new long[partitions];
        for (Block block : own) {
            counts[block.header().partition()] += block.header().rows();
        }
        counts = group.sum(Tensor.of(counts)).toLongArray();
        long[] offsets = new long[partitions + 1];
        for (int partition = 0; partition < partitions; partition++) {
            offsets[partition + 1] = offsets[partition] + counts[partition];
        }
        total = offsets[partitions];
        blocks = own.stream()
                .sorted(Comparator.comparingLong(block -> start(block, offsets)))
                .toList();
        starts = blocks.stream().mapToLong(block -> start(block, offsets)).toArray();
    }

    private static long start(Block block, long[] offsets) {
        return offsets[block.header().partition()] + block.header().first();
    }

    /** The rows of all ranks. */
    long total() {
        return total;
    }

    /** Those of the rows at these positions of an order that this rank holds; it may be none. */
    List<StoredCell> find(LongUnaryOperator order, long from, long to) {
        List<StoredCell> rows = new ArrayList<>();
        for (long position = from; position < to; position++) {
            long row = order.applyAsLong(position);
            int found = Arrays.binarySearch(starts, row);
            int index = found >= 0 ? found : -found - 2;
            if (index >= 0 && row - starts[index] < blocks.get(index).header().rows()) {
                rows.add(blocks.get(index).row(row - starts[index]));
            }
        }
        return rows;
    }

    /** Shows the bytes of each of this rank's rows, with its number. */
    void forEachRow(ObjLongConsumer<byte[]> visitor) {
        for (int index = 0; index < blocks.size(); index++) {
            Block block = blocks.get(index);
            for (long row = 0; row < block.header().rows(); row++) {
                long start = block.row(row).at();
                visitor.accept(
                        block.rows()
                                .asSlice(start, block.row(row + 1).at() - start)
                                .toArray(ValueLayout.JAVA_BYTE),
                        starts[index] + row);
            }
        }
    }
}
