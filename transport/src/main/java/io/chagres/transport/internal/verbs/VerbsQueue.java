package io.chagres.transport.internal.verbs;

import io.chagres.transport.internal.link.Wire;
import io.chagres.verbs.CompletionStatus;
import io.chagres.verbs.Completions;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.Opcode;
import io.chagres.verbs.QueuePair;
import io.chagres.verbs.QueuePairOptions;
import io.chagres.verbs.Signal;
import io.chagres.verbs.VerbsException;
import io.chagres.verbs.internal.pinning.QueueBytes;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One connection's two queue pairs for messages. The first carries slots, which hold both lanes' bytes and the
 * signals about long messages. The second carries the chunks of long messages, from and to the callers' own memory.
 * Any thread may call; the methods that say so need the group's lock.
 */
final class VerbsQueue {
    /** A slot starts with its type, the credits that it returns for each lane, and a spare byte. */
    static final int HEADER_BYTES = 4;

    // The types of slot.
    static final int MESSAGE_BYTES = 0;
    static final int CONTROL_BYTES = 1;
    /** Bytes of the message lane, and then the length of a range that follows in chunks. */
    static final int OFFER = 2;
    /** The lengths of the next chunks that the receiver is ready for, perhaps none. */
    private static final int GRANTS = 3;
    /** The count of chunks that have arrived, from a side that is closing. */
    private static final int FAREWELL = 4;

    /** The most chunks that are in flight each way. */
    static final int WINDOW = 4;

    /** With the window, this makes each queue pair fit one page of 4 KiB. */
    private static final int SEND_SLOTS = 8;

    static final int REQUESTS = SEND_SLOTS + 2 * WINDOW;
    static final long PINNED_BYTES = QueueBytes.pair(SEND_SLOTS, 0, 1, 0) + QueueBytes.pair(WINDOW, WINDOW, 1, 0);

    /** The id of a chunk's request. That of any other is its slot. */
    private static final long CHUNK = -1;

    final QueueGroup group;
    final QueuePair slotPair;
    final QueuePair chunkPair;
    final SlotLane messages;
    final SlotLane control;

    private final Queue<Integer> grantsToSend = new ArrayDeque<>();
    private final Queue<Integer> grantsReceived = new ArrayDeque<>();

    /** The lengths of the chunks that have arrived, and that the receiving caller has yet to see. */
    private final Queue<Integer> arrivals = new ArrayDeque<>();

    private int slotsHeld;
    private long chunksArrived;
    private long chunksConfirmed;
    private boolean farewellDue;
    private final AtomicLong chunksSent = new AtomicLong();

    /** The first cause, and whether the queue pairs are being closed for it. */
    private @Nullable IOException cause;

    private boolean stopping;

    /** Set only once everything that the device finished has been handed out. */
    private volatile @Nullable IOException failure;

    VerbsQueue(SharedDomain shared, QueueGroup group, LocalPort port) {
        this.group = group;
        messages = new SlotLane(this, group, MESSAGE_BYTES, 16);
        control = new SlotLane(this, group, CONTROL_BYTES, 4);
        QueuePairOptions options = shared.settings.queuePairs();
        slotPair = shared.domain.createQueuePair(
                port,
                group.completions,
                group.receives,
                options.withSendDepth(SEND_SLOTS).withReceiveDepth(1));
        try {
            chunkPair = shared.domain.createQueuePair(
                    port,
                    group.completions,
                    group.completions,
                    options.withSendDepth(WINDOW).withReceiveDepth(WINDOW));
        } catch (RuntimeException | Error e) {
            slotPair.close();
            throw e;
        }
        group.lock.lock();
        try {
            group.add(slotPair, this);
            group.add(chunkPair, this);
            if (group.isBroken()) {
                fail(new IOException("polling for RDMA completions has failed"));
            }
        } finally {
            group.lock.unlock();
        }
    }

