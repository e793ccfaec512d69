package io.chagres.ffi.verbs;

import io.chagres.ffi.generated.verbs.ibv_ah_attr;
import io.chagres.ffi.generated.verbs.ibv_context_ops;
import io.chagres.ffi.generated.verbs.ibv_global_route;
import io.chagres.ffi.generated.verbs.ibv_qp;
import io.chagres.ffi.generated.verbs.ibv_qp_attr;
import io.chagres.ffi.generated.verbs.ibv_qp_cap;
import io.chagres.ffi.generated.verbs.ibv_qp_init_attr;
import io.chagres.ffi.generated.verbs.verbs_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A queue pair and its changes of state. */
public final class IbvQp extends Handle {
    /** Where the peer is, and how packets to it are marked. */
    public record Route(
            int port,
            int lid,
            int serviceLevel,
            boolean global,
            long gidHigh,
            long gidLow,
            int sourceGidIndex,
            int trafficClass) {}

    /** The codes and counts that govern retransmission, as in {@code ibv_qp_attr}. */
    public record Retries(int timeout, int count, int receiverNotReadyTimer, int receiverNotReadyCount) {}

    /** What the driver says of the queue pair now. */
    public record Attributes(boolean failed, int mtuBytes, int readDepth, int trafficClass) {}

    /** The type and the sizes of the queues. */
    public record Shape(boolean datagrams, int sendDepth, int receiveDepth, int buffers, int inlineBytes) {}

    private static final int HOP_LIMIT = 64;

    private final MemorySegment sendFunction;
    private final MemorySegment receiveFunction;

    public IbvQp(IbvPd domain, IbvCq sends, IbvCq receives, @Nullable IbvSrq shared, Shape shape) {
        super(create(domain, sends, receives, shared, shape));
        sendFunction = ibv_context_ops.post_send(domain.context().operations());
        receiveFunction = ibv_context_ops.post_recv(domain.context().operations());
    }

