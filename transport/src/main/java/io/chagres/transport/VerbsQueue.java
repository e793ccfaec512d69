package io.chagres.transport;

import io.chagres.verbs.CompletionQueue;
import io.chagres.verbs.CompletionStatus;
import io.chagres.verbs.Completions;
import io.chagres.verbs.MemoryRegion;
import io.chagres.verbs.QueuePair;
import io.chagres.verbs.RemoteKey;
import io.chagres.verbs.Signal;
import io.chagres.verbs.VerbsException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * One queue pair at work: the slots that both lanes share, and the READs and WRITEs in flight. Whoever
 * polls, a caller or the event thread, hands each completion to the one who waits for it. Any thread
 * may call; what the lanes use needs the lock.
 */
final class VerbsQueue {
    static final int SLOT_BYTES = 1024;

    /** A slot starts with its lane, the credits that it returns for each lane, and a spare byte. */
    static final int HEADER_BYTES = 4;

    private static final int MESSAGE_WINDOW = 16;
    private static final int CONTROL_WINDOW = 4;

    /** A SEND of credits alone returns half a window or more, so at most two for each lane are on their way. */
    private static final int CREDIT_SLOTS = 4;

    private static final int SEND_SLOTS = 8;

    static final int RECEIVE_DEPTH = MESSAGE_WINDOW + CONTROL_WINDOW + CREDIT_SLOTS;
    static final int SEND_DEPTH = SEND_SLOTS + Frame.MAX_REQUESTS;
    static final int RING_BYTES = (RECEIVE_DEPTH + SEND_SLOTS) * SLOT_BYTES;

    /** The send slots follow the receive slots. One bit stands for each. */
    private static final int ALL_SEND_SLOTS = ((1 << SEND_SLOTS) - 1) << RECEIVE_DEPTH;

    private static final class Transfer {
        final Waiter waiter;
        volatile @Nullable CompletionStatus status;

        Transfer(Waiter waiter) {
            this.waiter = waiter;
        }
    }

    final ReentrantLock lock = new ReentrantLock();
    final MemorySegment slots;
    final VerbsLane messages = new VerbsLane(this, 0, MESSAGE_WINDOW);
    final VerbsLane control = new VerbsLane(this, 1, CONTROL_WINDOW);

    private final QueuePair pair;
    private final CompletionQueue completions;
    private final MemoryRegion rings;
    private final Completions batch = new Completions(RECEIVE_DEPTH + SEND_DEPTH);

    /** In the order of posting, which is the order of completion. */
    private final Queue<Transfer> transfers = new ArrayDeque<>();

    private int freeSendSlots = ALL_SEND_SLOTS;
    private @Nullable IOException failure;
    private boolean drained;

    VerbsQueue(QueuePair pair, CompletionQueue completions, MemoryRegion rings) {
        this.pair = pair;
        this.completions = completions;
        this.rings = rings;
        slots = rings.segment();
        for (int slot = 0; slot < RECEIVE_DEPTH; slot++) {
            pair.receive(slot, rings, offset(slot), SLOT_BYTES);
        }
    }

    static long offset(int slot) {
        return (long) slot * SLOT_BYTES;
    }

    boolean hasFailed() {
        return failure != null;
    }

    void checkWorking() throws IOException {
        if (failure != null) {
            throw failure;
        }
    }

    boolean hasSendSlot() {
        return freeSendSlots != 0;
    }

    int takeSendSlot() {
        int slot = Integer.numberOfTrailingZeros(freeSendSlots);
        freeSendSlots &= ~(1 << slot);
        return slot;
    }

    void send(int slot, int lane, int length) {
        if (failure != null) {
            return;
        }
        slots.set(Wire.INT, offset(slot), lane | messages.settle() << 8 | control.settle() << 16);
        try {
            pair.send(slot, rings, offset(slot), length, Signal.ALWAYS);
        } catch (VerbsException e) {
            note(e);
            drainIfFailed();
        }
    }

    void repost(int slot) {
        if (failure != null) {
            return;
        }
        try {
            pair.receive(slot, rings, offset(slot), SLOT_BYTES);
        } catch (VerbsException e) {
            note(e);
        }
    }

    void returnCredits() {
        if (hasSendSlot() && (messages.owesMuch() || control.owesMuch())) {
            send(takeSendSlot(), 0, HEADER_BYTES);
        }
        drainIfFailed();
    }

    /** Takes what the device has finished, and wakes whoever that helps. */
    void poll() {
        lock.lock();
        try {
            if (failure == null && reap() > 0) {
                returnCredits();
                messages.wake();
                control.wake();
            }
            drainIfFailed();
        } finally {
            lock.unlock();
        }
    }

