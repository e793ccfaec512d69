package io.chagres.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.testing.Lab;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;

/** An open device for each test, and a check afterwards that closing it gave all memory back. */
@Tag(Lab.TAG)
abstract class OnDevice {
    /** Generous, because the host may starve the guest. */
    static final Duration PATIENCE = Duration.ofSeconds(60);

    static final QueuePairOptions SMALL =
            QueuePairOptions.defaults().withSendDepth(8).withReceiveDepth(8).withInlineBytes(64);
    static final LocalPort PORT = PortSelector.any().choose();

    final Budget budget = Budget.root().child("test", 8L << 30);
    final Scope scope = Scope.openDetached("test", budget);
    final Device device = Device.open(PORT.device());

    record Done(long id, Opcode opcode, CompletionStatus status, long length) {
        static Done ok(long id, Opcode opcode, long length) {
            return new Done(id, opcode, CompletionStatus.SUCCESS, length);
        }

        static Done flushed(long id, Opcode opcode) {
            return new Done(id, opcode, CompletionStatus.WR_FLUSH_ERR, 0);
        }
    }

    /** One side of a connection, with a domain and a completion queue of its own. */
    final class End {
        final ProtectionDomain domain = device.createProtectionDomain();
        final CompletionQueue queue;
        final QueuePair pair;

        End(QueuePairOptions options) {
            queue = device.createCompletionQueue(options.sendDepth() + options.receiveDepth());
            pair = domain.createQueuePair(PORT, queue, queue, options);
        }

        End connectedTo(End other) {
            pair.connect(other.pair.address());
            other.pair.connect(pair.address());
            return this;
        }

        MemoryRegion region(long bytes, Access... access) {
            return domain.register(scope.allocate(bytes), access);
        }

        List<Done> take(int count) {
            return OnDevice.take(queue, count);
        }

        /** The error of the next completion. */
        VerbsException failure() {
            return next(queue, new Completions(1)).failure(0);
        }
    }

    @AfterEach
    void nothingIsLeft() {
        device.close();
        scope.close();
        budget.close();
        assertThat(Memlock.pinned()).isZero();
    }

    static Completions next(CompletionQueue queue, Completions batch) {
        assertThat(queue.poll(batch, PATIENCE)).as("completions").isPositive();
        return batch;
    }

    static List<Done> take(CompletionQueue queue, int count) {
        List<Done> all = new ArrayList<>();
        Completions batch = new Completions(1);
        while (all.size() < count) {
            next(queue, batch);
            all.add(new Done(batch.id(0), batch.opcode(0), batch.status(0), batch.length(0)));
        }
        return all;
    }

    static byte[] fill(MemorySegment segment, long seed) {
        byte[] bytes = new byte[(int) segment.byteSize()];
        new Random(seed).nextBytes(bytes);
        segment.copyFrom(MemorySegment.ofArray(bytes));
        return bytes;
    }

    /** Work on another thread. */
    static final class Background<T> {
        final Thread thread;
        private final FutureTask<T> task;

        Background(Callable<T> work) {
            task = new FutureTask<>(work);
            thread = Thread.ofPlatform().daemon().start(task);
        }

        /** Returns once the thread is inside the native wait. */
        Background<T> asleep() {
            while (!List.of(thread.getStackTrace()).toString().contains("EventFd.poll")) {
                assertThat(task.isDone()).as("it returned without sleeping").isFalse();
                LockSupport.parkNanos(1_000_000);
            }
            return this;
        }

        /** Gives up well before {@link #PATIENCE}, so that a wait that merely timed out fails the test. */
        T get() throws Exception {
            return task.get(PATIENCE.toSeconds() / 2, TimeUnit.SECONDS);
        }
    }
}
