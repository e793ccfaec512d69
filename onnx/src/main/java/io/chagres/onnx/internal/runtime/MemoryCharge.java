package io.chagres.onnx.internal.runtime;

import io.chagres.ffi.NativeMemory;
import io.chagres.ffi.onnx.OrtArena;
import io.chagres.ffi.onnx.OrtSession;
import io.chagres.memory.Budget;
import io.chagres.memory.BudgetExceededException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Keeps a model's budget in step with what ONNX Runtime holds for it. It ends when the session and all outputs have let go,
 * since an output keeps the arena. Any thread may call.
 */
final class MemoryCharge {
    private final Budget budget;
    private final OrtSession session;
    private final OrtArena arena;
    private final AtomicInteger holds = new AtomicInteger(1);
    private final Budget.Reservation weights;
    private final List<Budget.Reservation> working = new ArrayList<>();
    private long workingBytes;

    /** The part of the arena that the reservation for the weights stands for. */
    private long weightsInArena;

    /** Takes over the budget, the reservation and the session. */
    MemoryCharge(Budget budget, Budget.Reservation weights, long weightBytes, OrtSession session) {
        this.budget = budget;
        this.weights = weights;
        this.session = session;
        arena = session.arena();
        weightsInArena = Math.min(weightBytes, arena.bytes());
    }

    /**
     * Charges what the arena has grown by. If that does not fit, what is unused is given back.
     *
     * @throws BudgetExceededException if the rest does not fit either
     */
    synchronized void update() {
        try {
            grow();
        } catch (BudgetExceededException e) {
            trim();
            grow();
        }
    }

    private void grow() {
        long more = arena.bytes() - weightsInArena - workingBytes;
        if (more > 0) {
            working.add(budget.reserve(more));
            workingBytes += more;
        }
    }

    /** Gives back what is unused, as after a run that failed. */
    synchronized void trim() {
        session.shrinkArena();
        recount();
    }

    private void recount() {
        if (arena.bytes() - weightsInArena < workingBytes) {
            uncharge();
        }
        try {
            grow();
        } catch (BudgetExceededException _) {
            // Other runs or outputs hold it. The next update refuses its run, or charges this.
        }
    }

    private void uncharge() {
        working.forEach(Budget.Reservation::close);
        working.clear();
        workingBytes = 0;
    }

    /** Only while the session has not let go. */
    void hold() {
        holds.incrementAndGet();
    }

    /** Frees the session, which no run may be using, and its weights with it. */
    void closeSession() {
        synchronized (this) {
            if (holds.get() > 1) {
                session.shrinkArena(); // Only a session can shrink the arena, and the outputs may keep it for a long
                // time.
            }
            session.close();
            weights.close();
            weightsInArena = 0;
            recount();
        }
        release();
        NativeMemory.releaseFreePages();
    }

    void release() {
        if (holds.decrementAndGet() == 0) {
            synchronized (this) {
                arena.close();
                uncharge();
                budget.close();
            }
        }
    }

    @Override
    public String toString() {
        return budget.toString();
    }
}
