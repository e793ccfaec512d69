package io.chagres.verbs;

import io.chagres.ffi.verbs.IbvRequests;
import io.chagres.verbs.internal.Checks;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Requests that are posted in one call, each over any number of buffers. Start a request, add its buffers
 * and extras, and go on to the next. A chain holds receives only, or none.
 *
 * {@snippet :
 * pair.post(chain.clear()
 *         .write(1, theirs, 0, Signal.ON_ERROR).buffer(header, 0, 64).buffer(body, 0, size)
 *         .send(2, Signal.ALWAYS).immediate(size));
 * }
 *
 * <p>Building and posting allocate nothing. A post copies the requests, so the chain can be posted again or
 * changed at once. For one thread at a time.
 */
public final class RequestChain {
    private static final int MAX_CAPACITY = 1 << 16;

    /** One request, overwritten in place. */
    static final class Request {
        Opcode opcode = Opcode.SEND;
        long id;
        boolean report;
        int flags;
        int firstBuffer;
        int bufferCount;
        boolean hasImmediate;
        int immediate;
        long remoteOffset;
        long operand;
        long replacement;

        @Nullable
        RemoteRegion remote;

        @Nullable
        AddressHandle destination;
    }

    private final Request[] requests;
    private final @Nullable MemoryRegion[] regions;
    private final long[] offsets;
    private final long[] lengths;
    private int size;
    private int buffersUsed;

    /** Written only during a post, under this object's monitor. */
    private final IbvRequests structs;

    private int structBuffers;

    /** An empty chain with room for this many requests, and this many buffers among them all. */
    public RequestChain(int requestCapacity, int bufferCapacity) {
        Checks.range("RequestChain", "requestCapacity", requestCapacity, 1, MAX_CAPACITY);
        Checks.range("RequestChain", "bufferCapacity", bufferCapacity, 0, MAX_CAPACITY);
        Verbs.requireLibrary();
        requests = new Request[requestCapacity];
        for (int i = 0; i < requestCapacity; i++) {
            requests[i] = new Request();
        }
        regions = new MemoryRegion[bufferCapacity];
        offsets = new long[bufferCapacity];
        lengths = new long[bufferCapacity];
        structs = new IbvRequests(requestCapacity, bufferCapacity, 0);
    }

    /** The number of requests. */
    public int size() {
        return size;
    }

    public RequestChain clear() {
        size = 0;
        buffersUsed = 0;
        return this;
    }

    /** Starts a receive, which scatters a message over its buffers in order. */
    public RequestChain receive(long id) {
        start(Opcode.RECEIVE, id, Signal.ALWAYS, null, 0);
        return this;
    }

    /** Starts a SEND of its buffers, gathered in order. */
    public RequestChain send(long id, Signal signal) {
        start(Opcode.SEND, id, signal, null, 0);
        return this;
    }

    /** Starts a datagram. */
    public RequestChain sendTo(long id, AddressHandle destination, Signal signal) {
        Objects.requireNonNull(destination, "the address handle is null");
        start(Opcode.SEND, id, signal, null, 0).destination = destination;
        return this;
    }

    public RequestChain write(long id, RemoteRegion target, long targetOffset, Signal signal) {
        start(Opcode.WRITE, id, signal, RemoteRegion.required(target), targetOffset);
        return this;
    }

    public RequestChain read(long id, RemoteRegion source, long sourceOffset, Signal signal) {
        start(Opcode.READ, id, signal, RemoteRegion.required(source), sourceOffset);
        return this;
    }

    /** Starts a {@link QueuePair#compareAndSwap}, which needs one buffer of 8 bytes for the old value. */
    public RequestChain compareAndSwap(
            long id, RemoteRegion target, long targetOffset, long expected, long replacement, Signal signal) {
        Request request = start(Opcode.COMPARE_AND_SWAP, id, signal, RemoteRegion.required(target), targetOffset);
        request.operand = expected;
        request.replacement = replacement;
        return this;
    }

