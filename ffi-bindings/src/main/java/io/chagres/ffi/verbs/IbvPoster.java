package io.chagres.ffi.verbs;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.chagres.ffi.generated.verbs.ibv_context_ops;
import io.chagres.ffi.generated.verbs.ibv_recv_wr;
import io.chagres.ffi.generated.verbs.ibv_send_wr;
import io.chagres.ffi.generated.verbs.ibv_sge;
import io.chagres.ffi.generated.verbs.verbs_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * {@code ibv_post_send} and {@code ibv_post_recv}, through structs that are reused so that a post
 * allocates nothing. For one thread at a time: give the buffer, then post.
 */
public final class IbvPoster {
    public static final int SEND = verbs_h.IBV_WR_SEND();
    public static final int WRITE = verbs_h.IBV_WR_RDMA_WRITE();
    public static final int READ = verbs_h.IBV_WR_RDMA_READ();

    // The generated accessors of nested structs slice, which allocates until C2 has compiled them.
    private static final long RDMA = ibv_send_wr.wr$offset() + ibv_send_wr.wr.rdma$offset();
    private static final long REMOTE_ADDRESS = RDMA + ibv_send_wr.wr.rdma.remote_addr$offset();
    private static final long REMOTE_KEY = RDMA + ibv_send_wr.wr.rdma.rkey$offset();

    private final IbvQp queuePair;
    private final MemorySegment sendFunction;
    private final MemorySegment receiveFunction;
    private final MemorySegment send;
    private final MemorySegment receive;
    private final MemorySegment buffer;
    private final MemorySegment badRequest;
    private final MemorySegment inlineCopy;
    private int bufferCount;
    private int inlineFlag;

    public IbvPoster(IbvQp queuePair, int inlineBytes) {
        this.queuePair = queuePair;
        sendFunction = ibv_context_ops.post_send(queuePair.context().operations());
        receiveFunction = ibv_context_ops.post_recv(queuePair.context().operations());
        Arena arena = Arena.ofAuto();
        send = ibv_send_wr.allocate(arena);
        receive = ibv_recv_wr.allocate(arena);
        buffer = ibv_sge.allocate(arena);
        badRequest = arena.allocate(ADDRESS);
        inlineCopy = arena.allocate(inlineBytes);
        ibv_send_wr.sg_list(send, buffer);
        ibv_recv_wr.sg_list(receive, buffer);
    }

    /** Names registered memory, which must stay allocated until the request is over. */
    public void buffer(long address, long length, int localKey) {
        ibv_sge.addr(buffer, address);
        ibv_sge.length(buffer, Ranges.u32("length", length));
        ibv_sge.lkey(buffer, localKey);
        bufferCount = length == 0 ? 0 : 1; // Some cards read a length of 0 as 2 GiB.
        inlineFlag = 0;
    }

    /** Copies the bytes of a SEND or WRITE; the provider copies them again into the request itself. */
    public void inline(MemorySegment source, long offset, long length) {
        MemorySegment.copy(source, offset, inlineCopy, 0, length);
        buffer(inlineCopy.address(), length, 0);
        inlineFlag = verbs_h.IBV_SEND_INLINE();
    }

    public void postSend(long id, int opcode, boolean signaled, long remoteAddress, int remoteKey) {
        ibv_send_wr.wr_id(send, id);
        ibv_send_wr.num_sge(send, bufferCount);
        ibv_send_wr.opcode(send, opcode);
        ibv_send_wr.send_flags(send, inlineFlag | (signaled ? verbs_h.IBV_SEND_SIGNALED() : 0));
        send.set(JAVA_LONG, REMOTE_ADDRESS, remoteAddress);
        send.set(JAVA_INT, REMOTE_KEY, remoteKey);
        Call.check(
                "ibv_post_send", ibv_context_ops.post_send.invoke(sendFunction, queuePair.pointer(), send, badRequest));
    }

    public void postReceive(long id) {
        ibv_recv_wr.wr_id(receive, id);
        ibv_recv_wr.num_sge(receive, bufferCount);
        Call.check(
                "ibv_post_recv",
                ibv_context_ops.post_recv.invoke(receiveFunction, queuePair.pointer(), receive, badRequest));
    }
}
