package io.chagres.memory.internal;

import io.chagres.ffi.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Charges an account, then finds the memory: in the pool, else from the system. Any thread may call. */
public final class Allocator {
    private static final long LARGEST = 1L << 60;

    private Allocator() {}

    /** A block with one hold, and room for {@code size} bytes from its first aligned address. */
    public static Block allocate(Account account, long size, long alignment, boolean zeroed)
            throws AllocationRefusedException {
        if (size < 0) {
            throw new IllegalArgumentException("allocate: the size " + size + " is negative");
        }
        if (alignment <= 0 || Long.bitCount(alignment) != 1) {
            throw new IllegalArgumentException("allocate: the alignment " + alignment + " is not a power of two");
        }
        if (size > LARGEST || alignment > LARGEST) {
            throw new AllocationRefusedException(account.refusal(Math.max(size, alignment)));
        }
        long needed = size + Math.max(alignment - NativeMemory.ALIGNMENT, 0);
        long blockSize = Pool.blockSize(needed);
        charge(account, blockSize);
        Block block = Pool.poll(blockSize);
        if (block == null) {
            block = fromSystem(account, blockSize);
        }
        if (zeroed) {
            block.memory().unguarded().asSlice(0, needed).fill((byte) 0);
        }
        return block.startUse(account);
    }

    /** Charges until {@link #unreserve}. Only budgets can refuse: the process's limits may count these bytes already. */
    public static void reserve(Account account, long bytes) throws AllocationRefusedException {
        charge(account, bytes);
        Pool.fitUnder(account.top());
        account.notePeak();
        account.reserved.add(bytes);
    }

    public static void unreserve(Account account, long bytes) {
        account.reserved.add(-bytes);
        account.release(bytes);
    }

    private static Block fromSystem(Account account, long blockSize) throws AllocationRefusedException {
        Account root = account.top();
        NativeMemory memory = null;
        try {
            Pool.fitUnder(root);
            memory = root.system.allocate(root, blockSize);
        } finally {
            if (memory == null) {
                account.release(blockSize);
            }
        }
        if (memory == null) {
            throw new AllocationRefusedException(
                    "allocate: the operating system refused " + Sizes.format(blockSize) + " for " + root
                            + root.largestOwners() + ". Close scopes sooner, or give the process more memory.");
        }
        return new Block(memory, null, true);
    }

    /** A block with one hold, which closes {@code arena} when it is freed. */
    public static Block adopt(Account account, Arena arena, MemorySegment segment) throws AllocationRefusedException {
        if (!segment.isNative() || segment.byteSize() == 0 || !segment.scope().equals(arena.scope())) {
            throw new IllegalArgumentException("adopt: the segment must come from that arena and not be empty");
        }
        if (!segment.scope().isAlive()) {
            throw new IllegalStateException("adopt: the arena is closed");
        }
        if (!segment.isAccessibleBy(Thread.ofVirtual().unstarted(() -> {}))) {
            throw new IllegalArgumentException(
                    "adopt: the arena is confined, but a loan may end on any thread; use Arena.ofShared()");
        }
        return takeOver(account, segment, () -> close(arena), segment);
    }

    /** A block with one hold, which runs {@code release} when it is freed. */
    public static Block adopt(Account account, MemorySegment segment, Runnable release)
            throws AllocationRefusedException {
        if (!segment.isNative()
                || segment.byteSize() == 0
                || segment.isReadOnly()
                || !segment.scope().isAlive()) {
            throw new IllegalArgumentException("adopt: the segment must be native, alive, writable and not empty");
        }
        return takeOver(account, segment, release, null);
    }

    private static Block takeOver(
            Account account, MemorySegment segment, Runnable release, @Nullable MemorySegment usersView)
            throws AllocationRefusedException {
        if (Block.overlaps(segment)) {
            throw new IllegalArgumentException("adopt: that memory already has an owner");
        }
        charge(account, segment.byteSize());
        return new Block(NativeMemory.adopt(segment, release), usersView, false).startUse(account);
    }

    private static void close(Arena arena) {
        try {
            if (arena.scope().isAlive()) {
                arena.close();
            }
        } catch (UnsupportedOperationException e) {
            // An automatic or global arena: our reference was all that kept it alive.
        } catch (IllegalStateException e) {
            Log.MEMORY.log(System.Logger.Level.WARNING, "an adopted arena is in use elsewhere and stays open", e);
        }
    }

    /** Charges an account. If it is full, garbage that holds memory is collected before giving up. */
    private static void charge(Account account, long bytes) throws AllocationRefusedException {
        if (Faults.refuses()) {
            throw new AllocationRefusedException(account.refusal(bytes));
        }
        Account full = account.tryCharge(bytes);
        while (full != null) {
            boolean freed = bytes <= full.limit() && CollectedMemory.collect();
            full = account.tryCharge(bytes);
            if (full != null && !freed) {
                Pool.trim(); // Whoever catches this may be short of memory of any kind.
                throw new AllocationRefusedException(full.refusal(bytes));
            }
        }
    }
}
