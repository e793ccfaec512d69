package io.chagres.transport.internal.link;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.memory.internal.Loan;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A caller's segment, for the length of one call, in pieces that any thread or device may touch. Our
 * own memory is one piece, on loan. Heap and foreign memory are copied through a buffer from the pool.
 * It is confined to the calling thread.
 */
public final class Staging implements AutoCloseable {
    public static final long COPY_BYTES = 256 << 10;

    private static final Thread NOBODY =
            Thread.ofVirtual().inheritInheritableThreadLocals(false).unstarted(() -> {});

    private final MemorySegment segment;
    private final Loan loan;

    /** Holds the buffer, if there is one. */
    private final @Nullable Scope scope;

    private Staging(MemorySegment segment, Loan loan, @Nullable Scope scope) {
        this.segment = segment;
        this.loan = loan;
        this.scope = scope;
    }

    @SuppressWarnings("MustBeClosedChecker") // close() closes both.
    public static Staging of(MemorySegment segment, Budget budget) {
        Loan loan = segment.byteSize() == 0 ? null : Loan.tryOf(segment);
        if (loan != null) {
            return new Staging(segment, loan, null);
        }
        Scope scope = Scope.open(budget);
        try {
            long size = Math.clamp(segment.byteSize(), 1, COPY_BYTES);
            return new Staging(segment, Loan.of(scope.allocateUninitialized(size)), scope);
        } catch (RuntimeException | Error e) {
            scope.close();
            throw e;
        }
    }

    /** Whether a segment needs no loan during a call by its thread, because no other thread can close its scope. */
    public static boolean isSteady(MemorySegment segment) {
        return segment.isNative() && (isConfined(segment) || segment.scope().equals(MemorySegment.NULL.scope()));
    }

    public static boolean isConfined(MemorySegment segment) {
        return !segment.isAccessibleBy(NOBODY);
    }

    /** The piece that starts at {@code offset}, holding the segment's bytes. */
    public MemorySegment load(long offset) {
        MemorySegment piece = piece(offset);
        if (scope != null) {
            MemorySegment.copy(segment, offset, piece, 0, piece.byteSize());
        }
        return piece;
    }

    /** The piece that starts at {@code offset}, to be filled and then passed to {@link #store}. */
    public MemorySegment piece(long offset) {
        MemorySegment bytes = loan.segment();
        return scope == null
                ? bytes.asSlice(offset)
                : bytes.asSlice(0, Math.min(bytes.byteSize(), segment.byteSize() - offset));
    }

    public void store(long offset, MemorySegment piece) {
        if (scope != null) {
            MemorySegment.copy(piece, 0, segment, offset, piece.byteSize());
        }
    }

    @Override
    public void close() {
        loan.close();
        if (scope != null) {
            scope.close();
        }
    }
}
