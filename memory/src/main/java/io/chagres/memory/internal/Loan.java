package io.chagres.memory.internal;

import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Keeps memory from being freed or reused while a device, a peer or another thread may touch it. Its
 * scope can still close; the bytes are then freed when the last loan ends.
 *
 * <p>Take a loan on a thread that may use the segment. Any thread may close it.
 */
public final class Loan implements AutoCloseable {
    private final @Nullable Block block;
    private final MemorySegment segment;
    private final AtomicBoolean closed = new AtomicBoolean();

    private Loan(@Nullable Block block, MemorySegment segment) {
        this.block = block;
        this.segment = segment;
    }

    /**
     * Borrows a segment that came from a scope, or a slice of one.
     *
     * @throws IllegalArgumentException if it is heap or foreign memory
     * @throws IllegalStateException if its scope is closed
     * @throws WrongThreadException if its scope is confined to another thread
     */
    public static Loan of(MemorySegment segment) {
        Loan loan = tryOf(segment);
        if (loan == null) {
            throw new IllegalArgumentException("cannot lend " + Sizes.format(segment.byteSize()) + " of "
                    + (segment.isNative() ? "foreign" : "heap")
                    + " memory, which could go away while in use. Allocate it from a Scope, or use Scope.adopt.");
        }
        return loan;
    }

    /** Like {@link #of}, but null for heap and foreign memory, which the caller must then copy. */
    public static @Nullable Loan tryOf(MemorySegment segment) {
        if (!segment.isAccessibleBy(Thread.currentThread())) {
            throw new WrongThreadException("thread '" + Thread.currentThread().getName()
                    + "' cannot use memory that is confined to another thread; use Scope.openShared()");
        }
        checkAlive(segment);
        if (segment.byteSize() == 0) {
            return new Loan(null, MemorySegment.NULL);
        }
        Block block = Block.containing(segment);
        if (block == null || !block.retainFor(segment)) {
            checkAlive(segment);
            return null;
        }
        MemorySegment view =
                block.memory().unguarded().asSlice(segment.address() - block.address(), segment.byteSize());
        return new Loan(block, segment.isReadOnly() ? view.asReadOnly() : view);
    }

    /** A loan that keeps nothing, for a caller who sees to the memory's life by other means. */
    public static Loan unheld(MemorySegment segment) {
        return new Loan(null, segment);
    }

    private static void checkAlive(MemorySegment segment) {
        if (!segment.scope().isAlive()) {
            throw new IllegalStateException("cannot use memory whose scope is closed");
        }
    }

    /**
     * The borrowed bytes, for any thread. Nothing guards this view: it must not be used after {@link
     * #close}, and must never reach a user.
     */
    public MemorySegment segment() {
        return segment;
    }

    /** Counts the bytes as pinned for their budget, until the result is run: once, and before the loan ends. */
    public Runnable countPinned() {
        Account account = block == null ? null : block.account();
        if (account == null) {
            return () -> {};
        }
        account.pinned.add(segment.byteSize());
        return () -> account.pinned.add(-segment.byteSize());
    }

    /** Ends the loan. Closing twice does nothing. */
    @Override
    public void close() {
        if (closed.compareAndSet(false, true) && block != null) {
            block.release();
        }
    }
}
