package io.chagres.transport;

import io.chagres.memory.internal.Loan;
import io.chagres.transport.internal.link.Staging;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Lets other threads touch a confined scope's segment while its own thread waits in a call. That needs no loan, since only the
 * waiting thread could close the scope. It remembers the last segment, so that a caller who reuses one makes no garbage. Any
 * thread may call.
 */
final class ConfinedView {
    private record Known(MemorySegment segment, MemorySegment view) {}

    private volatile @Nullable Known last;

    /** Null for any other memory. The caller has checked that it may use the segment now. */
    @SuppressWarnings({"MemorySegmentReferenceEquality", "ReferenceEquality"
    }) // Equal segments may differ in size and lifetime.
    @Nullable
    MemorySegment of(MemorySegment segment) {
        Known known = last;
        if (known != null && known.segment == segment) {
            return known.view;
        }
        if (!Staging.isConfined(segment)) {
            return null;
        }
        try (Loan loan = Loan.tryOf(segment)) {
            if (loan == null) {
                return null;
            }
            last = new Known(segment, loan.segment());
            return loan.segment();
        }
    }
}
