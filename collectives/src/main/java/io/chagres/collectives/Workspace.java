package io.chagres.collectives;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.memory.internal.Loan;
import java.lang.foreign.MemorySegment;

/** All the memory that a group's algorithms use, whatever the tensors' sizes. */
final class Workspace implements AutoCloseable {
    /** What is reduced in one step: long enough to hide a message's cost, and short enough to stay in the cache. */
    static final long CHUNK = 256 << 10;

    final MemorySegment incoming;
    final MemorySegment outgoing;
    final Combiner combiner;

    /** Held for good, so that the transport need not take one for each message. */
    private final Loan loan;

    @SuppressWarnings("MustBeClosedChecker") // close() closes the loan.
    Workspace(Budget budget) {
        try (Scope scope = Scope.open(budget)) {
            loan = Loan.of(scope.allocateUninitialized(2 * CHUNK + VectorSum.SCRATCH));
        }
        incoming = loan.segment().asSlice(0, CHUNK);
        outgoing = loan.segment().asSlice(CHUNK, CHUNK);
        combiner = new Combiner(loan.segment().asSlice(2 * CHUNK));
    }

    /** Nothing guards the segments, so no call may be under way or follow. */
    @Override
    public void close() {
        loan.close();
    }
}
