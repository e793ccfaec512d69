package io.chagres.memory.internal;

import io.chagres.ffi.NativeMemory;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Freed blocks by size, so that a loop of allocations pays for page faults once. There are sixteen sizes
 * to each doubling. Any thread may call.
 */
public final class Pool {
    private static final long MAX_BYTES = 1L << 30;
    private static final int STEP_BITS = 4;
    private static final int SMALLEST_STEP_BITS = Integer.numberOfTrailingZeros(NativeMemory.ALIGNMENT);

    private static final List<ArrayDeque<Block>> FREE_LISTS = Stream.generate(() -> new ArrayDeque<Block>(0))
            .limit(sizeClass(MAX_BYTES) + 1L)
            .toList();
    private static final AtomicLong BYTES = new AtomicLong();

    private Pool() {}

    /** The size of the block that serves a request. */
    static long blockSize(long bytes) {
        long step = 1L << stepBits(bytes);
        return (Math.max(bytes, 1) + step - 1) & -step;
    }

    private static int stepBits(long bytes) {
        int magnitude = 63 - Long.numberOfLeadingZeros(Math.max(bytes - 1, 1));
        return Math.max(magnitude - STEP_BITS, SMALLEST_STEP_BITS);
    }

    private static int sizeClass(long blockSize) {
        int stepBits = stepBits(blockSize);
        return ((stepBits - SMALLEST_STEP_BITS) << STEP_BITS) + (int) (blockSize >> stepBits);
    }

    static @Nullable Block poll(long blockSize) {
        return blockSize > MAX_BYTES ? null : pollSizeClass(sizeClass(blockSize));
    }

    private static @Nullable Block pollSizeClass(int index) {
        ArrayDeque<Block> free = FREE_LISTS.get(index);
        Block block;
        synchronized (free) {
            block = free.pollLast();
        }
        if (block != null) {
            BYTES.addAndGet(-block.size());
        }
        return block;
    }

    /** Keeps a block if it fits in 1 GiB and in an eighth of the root's limit, evicting others if need be. */
    static boolean offer(Block block, Account root) {
        long room = Math.min(MAX_BYTES, root.limit() / 8) - block.size();
        if (room < 0) {
            return false;
        }
        shrinkTo(room); // Sizes that a program no longer uses must not keep out those it does.
        BYTES.addAndGet(block.size());
        ArrayDeque<Block> free = FREE_LISTS.get(sizeClass(block.size()));
        synchronized (free) {
            free.addLast(block);
        }
        return true;
    }

    /** Frees what is needed for live and pooled bytes together to fit the root's limit. */
    static void fitUnder(Account root) {
        shrinkTo(root.limit() - root.live());
    }

    public static void trim() {
        shrinkTo(0);
    }

    private static void shrinkTo(long bytes) {
        for (int index = FREE_LISTS.size() - 1; index >= 0 && BYTES.get() > bytes; ) {
            Block block = pollSizeClass(index);
            if (block == null) {
                index--;
            } else {
                block.free();
            }
        }
    }

    public static long bytes() {
        return BYTES.get();
    }
}
