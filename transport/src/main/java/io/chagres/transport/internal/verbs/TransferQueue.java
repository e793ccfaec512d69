package io.chagres.transport.internal.verbs;

import io.chagres.transport.internal.link.Device;
import io.chagres.transport.internal.link.Waiter;
import io.chagres.verbs.CompletionQueue;
import io.chagres.verbs.CompletionStatus;
import io.chagres.verbs.Completions;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.ProtectionDomain;
import io.chagres.verbs.QueuePair;
import io.chagres.verbs.QueuePairOptions;
import io.chagres.verbs.RemoteKey;
import io.chagres.verbs.Signal;
import io.chagres.verbs.VerbsException;
import io.chagres.verbs.internal.pinning.QueueBytes;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The queue pair of one connection's READs and WRITEs, in that peer's own protection domain. Whoever polls, a caller
 * or the event thread, hands each completion to the one who waits for it. Any thread may call.
 */
final class TransferQueue {
    final QueuePair pair;

    private final CompletionQueue completions;
    private final VerbsEvents events;
    private final Completions batch;

    /** In the order of posting, which is the order of completion. */
    private final Queue<Posted> inFlight = new ArrayDeque<>();

    private @Nullable IOException failure;

    TransferQueue(ProtectionDomain domain, LocalPort port, SharedDomain shared, int depth) {
        events = shared.events;
        batch = new Completions(depth);
        completions = shared.device.createCompletionQueue(depth + 1);
        try {
            QueuePairOptions options =
                    shared.settings.queuePairs().withSendDepth(depth).withReceiveDepth(1);
            pair = domain.createQueuePair(port, completions, completions, options);
            events.watch(completions, this::poll);
        } catch (RuntimeException | Error e) {
            completions.close();
            throw e;
        }
    }

    static long pinnedBytes(int depth) {
        return QueueBytes.completions(depth + 1) + QueueBytes.pair(depth, 1, 1, 0);
    }

    private final class Posted implements Device.Transfer {
        private final Registrations.Pin pin;
        private final long length;
        private final Waiter waiter;
        private volatile @Nullable CompletionStatus status;

        Posted(Registrations.Pin pin, long length, Waiter waiter) {
            this.pin = pin;
            this.length = length;
            this.waiter = waiter;
        }

        @Override
        public long length() {
            return length;
        }

        @Override
        public void await() throws IOException, InterruptedException, TimeoutException {
            while (status == null) {
                if (waiter.spin()) {
                    poll();
                } else {
                    waiter.park();
                }
            }
            if (status == CompletionStatus.REM_ACCESS_ERR) {
                throw new Device.Refusal("the region: it has been revoked, or does not allow that");
            }
            if (status != CompletionStatus.SUCCESS) {
                checkWorking();
            }
        }

        void finish(CompletionStatus outcome) {
            status = outcome;
            waiter.run();
        }

        @Override
        public void close() {
            if (status == null) {
                fail(new IOException("a read or write was given up half way"));
            }
            pin.close();
        }
    }

    /** READs into or WRITEs from pinned bytes. It takes over the pin, even if it throws. */
    synchronized Device.Transfer post(boolean read, Registrations.Pin pin, Device.Target target, Waiter waiter)
            throws IOException {
        long length = Math.min(pin.length(), target.length());
        var remote = new io.chagres.verbs.RemoteRegion(target.address(), length, new RemoteKey(target.key()));
        Posted posted = null;
        try {
            checkWorking();
            if (read) {
                pair.read(0, pin.region(), pin.offset(), length, remote, 0, Signal.ALWAYS);
            } else {
                pair.write(0, pin.region(), pin.offset(), length, remote, 0, Signal.ALWAYS);
            }
            posted = new Posted(pin, length, waiter);
            inFlight.add(posted);
            return posted;
        } catch (VerbsException e) {
            IOException cause = new IOException(e.getMessage(), e);
            fail(cause);
            throw cause;
        } finally {
            if (posted == null) {
                pin.close();
            }
        }
    }

    private synchronized void checkWorking() throws IOException {
        if (failure != null) {
            throw failure;
        }
    }

    private synchronized void poll() {
        IOException cause = failure == null ? reap() : null;
        if (cause != null) {
            fail(cause);
        }
    }

    /** Returns the first failure that it finds. */
    private @Nullable IOException reap() {
        IOException first = null;
        try {
            for (int i = 0, count = completions.poll(batch); i < count; i++) {
                if (batch.status(i) != CompletionStatus.SUCCESS && first == null) {
                    VerbsException error = batch.failure(i);
                    first = batch.status(i) == CompletionStatus.REM_ACCESS_ERR
                            ? new Device.Refusal("a region: it has been revoked, or does not allow that")
                            : new IOException(error.getMessage(), error);
                }
                inFlight.remove().finish(batch.status(i));
            }
            return first;
        } catch (RuntimeException | Error e) {
            return new IOException("polling for RDMA completions failed with " + e, e);
        }
    }

    /** Stops the queue pair. Once this returns, the device touches none of the callers' memory. */
    synchronized void fail(IOException cause) {
        if (failure != null) {
            return;
        }
        failure = cause;
        try {
            pair.drain();
            reap(); // One batch holds every request that there can be.
        } catch (VerbsException e) {
            cause.addSuppressed(e);
        } finally {
            while (!inFlight.isEmpty()) {
                inFlight.remove().finish(CompletionStatus.WR_FLUSH_ERR);
            }
        }
    }

    void free() {
        fail(new IOException("the connection was closed"));
        events.forget(completions);
        completions.close();
    }
}
