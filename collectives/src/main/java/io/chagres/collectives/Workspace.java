package io.chagres.collectives;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import java.lang.foreign.MemorySegment;

/** All the memory that a group's algorithms use, whatever the tensors' sizes. */
final class Workspace implements AutoCloseable {
    /** What is reduced in one step: long enough to hide a message's cost, and short enough to stay in the cache. */
    static final long CHUNK = 256 << 10;

    final MemorySegment incoming;
    final MemorySegment outgoing;
    final Combiner combiner = new Combiner();
    private final Scope scope;

    Workspace(Budget budget) {
        scope = Scope.openDetached("group", budget);
        MemorySegment both;
        try {
            both = scope.allocateUninitialized(2 * CHUNK);
        } catch (RuntimeException e) {
            scope.close();
            throw e;
        }
        incoming = both.asSlice(0, CHUNK);
        outgoing = both.asSlice(CHUNK);
    }

    @Override
    public void close() {
        scope.close();
    }
}
