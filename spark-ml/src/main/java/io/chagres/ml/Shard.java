package io.chagres.ml;

import io.chagres.ml.RowStore.Block;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongUnaryOperator;

/**
 * One rank's part of the training rows, or of the validation rows. Rows are numbered through the whole dataset in its
 * own order, so that a batch is the same rows however they were dealt. For one thread.
 */
final class Shard {
    private final List<Block> blocks;
    private final long[] starts;
    private final long total;
    private final long digest;
    private final Tensor inputs;
    private final Tensor labels;

    /** Every rank must call it. The buffers of a batch come from the caller's scope. */
    Shard(List<Block> own, RowPacker packer, int partitions, int batchSize, Team team) throws IOException {
        long[] counts = new long[partitions + 1];
        long held = 0;
        for (Block block : own) {
            counts[block.header().partition()] += block.header().rows();
            counts[partitions] += block.header().digest();
            held += block.header().rows();
        }
        counts = team.sum(Tensor.of(counts)).toLongArray();
        long[] offsets = new long[partitions + 1];
        for (int partition = 0; partition < partitions; partition++) {
            offsets[partition + 1] = offsets[partition] + counts[partition];
        }
        total = offsets[partitions];
        digest = counts[partitions];
        blocks = own.stream()
                .sorted(Comparator.comparingLong(block -> start(block, offsets)))
                .toList();
        starts = blocks.stream().mapToLong(block -> start(block, offsets)).toArray();
        inputs = Tensor.zeros(DType.FLOAT32, Math.min(batchSize, held), packer.width());
        labels = Tensor.zeros(DType.FLOAT32, Math.min(batchSize, held), packer.labelWidth());
    }

    private static long start(Block block, long[] offsets) {
        return offsets[block.header().partition()] + block.header().first();
    }

    /** The rows of all ranks. */
    long total() {
        return total;
    }

    /** Of the rows of all ranks, in any order. */
    long digest() {
        return digest;
    }

    /** Valid until the next one is gathered. */
    record Batch(Tensor inputs, Tensor labels) {
        long rows() {
            return inputs.size(0);
        }
    }

    /** Those of the rows at these positions of an order that this rank holds; it may be none. */
    Batch gather(LongUnaryOperator order, long from, long to) {
        MemorySegment inputMemory = inputs.segment();
        MemorySegment labelMemory = labels.segment();
        long inputBytes = inputs.size(1) * Float.BYTES;
        long labelBytes = labels.size(1) * Float.BYTES;
        long count = 0;
        for (long position = from; position < to; position++) {
            long row = order.applyAsLong(position);
            int found = Arrays.binarySearch(starts, row);
            int index = found >= 0 ? found : -found - 2;
            if (index >= 0 && row - starts[index] < blocks.get(index).header().rows()) {
                MemorySegment source = blocks.get(index).rows();
                long at = (row - starts[index]) * (inputBytes + labelBytes);
                MemorySegment.copy(source, at, inputMemory, count * inputBytes, inputBytes);
                MemorySegment.copy(source, at + inputBytes, labelMemory, count * labelBytes, labelBytes);
                count++;
            }
        }
        return new Batch(inputs.narrow(0, 0, count), labels.narrow(0, 0, count));
    }
}
