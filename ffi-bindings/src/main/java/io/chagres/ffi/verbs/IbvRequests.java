package io.chagres.ffi.verbs;

import io.chagres.ffi.generated.verbs.ibv_recv_wr;
import io.chagres.ffi.generated.verbs.ibv_send_wr;
import io.chagres.ffi.generated.verbs.ibv_sge;
import io.chagres.ffi.generated.verbs.verbs_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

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

    private final Structs requests;
    private final Structs buffers;
    private final Structs refused = new Structs(1, Long.BYTES);
    private final MemorySegment inlineCopy;

    public IbvRequests(int requestCount, int bufferCount, int inlineBytes) {
        requests = new Structs(requestCount, REQUEST_BYTES);
        buffers = new Structs(bufferCount, BUFFER_BYTES);
        inlineCopy = Arena.ofAuto().allocate(inlineBytes, 64);
    }

    /** Names registered memory, which must stay allocated until the request is over. */
    public void buffer(int index, long address, long length, int localKey) {
        buffers.setLong(index, ibv_sge.addr$offset(), address);
        buffers.setInt(index, ibv_sge.length$offset(), Ranges.u32("length", length));
        buffers.setInt(index, ibv_sge.lkey$offset(), localKey);
    }

    /** Makes buffer 0 a copy of these bytes, for an {@link #INLINE} request. */
    public void inlineBuffer(MemorySegment source, long offset, long length) {
        MemorySegment.copy(source, offset, inlineCopy, 0, length);
        buffer(0, inlineCopy.address(), length, 0);
    }

    public void receive(int index, long id, int firstBuffer, int bufferCount, boolean last) {
        requests.setLong(index, ibv_recv_wr.wr_id$offset(), id);
        requests.setLong(index, ibv_recv_wr.next$offset(), last ? 0 : requests.address(index + 1));
        requests.setLong(index, ibv_recv_wr.sg_list$offset(), buffers.address(firstBuffer));
        requests.setInt(index, ibv_recv_wr.num_sge$offset(), bufferCount);
    }

    public void send(int index, long id, int opcode, int flags, int firstBuffer, int bufferCount, boolean last) {
        requests.setLong(index, ibv_send_wr.wr_id$offset(), id);
        requests.setLong(index, ibv_send_wr.next$offset(), last ? 0 : requests.address(index + 1));
        requests.setLong(index, ibv_send_wr.sg_list$offset(), buffers.address(firstBuffer));
        requests.setInt(index, ibv_send_wr.num_sge$offset(), bufferCount);
        requests.setInt(index, ibv_send_wr.opcode$offset(), opcode);
        requests.setInt(index, ibv_send_wr.send_flags$offset(), flags);
    }

    public void immediate(int index, int value) {
        requests.setInt(index, ibv_send_wr.imm_data$offset(), Integer.reverseBytes(value));
    }

    public void remote(int index, long address, int key) {
        requests.setLong(index, RDMA + ibv_send_wr.wr.rdma.remote_addr$offset(), address);
        requests.setInt(index, RDMA + ibv_send_wr.wr.rdma.rkey$offset(), key);
    }

    public void atomic(int index, long address, int key, long compareOrAdd, long swap) {
        requests.setLong(index, ATOMIC + ibv_send_wr.wr.atomic.remote_addr$offset(), address);
        requests.setLong(index, ATOMIC + ibv_send_wr.wr.atomic.compare_add$offset(), compareOrAdd);
        requests.setLong(index, ATOMIC + ibv_send_wr.wr.atomic.swap$offset(), swap);
        requests.setInt(index, ATOMIC + ibv_send_wr.wr.atomic.rkey$offset(), key);
    }

    /** The handle must outlive the post. */
    public void destination(int index, IbvAh handle, int queuePairNumber, int queueKey) {
        requests.setLong(index, DATAGRAM + ibv_send_wr.wr.ud.ah$offset(), handle.address());
        requests.setInt(index, DATAGRAM + ibv_send_wr.wr.ud.remote_qpn$offset(), queuePairNumber);
        requests.setInt(index, DATAGRAM + ibv_send_wr.wr.ud.remote_qkey$offset(), queueKey);
    }

    void post(String call, MemorySegment function, long queue) {
        try {
            Call.check(call, Provider.post(function, queue, requests.address(0), refused.address(0)));
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** After a post that failed: how many requests came before the refused one, and so are live. */
    public int takeAccepted() {
        int index = requests.indexOf(refused.getLong(0, 0));
        refused.setLong(0, 0, 0); // Not every provider sets it on every path.
        return Math.max(index, 0);
    }
}
