package io.chagres.shuffle.internal.peer;

import io.chagres.memory.Budget;
import io.chagres.memory.BudgetExceededException;
import io.chagres.memory.Scope;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;

/**
 * The buffers through which an executor sends and receives chunks. They are native up to a
 * cap and on the heap beyond it, so a task never waits for one and never fails for want of one. Any
 * thread may call.
 */
public final class Buffers implements AutoCloseable {
    public static final int SIZE = 512 << 10;

    private final Scope scope;
    private final long cap;
    private final ArrayDeque<MemorySegment> idle = new ArrayDeque<>();
    private long allocated;
    private int taken;
    private boolean closed;
    private long nextTry = System.nanoTime();

    public Buffers(Budget budget, long cap) {
        this.scope = Scope.openDetached("shuffle buffers", budget);
        this.cap = cap;
    }

    /** A buffer of {@link #SIZE} bytes with old contents. */
    public synchronized MemorySegment take() {
        MemorySegment buffer = idle.isEmpty() ? allocate() : idle.removeLast();
        taken++;
        return buffer;
    }

    private MemorySegment allocate() {
        if (allocated + SIZE <= cap && System.nanoTime() - nextTry >= 0) {
            try {
                MemorySegment buffer = scope.allocateUninitialized(SIZE);
                allocated += SIZE;
                return buffer;
            } catch (BudgetExceededException e) {
                // Connections or tensors have the rest of the budget; the heap serves meanwhile. A refusal is slow.
                nextTry = System.nanoTime() + TimeUnit.SECONDS.toNanos(1);
            }
        }
        return MemorySegment.ofArray(new byte[SIZE]);
    }

    /** Takes back a buffer that nothing will touch again. */
    public synchronized void give(MemorySegment buffer) {
        taken--;
        if (buffer.isNative()) {
            idle.addLast(buffer);
        }
        freeIfUnused();
    }

    /** How many buffers are out. */
    public synchronized int taken() {
        return taken;
    }

    /** A codec's native code may be reading a buffer that is out, so the memory is freed only when all are back. */
    @Override
    public synchronized void close() {
        closed = true;
        freeIfUnused();
    }

    private void freeIfUnused() {
        if (closed && taken == 0) {
            scope.close();
        }
    }
}
