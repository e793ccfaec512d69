package io.chagres.transport.internal.verbs;

import io.chagres.transport.internal.link.Lane;
import java.io.IOException;
import java.lang.foreign.MemorySegment;

/**
 * The message lane of a {@link VerbsLink}. A short range is copied through slots. A long one is offered, and then
 * moves in chunks straight from the sender's memory to the receiver's, so no key to either ever exists.
 */
final class MessageLane implements Lane {
    /** From here up, the round trip of an offer costs less than copying through slots. */
    static final int LONG_FROM = 16 << 10;

    private final SlotLane slots;
    private final ChunkSender sender;
    private final ChunkReceiver receiver;

    /** Takes the longest chunk that both sides can pin. */
    MessageLane(VerbsQueue queue, SharedDomain shared, int chunkBytes) {
        slots = queue.messages;
        sender = new ChunkSender(queue, shared, chunkBytes);
        receiver = new ChunkReceiver(queue, shared, chunkBytes);
    }

    @Override
    public long read(MemorySegment destination, long offset, long length) throws IOException {
        slots.readable.clear();
        if (!receiver.isBusy()) {
            long count = slots.readArrived(destination, offset, length);
            if (count > 0 || !receiver.begin(slots.takeOffer())) {
                return count;
            }
        }
        return receiver.advance(destination, offset, length);
    }

    @Override
    public long write(MemorySegment source, long offset, long length) throws IOException {
        slots.writable.clear();
        if (!sender.isBusy()) {
            if (length < LONG_FROM) {
                return slots.writeSlots(source, offset, length);
            }
            if (!slots.offer(length)) {
                return 0;
            }
            sender.begin(length);
        }
        return sender.advance(source, offset);
    }

    @Override
    public void withdraw() {
        sender.abandon();
    }

    @Override
    public void release() {
        receiver.abandon();
    }

    @Override
    public boolean flush() throws IOException {
        return slots.flush();
    }

    @Override
    public void whenReadable(Runnable action) {
        slots.whenReadable(action);
    }

    @Override
    public void whenWritable(Runnable action) {
        slots.whenWritable(action);
    }
}
