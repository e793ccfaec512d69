package io.chagres.verbs;

import io.chagres.verbs.internal.Checks;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A reusable batch of finished requests, which each {@link CompletionQueue#poll} overwrites. The device no
 * longer touches their buffers. For one thread at a time.
 */
public final class Completions {
    private static final int MAX_CAPACITY = 1 << 20;

    private final Entry[] entries;
    private int count;

    /** One completion, overwritten in place. */
    static final class Entry {
        @Nullable
        QueuePair queuePair;

        long id;
        Opcode opcode = Opcode.SEND;
        CompletionStatus status = CompletionStatus.SUCCESS;
        long length;
        int vendorError;
        int sourceNumber;
        int immediate;
        boolean hasImmediate;
        boolean shared;

        @SuppressWarnings("ReferenceEquality") // A store that changes nothing still pays the collector's barrier.
        void set(@Nullable QueuePair pair, long requestId, Opcode kind, CompletionStatus outcome, long bytes) {
            if (queuePair != pair) {
                queuePair = pair;
            }
            if (opcode != kind) {
                opcode = kind;
            }
            if (status != outcome) {
                status = outcome;
            }
            id = requestId;
            length = bytes;
            vendorError = 0;
            sourceNumber = 0;
            hasImmediate = false;
            shared = false;
        }

        void copyFrom(Entry other) {
            set(other.queuePair, other.id, other.opcode, other.status, other.length);
            vendorError = other.vendorError;
            sourceNumber = other.sourceNumber;
            immediate = other.immediate;
            hasImmediate = other.hasImmediate;
            shared = other.shared;
        }
    }

    /** A batch that takes up to {@code capacity} completions from one poll. */
    public Completions(int capacity) {
        Checks.range("Completions", "capacity", capacity, 1, MAX_CAPACITY);
        entries = new Entry[capacity];
        for (int i = 0; i < capacity; i++) {
            entries[i] = new Entry();
        }
    }

    /** What the last poll returned. */
    public int count() {
        return count;
    }

    /** The number that the request was posted with. */
    public long id(int index) {
        return entry(index).id;
    }

    public CompletionStatus status(int index) {
        return entry(index).status;
    }

    /** Known for a failed request too. */
    public Opcode opcode(int index) {
        return entry(index).opcode;
    }

    /** The bytes that were moved: for a receive, the length of the message. It is 0 after a failure. */
    public long length(int index) {
        return entry(index).length;
    }

    /** Whether a receive brought an {@link #immediate}. */
    public boolean hasImmediate(int index) {
        return entry(index).hasImmediate;
    }

    /** The number that the peer gave its SEND or WRITE. */
    public int immediate(int index) {
        Entry entry = entry(index);
        if (!entry.hasImmediate) {
            throw new IllegalStateException("immediate: request " + entry.id + " brought none; see hasImmediate");
        }
        return entry.immediate;
    }

    /** The number of the queue pair that sent a datagram. Undefined for any other completion. */
    public int sourceNumber(int index) {
        return entry(index).sourceNumber;
    }

    public QueuePair queuePair(int index) {
        return Objects.requireNonNull(entry(index).queuePair);
    }

    /** Throws {@link #failure} unless the request succeeded. */
    public void check(int index) {
        if (status(index) != CompletionStatus.SUCCESS) {
            throw failure(index);
        }
    }

    /** The error of a failed request: a {@link PeerException} if the cause lies with the peer or the way to it. */
    public VerbsException failure(int index) {
        Entry entry = entry(index);
        if (entry.status == CompletionStatus.SUCCESS) {
            throw new IllegalStateException("failure: request " + entry.id + " succeeded");
        }
        String message = entry.opcode + " " + entry.id + " on " + entry.queuePair + " failed with IBV_WC_"
                + entry.status
                + (entry.vendorError == 0 ? "" : " (vendor error 0x" + Integer.toHexString(entry.vendorError) + ")")
                + ". " + entry.status.explanation();
        return entry.status.blamesPeer()
                ? new PeerException(entry.status.name(), message)
                : new VerbsException(entry.status.name(), message);
    }

    Entry entry(int index) {
        return entries[Objects.checkIndex(index, count)];
    }

    void clear() {
        count = 0;
    }

    int room() {
        return entries.length - count;
    }

    Entry append() {
        Entry entry = entries[count];
        count++;
        return entry;
    }
}