    /** Starts a {@link QueuePair#fetchAndAdd}, which needs one buffer of 8 bytes for the old value. */
    public RequestChain fetchAndAdd(long id, RemoteRegion target, long targetOffset, long addend, Signal signal) {
        start(Opcode.FETCH_AND_ADD, id, signal, RemoteRegion.required(target), targetOffset).operand = addend;
        return this;
    }

    /** Adds a range to the last request. It is checked when the chain is posted. */
    public RequestChain buffer(MemoryRegion region, long offset, long length) {
        Request request = last("buffer");
        if (buffersUsed == regions.length) {
            throw new IllegalStateException("buffer: the chain has room for " + regions.length + " buffers only");
        }
        regions[buffersUsed] = Objects.requireNonNull(region, "the region is null");
        offsets[buffersUsed] = offset;
        lengths[buffersUsed] = length;
        buffersUsed++;
        request.bufferCount++;
        return this;
    }

    /** Gives the last SEND or WRITE a number for the peer's completion. A WRITE then uses up a receive. */
    public RequestChain immediate(int value) {
        Request request = lastSendOrWrite("immediate");
        request.hasImmediate = true;
        request.immediate = value;
        return this;
    }

    /** Copies the bytes of the last SEND or WRITE during the post, up to the options' inline bytes. */
    public RequestChain inline() {
        lastSendOrWrite("inline").flags |= IbvRequests.INLINE;
        return this;
    }

    /** Makes the last request wait for the READs and atomics before it. */
    public RequestChain fenced() {
        last("fenced").flags |= IbvRequests.FENCE;
        return this;
    }

    private Request start(Opcode opcode, long id, Signal signal, @Nullable RemoteRegion remote, long remoteOffset) {
        if (size == requests.length) {
            throw new IllegalStateException(opcode + ": the chain has room for " + requests.length + " requests only");
        }
        Request request = requests[size];
        size++;
        request.opcode = opcode;
        request.id = id;
        request.report = signal != Signal.ON_ERROR;
        request.flags = 0;
        request.firstBuffer = buffersUsed;
        request.bufferCount = 0;
        request.hasImmediate = false;
        request.remote = remote;
        request.remoteOffset = remoteOffset;
        request.destination = null;
        return request;
    }

    private Request last(String operation) {
        if (size == 0) {
            throw new IllegalStateException(operation + ": the chain is empty; start a request first");
        }
        return requests[size - 1];
    }

    private Request lastSendOrWrite(String operation) {
        Request request = last(operation);
        if (request.opcode != Opcode.SEND && request.opcode != Opcode.WRITE) {
            throw new IllegalStateException(operation + ": only a SEND or WRITE can have it, not a " + request.opcode);
        }
        return request;
    }

    Request request(int index) {
        return requests[index];
    }

    /** Begins a post. */
    IbvRequests resetStructs() {
        structBuffers = 0;
        return structs;
    }

    /** How many native buffers this post has written so far. */
    int structBuffers() {
        return structBuffers;
    }

    /**
     * Checks and holds a request's buffers in its slot, writes their structs, and gives their total length.
     * Each value is read once, so a thread that changes the chain meanwhile cannot get past a check.
     */
    long stageBuffers(Request request, ProtectionDomain domain, WorkQueue queue, int ticket, boolean written) {
        int first = request.firstBuffer;
        int count = request.bufferCount;
        if (count > queue.buffers()) {
            throw new IllegalArgumentException("post: a request has " + count + " buffers, and the queue takes "
                    + queue.buffers() + "; raise maxBuffers");
        }
        long total = 0;
        for (int i = 0; i < count; i++) {
            MemoryRegion region = Objects.requireNonNull(regions[first + i]);
            long offset = offsets[first + i];
            long length = lengths[first + i];
            region.checkUse("post", domain, offset, length, written);
            queue.use("post", ticket, i, region);
            if (length > 0) { // Some cards read a length of 0 as 2 GiB.
                Objects.checkIndex(structBuffers, regions.length);
                structs.buffer(structBuffers, region.address() + offset, length, region.localKeyValue());
                structBuffers++;
            }
            total += length;
        }
        return total;
    }
}
