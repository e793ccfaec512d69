package io.chagres.collectives;

import io.chagres.memory.Budget;
import io.chagres.memory.BudgetExceededException;
import io.chagres.memory.Scope;
import io.chagres.memory.internal.Loan;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** All the memory that a group's algorithms use, whatever the tensors' sizes. */
final class Workspace implements AutoCloseable {
    /** What is reduced in one step: long enough to hide a message's cost, and short enough to stay in the cache. */
    static final long CHUNK = 256 << 10;

    /** Over verbs each message waits for its receiver, and only a long one has several pieces on the wire at once. */
    private static final long STEP_OVER_VERBS = 4 * CHUNK;

    /** The most bytes in one message. All ranks have the same, and no result depends on it. */
    final long step;

    final MemorySegment incoming;
    final MemorySegment outgoing;
    final Combiner combiner;

    /** Held for good, so that the transport need not take one for each message. */
    private final Loan loan;

    @SuppressWarnings("MustBeClosedChecker") // close() closes the loan.
    Workspace(Budget budget, long step) {
        this.step = step;
        try (Scope scope = Scope.open(budget)) {
            loan = Loan.of(scope.allocateUninitialized(2 * step + Combiner.SCRATCH));
        }
        incoming = loan.segment().asSlice(0, step);
        outgoing = loan.segment().asSlice(step, step);
        combiner = new Combiner(loan.segment().asSlice(2 * step));
    }

    /** One with longer steps, or null if the budget has no room for it. */
    static @Nullable Workspace forVerbs(Budget budget) {
        try {
            return new Workspace(budget, STEP_OVER_VERBS);
        } catch (BudgetExceededException e) {
            return null;
        }
    }

    /** Nothing guards the segments, so no call may be under way or follow. */
    @Override
    public void close() {
        loan.close();
    }
}