    /** Why the queue pairs have stopped, or null. What arrived before that can still be read. */
    @Nullable
    IOException failure() {
        return failure;
    }

    void checkWorking() throws IOException {
        IOException known = failure;
        if (known != null) {
            throw known;
        }
    }

    // Slots. The caller holds the lock.

    boolean hasSendSlot() {
        return cause == null && (slotsHeld == 0 || (slotsHeld < SEND_SLOTS && group.hasSpareSlot()));
    }

    int takeSendSlot() {
        return group.takeSlot(slotsHeld++ > 0);
    }

    void giveSendSlot(int slot) {
        group.giveSlot(slot, --slotsHeld > 0);
    }

    void send(int slot, int type, int length) {
        group.slots.set(Wire.INT, QueueGroup.offset(slot), type | messages.settle() << 8 | control.settle() << 16);
        try {
            slotPair.send(slot, group.region, QueueGroup.offset(slot), length, Signal.ALWAYS);
        } catch (VerbsException e) {
            giveSendSlot(slot);
            fail(new IOException(e.getMessage(), e));
        }
    }

    /** Sends the grants and credits that are due, if there is a slot. If not, the end of a SEND brings it here again. */
    void signal() {
        if ((!grantsToSend.isEmpty() || messages.owesMuch() || control.owesMuch()) && hasSendSlot()) {
            int slot = takeSendSlot();
            int length = HEADER_BYTES;
            for (; !grantsToSend.isEmpty(); length += Integer.BYTES) {
                group.slots.set(Wire.INT, QueueGroup.offset(slot) + length, grantsToSend.remove());
            }
            send(slot, GRANTS, length);
        }
        if (farewellDue && hasSendSlot()) {
            farewellDue = false;
            int slot = takeSendSlot();
            group.slots.set(Wire.LONG, QueueGroup.offset(slot) + HEADER_BYTES, chunksArrived);
            send(slot, FAREWELL, HEADER_BYTES + Long.BYTES);
        }
    }

    /** Notes one completion. */
    void completed(Completions batch, int index) {
        boolean good = batch.status(index) == CompletionStatus.SUCCESS;
        if (!good && cause == null) {
            VerbsException error = batch.failure(index);
            cause = new IOException(error.getMessage(), error);
        }
        long id = batch.id(index);
        boolean sent = batch.opcode(index) == Opcode.SEND;
        if (sent && id != CHUNK) {
            giveSendSlot((int) id);
            messages.writable.run();
            control.writable.run();
        } else if (good && sent) {
            chunksSent.incrementAndGet();
            messages.writable.run();
        } else if (good && id == CHUNK) {
            chunksArrived++;
            arrivals.add((int) batch.length(index));
            messages.readable.run();
        } else if (good && !(cause instanceof ProtocolException)) {
            try {
                received(QueueGroup.offset((int) id), (int) batch.length(index));
            } catch (ProtocolException e) {
                cause = e;
            }
        }
    }

    private void received(long at, int length) throws ProtocolException {
        if (length < HEADER_BYTES) {
            throw new ProtocolException("it sent a slot of " + length + " bytes");
        }
        int type = group.slots.get(Wire.BYTE, at);
        messages.credit(group.slots.get(Wire.BYTE, at + 1));
        control.credit(group.slots.get(Wire.BYTE, at + 2));
        long body = at + HEADER_BYTES;
        int size = length - HEADER_BYTES;
        if (type == MESSAGE_BYTES || type == CONTROL_BYTES) {
            (type == MESSAGE_BYTES ? messages : control).deliver(body, size, 0);
        } else if (type == OFFER && size >= Long.BYTES) {
            messages.deliver(body, size - Long.BYTES, group.slots.get(Wire.LONG, body + size - Long.BYTES));
        } else if (type == GRANTS && size % Integer.BYTES == 0) {
            for (int i = 0; i < size; i += Integer.BYTES) {
                if (grantsReceived.size() == WINDOW) {
                    throw new ProtocolException("it granted more than " + WINDOW + " chunks");
                }
                grantsReceived.add(group.slots.get(Wire.INT, body + i));
                messages.writable.run();
            }
        } else if (type == FAREWELL && size == Long.BYTES) {
            chunksConfirmed = group.slots.get(Wire.LONG, body);
        } else {
            throw new ProtocolException("it sent a garbled slot");
        }
    }

