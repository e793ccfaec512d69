package io.chagres.transport;

import io.chagres.memory.internal.Loan;
import io.chagres.memory.internal.Log;
import io.chagres.transport.internal.link.Staging;
import io.chagres.transport.internal.link.Timeouts;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.SequencedSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The asynchronous calls of one sort on a connection. Each is a blocking call on a virtual thread. Any thread may call. */
final class Calls {
    static final int MOST = 1024;

    private static final ThreadFactory THREADS = Thread.ofVirtual()
            .name("chagres-call")
            .inheritInheritableThreadLocals(false)
            .factory();

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition left = lock.newCondition();
    private final SequencedSet<Call<?>> pending = new LinkedHashSet<>();
    private final boolean ordered;
    private volatile boolean busy;

    interface Body<T extends @Nullable Object> {
        T run(MemorySegment buffer) throws IOException;
    }

    /** Ordered calls run one at a time, in the order in which they were made. */
    Calls(boolean ordered) {
        this.ordered = ordered;
    }

    @SuppressWarnings("MustBeClosedChecker") // The call closes the loan when it leaves.
    <T extends @Nullable Object> CompletableFuture<T> start(String operation, MemorySegment buffer, Body<T> body) {
        lock.lock();
        try {
            if (pending.size() == MOST) {
                throw new IllegalStateException(
                        operation + ": " + MOST + " such calls are unfinished. Wait for one before making another.");
            }
            Loan loan = Loan.tryOf(buffer);
            if (loan == null && Staging.isConfined(buffer)) {
                throw new IllegalArgumentException(operation
                        + ": no other thread can use this foreign, confined segment. Allocate it from a Scope.");
            }
            Call<T> call = new Call<>(loan == null ? buffer : loan.segment(), loan, body);
            pending.add(call);
            busy = true;
            if (!ordered || pending.size() == 1) {
                call.launch();
            }
            return call;
        } finally {
            lock.unlock();
        }
    }

    /** Keeps a blocking call behind those that were started before it, and returns the patience that is left. */
    long awaitEarlier(long patience) throws InterruptedException, TimeoutException {
        if (!busy) {
            return patience;
        }
        lock.lock();
        try {
            long remaining = patience;
            for (Call<?> earlier : pending.toArray(new Call<?>[0])) {
                while (pending.contains(earlier)) {
                    if (remaining <= 0) {
                        throw new TimeoutException(Timeouts.describe(patience));
                    }
                    remaining = left.awaitNanos(remaining);
                }
            }
            return Math.max(0, remaining);
        } finally {
            lock.unlock();
        }
    }

    /** A future that cannot be completed, by anybody, while its buffer is in use. */
    private final class Call<T extends @Nullable Object> extends CompletableFuture<T> {
        private final @Nullable Loan loan;
        private final Body<T> body;
        private MemorySegment buffer;
        private @Nullable Thread thread;
        private boolean stopped;
        private boolean succeeded;

        Call(MemorySegment buffer, @Nullable Loan loan, Body<T> body) {
            this.buffer = buffer;
            this.loan = loan;
            this.body = body;
        }

        void launch() {
            if (thread == null) {
                MemorySegment bytes = buffer;
                try {
                    thread = THREADS.newThread(() -> run(bytes));
                    thread.start();
                } catch (RuntimeException | Error e) {
                    fail(e);
                }
            }
        }

        private void fail(Throwable failure) {
            if (!leave(false)) {
                super.completeExceptionally(failure);
            }
        }

        private void run(MemorySegment bytes) {
            T result;
            try {
                result = body.run(bytes);
            } catch (IOException | RuntimeException | Error e) {
                fail(e);
                return;
            }
            leave(true);
            super.complete(result);
        }

        /** Gives the buffer back and lets the next call go. Returns whether somebody asked this one to stop. */
        private boolean leave(boolean success) {
            lock.lock();
            try {
                succeeded = success;
                buffer = MemorySegment.NULL;
                endLoan();
                pending.remove(this);
                busy = !pending.isEmpty();
                if (ordered && busy) {
                    pending.getFirst().launch();
                }
                left.signalAll();
                Thread.interrupted(); // A late request to stop must not reach the future's callbacks.
                return stopped;
            } finally {
                lock.unlock();
            }
        }

        /** The call's outcome stands whatever becomes of its memory, and the calls behind it must go on. */
        private void endLoan() {
            try {
                if (loan != null) {
                    loan.close();
                }
            } catch (RuntimeException | Error e) {
                Log.TRANSPORT.log(System.Logger.Level.ERROR, "could not free the buffer of an asynchronous call", e);
            }
        }

        /** Returns once the buffer is free: true, unless the call succeeded first. Its result must not be lost. */
        private boolean stop() {
            boolean interrupted = Thread.interrupted();
            lock.lock();
            try {
                if (pending.contains(this)) {
                    stopped = true;
                    if (thread == null) {
                        leave(false);
                    } else {
                        thread.interrupt();
                    }
                }
                while (pending.contains(this)) {
                    left.awaitUninterruptibly();
                }
                return !succeeded;
            } finally {
                lock.unlock();
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        }

        @Override
        public boolean cancel(boolean mayInterruptIfRunning) {
            return stop() && super.cancel(mayInterruptIfRunning);
        }

        @Override
        public boolean complete(T value) {
            return stop() && super.complete(value);
        }

        @Override
        public boolean completeExceptionally(Throwable failure) {
            Objects.requireNonNull(failure, "failure");
            return stop() && super.completeExceptionally(failure);
        }

        @Override
        public void obtrudeValue(T value) {
            stop();
            super.obtrudeValue(value);
        }

        @Override
        public void obtrudeException(Throwable failure) {
            Objects.requireNonNull(failure, "failure");
            stop();
            super.obtrudeException(failure);
        }

        @Override
        public CompletableFuture<T> completeAsync(Supplier<? extends T> supplier, Executor executor) {
            throw new UnsupportedOperationException("completeAsync: use complete, which first stops the call");
        }
    }
}
