package io.chagres.shuffle.internal.write;

import io.chagres.shuffle.internal.format.BlockInput;
import io.chagres.shuffle.internal.format.BlockOutput;
import io.chagres.shuffle.internal.format.Encoding;
import io.chagres.shuffle.internal.resource.SpillFile;
import io.chagres.shuffle.internal.resource.Spiller;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * What a writer has spilled. Each range of partitions has its own file, which is closed as soon as the map's output has
 * those partitions. So the spills shrink as the output grows, and a map needs hardly more disk than its output. For one
 * thread at a time.
 */
final class PartitionSpills implements Closeable {
    private static final int MAX_FILES = 32;

    /** A shorter block is unpacked and joined with its neighbours, because it would compress worse on its own. */
    private static final int COPY_FROM = 16 << 10;

    private final Spiller spiller;
    private final int partitions;
    private final SpillFile[] files;
    private final BlockInput in;

    /** For each spill, the offsets between its blocks. A file's first block has a start of its own. */
    private final List<long[]> spills = new ArrayList<>();

    private byte[] piece = new byte[0];
    private int firstUnwritten;

    PartitionSpills(Spiller spiller, int partitions) {
        this.spiller = spiller;
        this.partitions = partitions;
        this.in = spiller.newInput();
        files = new SpillFile[Math.min(partitions, MAX_FILES)];
        Arrays.setAll(files, number -> spiller.newFile());
    }

    private int fileOf(int partition) {
        return (int) ((long) partition * files.length / partitions);
    }

    void add(long memoryBytes, MapOutput.Blocks blocks) throws IOException {
        long[] offsets = new long[partitions + files.length];
        spiller.spill(memoryBytes, out -> {
            for (int next = firstUnwritten; next < partitions; next++) {
                int partition = next;
                int number = fileOf(partition);
                offsets[partition + number] = files[number].length();
                files[number].append(out, partition, block -> blocks.write(partition, block));
                offsets[partition + number + 1] = files[number].length();
            }
        });
        spills.add(offsets);
    }

    /** Adds a partition's spilled bytes to the current block. Partitions come in order. */
    void moveTo(int partition, BlockOutput out) throws IOException {
        int number = fileOf(partition);
        for (long[] offsets : spills) {
            long start = offsets[partition + number];
            long end = offsets[partition + number + 1];
            if (end - start >= COPY_FROM) {
                out.copyFrames(in.open(files[number].block(partition, start, end)));
            } else if (end > start) {
                in.open(files[number].block(partition, start, end));
                unpack(out);
            }
        }
        firstUnwritten = partition + 1;
        if (fileOf(firstUnwritten) != number) {
            files[number].close();
        }
    }

    private void unpack(BlockOutput out) throws IOException {
        for (Encoding section; (section = in.nextSection()) != null; ) {
            for (int most; (most = in.nextLength()) >= 0; ) {
                piece = most <= piece.length ? piece : new byte[most];
                out.write(section, piece, 0, in.read(piece, 0));
            }
        }
    }

    @Override
    public void close() throws IOException {
        try (in) {
            for (SpillFile file : files) {
                file.close();
            }
        }
    }
}