    /** Acts on the completions of a batch. */
    void afterCompletions() {
        if (cause != null) {
            fail(cause);
        } else {
            signal();
        }
    }

    // Chunks. These take the lock.

    /** How many of the chunks that were posted have reached the peer. */
    long chunksSent() {
        return chunksSent.get();
    }

    /** The length of the next chunk to send, negated if the receiver wants it in slots; null if none is granted. */
    @Nullable
    Integer nextGrant() {
        return take(grantsReceived);
    }

    /** The length of the next chunk that has arrived, if any has. */
    @Nullable
    Integer nextArrival() {
        return take(arrivals);
    }

    private @Nullable Integer take(Queue<Integer> numbers) {
        group.lock.lock();
        try {
            return numbers.poll();
        } finally {
            group.lock.unlock();
        }
    }

    /** Sends a chunk. Without a pin it sends an empty one, which says that the bytes come in slots. */
    void sendChunk(Registrations.@Nullable Pin pin, int length) {
        group.lock.lock();
        try {
            if (cause == null && pin == null) {
                chunkPair.send(CHUNK, group.region, 0, 0, Signal.ALWAYS);
            } else if (cause == null && pin != null) {
                chunkPair.send(CHUNK, pin.region(), pin.offset(), length, Signal.ALWAYS);
            }
        } catch (VerbsException e) {
            fail(new IOException(e.getMessage(), e));
        } finally {
            group.lock.unlock();
        }
    }

    /** Gets ready for a chunk, and grants it with the next {@link #signal}. Without a pin it asks for it in slots. */
    void expectChunk(Registrations.@Nullable Pin pin, int length) {
        group.lock.lock();
        try {
            if (cause == null && pin != null) {
                chunkPair.receive(CHUNK, pin.region(), pin.offset(), length);
            }
            grantsToSend.add(pin == null ? -length : length);
        } catch (VerbsException e) {
            fail(new IOException(e.getMessage(), e));
        } finally {
            group.lock.unlock();
        }
    }

    void sendGrants() {
        group.lock.lock();
        try {
            signal();
        } finally {
            group.lock.unlock();
        }
    }

    // The end.

    /**
     * Tells the peer how many chunks arrived. It may see the connection close before its device has the last
     * acknowledgement, and must not take a message that was received for one that failed.
     */
    void sayFarewell() {
        group.lock.lock();
        try {
            farewellDue = chunksArrived > 0;
            signal();
        } finally {
            group.lock.unlock();
        }
    }

    /** Polls, and returns whether the peer has acknowledged every slot. */
    boolean isQuiet() throws IOException {
        group.lock.lock();
        try {
            group.poll();
            checkWorking();
            return slotsHeld == 0;
        } finally {
            group.lock.unlock();
        }
    }

    /** Stops the queue pairs. Once this returns, the device touches none of the callers' memory. */
    void fail(IOException why) {
        group.lock.lock();
        try {
            if (!stopping) {
                stopping = true;
                cause = cause == null ? why : cause;
                stop(cause);
            }
        } finally {
            group.lock.unlock();
        }
    }

    private void stop(IOException first) {
        for (QueuePair pair : List.of(chunkPair, slotPair)) {
            try {
                pair.drain();
            } catch (VerbsException e) {
                first.addSuppressed(e);
            }
        }
        group.poll();
        group.remove(chunkPair);
        group.remove(slotPair);
        chunksSent.accumulateAndGet(chunksConfirmed, Math::max);
        failure = cause;
        messages.stop();
        control.stop();
    }
}