    private static MemorySegment create(
            IbvPd domain, IbvCq sends, IbvCq receives, @Nullable IbvSrq shared, Shape shape) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_init_attr.allocate(arena);
            ibv_qp_init_attr.srq(attributes, shared == null ? MemorySegment.NULL : shared.pointer());
            ibv_qp_init_attr.send_cq(attributes, sends.pointer());
            ibv_qp_init_attr.recv_cq(attributes, receives.pointer());
            ibv_qp_init_attr.qp_type(attributes, shape.datagrams() ? verbs_h.IBV_QPT_UD() : verbs_h.IBV_QPT_RC());
            MemorySegment capacity = ibv_qp_init_attr.cap(attributes);
            ibv_qp_cap.max_send_wr(capacity, shape.sendDepth());
            ibv_qp_cap.max_recv_wr(capacity, shape.receiveDepth());
            ibv_qp_cap.max_send_sge(capacity, shape.buffers());
            ibv_qp_cap.max_recv_sge(capacity, shared == null ? shape.buffers() : 0);
            ibv_qp_cap.max_inline_data(capacity, shape.inlineBytes());
            return Call.of("ibv_create_qp", verbs_h.ibv_create_qp$address(), verbs_h.ibv_create_qp$descriptor())
                    .pointer(domain.pointer(), attributes);
        }
    }

    /** How an asynchronous event names this. */
    public long identity() {
        return address();
    }

    public void postSends(IbvRequests requests) {
        requests.post("ibv_post_send", sendFunction, address());
    }

    public void postReceives(IbvRequests requests) {
        requests.post("ibv_post_recv", receiveFunction, address());
    }

    public int number() {
        return ibv_qp.qp_num(pointer());
    }

    /** From here on receives can be posted. What a peer may really touch is up to each region. */
    public void toInit(int port, int partitionKeyIndex, boolean atomics) {
        int mask = verbs_h.IBV_QP_PKEY_INDEX() | verbs_h.IBV_QP_PORT() | verbs_h.IBV_QP_ACCESS_FLAGS();
        moveTo(verbs_h.IBV_QPS_INIT(), mask, attributes -> {
            ibv_qp_attr.port_num(attributes, Ranges.u8("port", port));
            ibv_qp_attr.pkey_index(attributes, (short) partitionKeyIndex);
            ibv_qp_attr.qp_access_flags(
                    attributes,
                    verbs_h.IBV_ACCESS_REMOTE_READ()
                            | verbs_h.IBV_ACCESS_REMOTE_WRITE()
                            | (atomics ? verbs_h.IBV_ACCESS_REMOTE_ATOMIC() : 0));
        });
    }

    /** Takes a datagram queue pair, which has no peer, all the way to ready to send. */
    public void toReadyForDatagrams(int port, int partitionKeyIndex, int queueKey, int firstSequence) {
        int mask = verbs_h.IBV_QP_PKEY_INDEX() | verbs_h.IBV_QP_PORT() | verbs_h.IBV_QP_QKEY();
        moveTo(verbs_h.IBV_QPS_INIT(), mask, attributes -> {
            ibv_qp_attr.port_num(attributes, Ranges.u8("port", port));
            ibv_qp_attr.pkey_index(attributes, (short) partitionKeyIndex);
            ibv_qp_attr.qkey(attributes, queueKey);
        });
        moveTo(verbs_h.IBV_QPS_RTR(), 0, _ -> {});
        moveTo(
                verbs_h.IBV_QPS_RTS(),
                verbs_h.IBV_QP_SQ_PSN(),
                attributes -> ibv_qp_attr.sq_psn(attributes, firstSequence));
    }

    public void toReadyToReceive(
            Route route, int peerNumber, int peerSequence, int mtuBytes, int readDepth, Retries retries) {
        int mask = verbs_h.IBV_QP_AV()
                | verbs_h.IBV_QP_PATH_MTU()
                | verbs_h.IBV_QP_DEST_QPN()
                | verbs_h.IBV_QP_RQ_PSN()
                | verbs_h.IBV_QP_MAX_DEST_RD_ATOMIC()
                | verbs_h.IBV_QP_MIN_RNR_TIMER();
        moveTo(verbs_h.IBV_QPS_RTR(), mask, attributes -> {
            write(route, ibv_qp_attr.ah_attr(attributes));
            ibv_qp_attr.path_mtu(attributes, Ranges.mtuCode(mtuBytes));
            ibv_qp_attr.dest_qp_num(attributes, peerNumber);
            ibv_qp_attr.rq_psn(attributes, peerSequence);
            ibv_qp_attr.max_dest_rd_atomic(attributes, Ranges.u8("read depth", readDepth));
            ibv_qp_attr.min_rnr_timer(attributes, Ranges.u8("RNR timer", retries.receiverNotReadyTimer()));
        });
    }

    static void write(Route route, MemorySegment handle) {
        ibv_ah_attr.port_num(handle, Ranges.u8("port", route.port()));
        ibv_ah_attr.dlid(handle, (short) route.lid());
        ibv_ah_attr.sl(handle, Ranges.u8("service level", route.serviceLevel()));
        if (route.global()) {
            ibv_ah_attr.is_global(handle, (byte) 1);
            MemorySegment header = ibv_ah_attr.grh(handle);
            ibv_global_route.dgid(header).set(Ranges.GID_HALF, 0, route.gidHigh());
            ibv_global_route.dgid(header).set(Ranges.GID_HALF, Long.BYTES, route.gidLow());
            ibv_global_route.sgid_index(header, Ranges.u8("GID index", route.sourceGidIndex()));
            ibv_global_route.hop_limit(header, (byte) HOP_LIMIT);
            ibv_global_route.traffic_class(header, Ranges.u8("traffic class", route.trafficClass()));
        }
    }

    public void toReadyToSend(int firstSequence, int readDepth, Retries retries) {
        int mask = verbs_h.IBV_QP_SQ_PSN()
                | verbs_h.IBV_QP_TIMEOUT()
                | verbs_h.IBV_QP_RETRY_CNT()
                | verbs_h.IBV_QP_RNR_RETRY()
                | verbs_h.IBV_QP_MAX_QP_RD_ATOMIC();
        moveTo(verbs_h.IBV_QPS_RTS(), mask, attributes -> {
            ibv_qp_attr.sq_psn(attributes, firstSequence);
            ibv_qp_attr.max_rd_atomic(attributes, Ranges.u8("read depth", readDepth));
            write(retries, attributes);
        });
    }

    static void write(Retries retries, MemorySegment attributes) {
        ibv_qp_attr.timeout(attributes, Ranges.u8("timeout", retries.timeout()));
        ibv_qp_attr.retry_cnt(attributes, Ranges.u8("retries", retries.count()));
        ibv_qp_attr.rnr_retry(attributes, Ranges.u8("RNR retries", retries.receiverNotReadyCount()));
        ibv_qp_attr.min_rnr_timer(attributes, Ranges.u8("RNR timer", retries.receiverNotReadyTimer()));
    }

    public void toError() {
        moveTo(verbs_h.IBV_QPS_ERR(), 0, _ -> {});
    }

    private void moveTo(int state, int mask, Consumer<MemorySegment> fill) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_attr.allocate(arena);
            ibv_qp_attr.qp_state(attributes, state);
            fill.accept(attributes);
            modify(attributes, mask | verbs_h.IBV_QP_STATE());
        }
    }

    void modify(MemorySegment attributes, int mask) {
        Call.check("ibv_modify_qp", verbs_h.ibv_modify_qp(pointer(), attributes, mask));
    }

    public Attributes query() {
        int mask = verbs_h.IBV_QP_STATE()
                | verbs_h.IBV_QP_PATH_MTU()
                | verbs_h.IBV_QP_MAX_QP_RD_ATOMIC()
                | verbs_h.IBV_QP_AV();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_attr.allocate(arena);
            Call.check(
                    "ibv_query_qp",
                    verbs_h.ibv_query_qp(pointer(), attributes, mask, ibv_qp_init_attr.allocate(arena)));
            return new Attributes(
                    ibv_qp_attr.qp_state(attributes) == verbs_h.IBV_QPS_ERR(),
                    Ranges.mtuBytes(ibv_qp_attr.path_mtu(attributes)),
                    Byte.toUnsignedInt(ibv_qp_attr.max_rd_atomic(attributes)),
                    Byte.toUnsignedInt(
                            ibv_global_route.traffic_class(ibv_ah_attr.grh(ibv_qp_attr.ah_attr(attributes)))));
        }
    }

    public void destroy() {
        Call.check("ibv_destroy_qp", verbs_h.ibv_destroy_qp(take()));
    }
}
