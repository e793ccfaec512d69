package io.chagres.ffi.verbs;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.chagres.ffi.generated.verbs.ibv_recv_wr;
import io.chagres.ffi.generated.verbs.ibv_send_wr;
import io.chagres.ffi.generated.verbs.ibv_sge;
import io.chagres.ffi.generated.verbs.verbs_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Objects;

/**
 * A list of {@code ibv_send_wr} or {@code ibv_recv_wr} with their {@code ibv_sge}, reused so that a post
 * allocates nothing. For one thread at a time: give the buffers, then the requests, then post.
 */
public final class IbvRequests {
    public static final int SEND = verbs_h.IBV_WR_SEND();
    public static final int SEND_WITH_IMMEDIATE = verbs_h.IBV_WR_SEND_WITH_IMM();
    public static final int WRITE = verbs_h.IBV_WR_RDMA_WRITE();
    public static final int WRITE_WITH_IMMEDIATE = verbs_h.IBV_WR_RDMA_WRITE_WITH_IMM();
    public static final int READ = verbs_h.IBV_WR_RDMA_READ();
    public static final int COMPARE_AND_SWAP = verbs_h.IBV_WR_ATOMIC_CMP_AND_SWP();
    public static final int FETCH_AND_ADD = verbs_h.IBV_WR_ATOMIC_FETCH_AND_ADD();

    public static final int SIGNALED = verbs_h.IBV_SEND_SIGNALED();
    public static final int INLINE = verbs_h.IBV_SEND_INLINE();
    public static final int FENCE = verbs_h.IBV_SEND_FENCE();

    // The generated accessors of nested structs slice, which allocates until C2 has compiled them.
    private static final long RDMA = ibv_send_wr.wr$offset() + ibv_send_wr.wr.rdma$offset();
    private static final long ATOMIC = ibv_send_wr.wr$offset() + ibv_send_wr.wr.atomic$offset();
    private static final long DATAGRAM = ibv_send_wr.wr$offset() + ibv_send_wr.wr.ud$offset();

    /** Both kinds of request are laid out at the distance of the larger. */
    private static final long REQUEST_BYTES = Math.max(ibv_send_wr.sizeof(), ibv_recv_wr.sizeof());

    private static final long BUFFER_BYTES = ibv_sge.sizeof();

    /** A constant segment makes a store one instruction. Each method checks its index once, in place of every store. */
    private static final MemorySegment ADDRESS_SPACE = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    /** The requests, the buffers, the pointer to a refused request, and the inline bytes. */
    private final MemorySegment memory;

    private final int requestCount;
    private final int bufferCount;
    private final long base;
    private final long buffers;
    private final long refused;
    private final long inlineCopy;

    public IbvRequests(int requestCount, int bufferCount, int inlineBytes) {
        this.requestCount = requestCount;
        this.bufferCount = bufferCount;
        buffers = requestCount * REQUEST_BYTES;
        refused = buffers + bufferCount * BUFFER_BYTES;
        inlineCopy = refused + Long.BYTES;
        memory = Arena.ofAuto().allocate(inlineCopy + inlineBytes, 64);
        base = memory.address();
    }

    /** Names registered memory, which must stay allocated until the request is over. */
    public void buffer(int index, long address, long length, int localKey) {
        long at = buffers + Objects.checkIndex(index, bufferCount) * BUFFER_BYTES;
        putLong(at + ibv_sge.addr$offset(), address);
        putInt(at + ibv_sge.length$offset(), Ranges.u32("length", length));
        putInt(at + ibv_sge.lkey$offset(), localKey);
    }

    /** Makes buffer 0 a copy of these bytes, for an {@link #INLINE} request. */
    public void inlineBuffer(MemorySegment source, long offset, long length) {
        MemorySegment.copy(source, offset, memory, inlineCopy, length);
        buffer(0, base + inlineCopy, length, 0);
    }

    public void receive(int index, long id, int firstBuffer, int count, boolean last) {
        long at = request(index);
        putLong(at + ibv_recv_wr.wr_id$offset(), id);
        putLong(at + ibv_recv_wr.next$offset(), last ? 0 : base + at + REQUEST_BYTES);
        putLong(at + ibv_recv_wr.sg_list$offset(), base + buffers + firstBuffer * BUFFER_BYTES);
        putInt(at + ibv_recv_wr.num_sge$offset(), count);
    }

    public void send(int index, long id, int opcode, int flags, int firstBuffer, int count, boolean last) {
        long at = request(index);
        putLong(at + ibv_send_wr.wr_id$offset(), id);
        putLong(at + ibv_send_wr.next$offset(), last ? 0 : base + at + REQUEST_BYTES);
        putLong(at + ibv_send_wr.sg_list$offset(), base + buffers + firstBuffer * BUFFER_BYTES);
        putInt(at + ibv_send_wr.num_sge$offset(), count);
        putInt(at + ibv_send_wr.opcode$offset(), opcode);
        putInt(at + ibv_send_wr.send_flags$offset(), flags);
    }

    public void immediate(int index, int value) {
        putInt(request(index) + ibv_send_wr.imm_data$offset(), Integer.reverseBytes(value));
    }

    public void remote(int index, long address, int key) {
        long at = request(index) + RDMA;
        putLong(at + ibv_send_wr.wr.rdma.remote_addr$offset(), address);
        putInt(at + ibv_send_wr.wr.rdma.rkey$offset(), key);
    }

    public void atomic(int index, long address, int key, long compareOrAdd, long swap) {
        long at = request(index) + ATOMIC;
        putLong(at + ibv_send_wr.wr.atomic.remote_addr$offset(), address);
        putLong(at + ibv_send_wr.wr.atomic.compare_add$offset(), compareOrAdd);
        putLong(at + ibv_send_wr.wr.atomic.swap$offset(), swap);
        putInt(at + ibv_send_wr.wr.atomic.rkey$offset(), key);
    }

    /** The handle must outlive the post. */
    public void destination(int index, IbvAh handle, int queuePairNumber, int queueKey) {
        long at = request(index) + DATAGRAM;
        putLong(at + ibv_send_wr.wr.ud.ah$offset(), handle.address());
        putInt(at + ibv_send_wr.wr.ud.remote_qpn$offset(), queuePairNumber);
        putInt(at + ibv_send_wr.wr.ud.remote_qkey$offset(), queueKey);
    }

    void post(String call, MemorySegment function, long queue) {
        try {
            Call.check(call, Provider.post(function, queue, base, base + refused));
        } finally {
            Reference.reachabilityFence(memory);
        }
    }

    /** After a post that failed: how many requests came before the refused one, and so are live. */
    public int takeAccepted() {
        long at = memory.get(JAVA_LONG_UNALIGNED, refused) - base;
        putLong(refused, 0); // Not every provider sets it on every path.
        return at < 0 || at >= buffers ? 0 : (int) (at / REQUEST_BYTES);
    }

    private long request(int index) {
        return Objects.checkIndex(index, requestCount) * REQUEST_BYTES;
    }

    private void putLong(long offset, long value) {
        try {
            ADDRESS_SPACE.set(JAVA_LONG_UNALIGNED, base + offset, value);
        } finally {
            Reference.reachabilityFence(memory);
        }
    }

    private void putInt(long offset, int value) {
        try {
            ADDRESS_SPACE.set(JAVA_INT_UNALIGNED, base + offset, value);
        } finally {
            Reference.reachabilityFence(memory);
        }
    }
}