    private int reap() {
        int count;
        try {
            count = completions.poll(batch);
        } catch (VerbsException e) {
            note(e);
            return 0;
        }
        for (int i = 0; i < count; i++) {
            CompletionStatus status = batch.status(i);
            if (status != CompletionStatus.SUCCESS && failure == null) {
                note(batch.failure(i));
            }
            switch (batch.opcode(i)) {
                case RECEIVE -> {
                    if (status == CompletionStatus.SUCCESS) {
                        received((int) batch.id(i), (int) batch.length(i));
                    }
                }
                case SEND -> freeSendSlots |= 1 << batch.id(i);
                case READ, WRITE -> finish(transfers.remove(), status);
                default -> throw new IllegalStateException("a request of a sort that is never posted has completed");
            }
        }
        return count;
    }

    private static void finish(Transfer transfer, CompletionStatus status) {
        transfer.status = status;
        transfer.waiter.run();
    }

    private void received(int slot, int length) {
        try {
            int lane = slots.get(Wire.BYTE, offset(slot));
            if (length < HEADER_BYTES || (lane & ~1) != 0) {
                throw new ProtocolException("it sent a garbled slot");
            }
            messages.credit(slots.get(Wire.BYTE, offset(slot) + 1));
            control.credit(slots.get(Wire.BYTE, offset(slot) + 2));
            if (length == HEADER_BYTES) {
                repost(slot);
            } else {
                (lane == 0 ? messages : control).deliver(slot, length);
            }
        } catch (ProtocolException e) {
            failure = e;
        }
    }

    private void note(VerbsException cause) {
        if (failure == null) {
            failure = new IOException(cause.getMessage(), cause);
        }
    }

    /** Stops the queue pair. What has arrived can still be read; then the lanes throw the first cause. */
    void fail(IOException cause) {
        lock.lock();
        try {
            if (failure == null) {
                failure = cause;
            }
            drainIfFailed();
        } finally {
            lock.unlock();
        }
    }

    private void drainIfFailed() {
        if (failure == null || drained) {
            return;
        }
        drained = true;
        try {
            pair.drain();
            reap(); // One batch holds every request that there can be.
        } catch (VerbsException e) {
            failure.addSuppressed(e); // Closing a transfer's region still keeps the device off its memory.
        } finally {
            while (!transfers.isEmpty()) {
                finish(transfers.remove(), CompletionStatus.WR_FLUSH_ERR);
            }
            messages.wake();
            control.wake();
        }
    }

    /** Polls, and returns whether the peer has acknowledged every SEND. */
    boolean isQuiet() throws IOException {
        lock.lock();
        try {
            poll();
            checkWorking();
            return freeSendSlots == ALL_SEND_SLOTS;
        } finally {
            lock.unlock();
        }
    }

    /** READs into or WRITEs from all of a region. However it ends, the device has let go of the region. */
    void transfer(boolean read, MemoryRegion local, Device.Target target, Waiter waiter)
            throws IOException, InterruptedException, TimeoutException {
        Transfer transfer = post(read, local, target, waiter);
        try {
            while (transfer.status == null) {
                if (waiter.spin()) {
                    poll();
                } else {
                    waiter.park();
                }
            }
        } finally {
            if (transfer.status == null) {
                fail(new IOException("a read or write was given up half way"));
            }
        }
        if (transfer.status == CompletionStatus.REM_ACCESS_ERR) {
            throw new Device.Refusal("the region: it has been revoked, or does not allow that");
        }
        if (transfer.status != CompletionStatus.SUCCESS) {
            isQuiet(); // Throws the first cause.
        }
    }

    private Transfer post(boolean read, MemoryRegion local, Device.Target target, Waiter waiter) throws IOException {
        var remote = new io.chagres.verbs.RemoteRegion(target.address(), local.byteSize(), new RemoteKey(target.key()));
        Transfer transfer = new Transfer(waiter);
        lock.lock();
        try {
            checkWorking();
            if (read) {
                pair.read(0, local, 0, local.byteSize(), remote, 0, Signal.ALWAYS);
            } else {
                pair.write(0, local, 0, local.byteSize(), remote, 0, Signal.ALWAYS);
            }
            transfers.add(transfer);
            return transfer;
        } catch (VerbsException e) {
            IOException cause = new IOException(e.getMessage(), e);
            fail(cause);
            throw cause;
        } finally {
            lock.unlock();
        }
    }
}
