package io.chagres.ml.internal.train;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.chagres.memory.BudgetExceededException;
import io.chagres.memory.Scope;
import io.chagres.memory.internal.mapped.Mappings;
import io.chagres.ml.internal.train.RowPacker.Header;
import io.chagres.spark.internal.SparkOptions;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/** The blocks of one rank: in the caller's scope up to a limit, and then in a mapped file. For one thread. */
final class RowStore implements AutoCloseable {
    /** @param rows what follows the header */
    record Block(Header header, MemorySegment rows) {
        static Block onHeap(byte[] block) {
            return new Block(Header.of(block), MemorySegment.ofArray(block).asSlice(Header.BYTES));
        }

        /** The first cell of a row. The start of the row after the last is where that one ends. */
        StoredCell row(long index) {
            return new StoredCell(rows, rows.getAtIndex(ValueLayout.JAVA_INT_UNALIGNED, index));
        }
    }

    private final Arena mapping = Arena.ofConfined();
    private @Nullable FileChannel spill;

    List<Block> load(Iterator<byte[]> input, long limit) throws IOException {
        List<Block> blocks = new ArrayList<>();
        List<Header> spilled = new ArrayList<>();
        List<Integer> lengths = new ArrayList<>();
        long room = limit;
        while (input.hasNext()) {
            byte[] block = input.next();
            int length = block.length - Header.BYTES;
            MemorySegment memory = length <= room ? allocate(length) : null;
            if (memory != null) {
                room -= length;
                blocks.add(new Block(
                        Header.of(block),
                        memory.copyFrom(MemorySegment.ofArray(block).asSlice(Header.BYTES))));
            } else {
                room = 0; // A refusal is slow, so there is no second try.
                write(ByteBuffer.wrap(block, Header.BYTES, length));
                spilled.add(Header.of(block));
                lengths.add(length);
            }
        }
        if (spill != null) {
            MemorySegment file = Mappings.map(spill, mapping);
            long at = 0;
            for (int i = 0; i < spilled.size(); at += lengths.get(i++)) {
                blocks.add(new Block(spilled.get(i), file.asSlice(at, lengths.get(i))));
            }
            TaskContext.get().taskMetrics().incDiskBytesSpilled(at);
        }
        return blocks;
    }

    private static @Nullable MemorySegment allocate(int length) {
        try {
            return Scope.current().allocateUninitialized(length);
        } catch (BudgetExceededException e) {
            return null;
        }
    }

    private void write(ByteBuffer bytes) throws IOException {
        if (spill == null) {
            SparkEnv env = SparkEnv.get();
            if (SparkOptions.flag(env.conf(), "spark.io.encryption.enabled", false)) {
                throw new IllegalArgumentException("a rank's rows do not fit its memory, and would be spilled in plain"
                        + " text although spark.io.encryption.enabled is set. Raise rowMemory, or use more ranks.");
            }
            Path path = env.blockManager()
                    .diskBlockManager()
                    .createTempLocalBlock()
                    ._2()
                    .toPath();
            // The file loses its name at once, so nobody can truncate it under the mapping.
            spill = FileChannel.open(path, CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
        }
        while (bytes.hasRemaining()) {
            spill.write(bytes);
        }
    }

    @Override
    public void close() throws IOException {
        mapping.close();
        if (spill != null) {
            spill.close();
        }
    }
}
