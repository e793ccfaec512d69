package io.chagres.tensor.internal.parallel;

import static io.chagres.tensor.internal.core.TensorInternals.storageOf;

import io.chagres.ffi.blas.ThreadSetting;
import io.chagres.memory.Scope;
import io.chagres.memory.internal.Loan;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Storage;
import io.chagres.tensor.internal.loops.Scratch;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** Gives numbered units of work their memory and scratch space, and threads when the work is large. */
public final class Parallel {
    /**
     * The work of one call. The tasks of everyday operations are classes, since a lambda takes the JVM a millisecond or more to link
     * at its first use.
     */
    public interface Task {
        /** Prepares one thread, given the whole storage of each tensor and scratch space of its own. */
        Share start(MemorySegment[] memory, MemorySegment scratch);
    }

    public interface Share {
        void run(long from, long to);
    }

    private Parallel() {}

    /** The outcome must not depend on which thread does which unit. */
    public static void run(long units, long elements, long scratchBytes, Tensor[] tensors, Task task) {
        run(units, elements, scratchBytes, tensors, false, task);
    }

    /** For native calls. The memory is on loan even to one thread, so that another may close a shared scope meanwhile. */
    public static void runOnLoan(long units, long elements, Tensor[] tensors, Task task) {
        run(units, elements, 0, tensors, true, task);
    }

    private static void run(long units, long elements, long scratchBytes, Tensor[] tensors, boolean onLoan, Task task) {
        MemorySegment[] memory = new MemorySegment[tensors.length];
        for (int i = 0; i < memory.length; i++) {
            memory[i] = storageOf(tensors[i]).bytes();
        }
        int threads = 1;
        if (elements >= Scratch.THREADED_FROM) {

            threads = (int) Math.min(ThreadSetting.forCaller(), Math.min(units, elements / Scratch.BATCH));
        }
        if (threads == 1 && scratchBytes == 0 && !onLoan) {
            task.start(memory, MemorySegment.NULL).run(0, units);
            return;
        }
        try (Scope temporary = Scope.open()) {
            long each = scratchBytes + 63 & -64;
            MemorySegment scratch = Scratch.take(temporary, threads * each);
            if ((threads == 1 && !onLoan)
                    || !runShared(
                            threads,
                            units,
                            Math.ceilDiv(Scratch.BATCH, Math.ceilDiv(elements, units)),
                            tensors,
                            scratch,
                            task)) {
                task.start(memory, scratch).run(0, units);
            }
        }
    }

    /** Returns false, having done nothing, if some memory is foreign and confined to this thread. */
    private static boolean runShared(
            int threads, long units, long batch, Tensor[] tensors, MemorySegment scratch, Task task) {
        List<Loan> loans = new ArrayList<>();
        try {
            MemorySegment[] memory = new MemorySegment[tensors.length];
            for (int i = 0; i < memory.length; i++) {
                Storage storage = storageOf(tensors[i]);
                Loan loan = Loan.tryOf(storage.bytes());
                if (loan != null) {
                    loans.add(loan);
                } else if (storage.isConfined()) {
                    return false;
                }
                memory[i] = loan != null ? loan.segment() : storage.bytes();
            }
            Loan space = Loan.of(scratch);
            loans.add(space);

            Workers.run(threads, units, batch, task, memory, space.segment());
            return true;
        } finally {
            for (Loan loan : loans) {
                loan.close();
            }
        }
    }
}
