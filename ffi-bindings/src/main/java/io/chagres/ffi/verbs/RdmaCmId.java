package io.chagres.ffi.verbs;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.chagres.ffi.generated.rdmacm.rdma_addr;
import io.chagres.ffi.generated.rdmacm.rdma_cm_event;
import io.chagres.ffi.generated.rdmacm.rdma_cm_id;
import io.chagres.ffi.generated.rdmacm.rdma_conn_param;
import io.chagres.ffi.generated.rdmacm.rdma_event_channel;
import io.chagres.ffi.generated.rdmacm.rdma_route;
import io.chagres.ffi.generated.rdmacm.rdmacm_h;
import io.chagres.ffi.generated.verbs.ibv_ah_attr;
import io.chagres.ffi.generated.verbs.ibv_context;
import io.chagres.ffi.generated.verbs.ibv_global_route;
import io.chagres.ffi.generated.verbs.ibv_qp_attr;
import io.chagres.ffi.generated.verbs.verbs_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A connection manager id with an event channel of its own. It never owns a queue pair: it connects one
 * that was made on our own context, so that both ways of connecting share every other object. For one
 * thread at a time.
 */
public final class RdmaCmId extends Handle {
    /** {@code rdma_cm_event_type}, in C's order, and one more for those that came later. */
    public enum EventType {
        ADDR_RESOLVED,
        ADDR_ERROR,
        ROUTE_RESOLVED,
        ROUTE_ERROR,
        CONNECT_REQUEST,
        CONNECT_RESPONSE,
        CONNECT_ERROR,
        UNREACHABLE,
        REJECTED,
        ESTABLISHED,
        DISCONNECTED,
        DEVICE_REMOVAL,
        MULTICAST_JOIN,
        MULTICAST_ERROR,
        ADDR_CHANGE,
        TIMEWAIT_EXIT,
        OTHER
    }

    /** A copy of an event. A connection request brings a new id, which the caller must destroy. */
    public record Event(
            EventType type,
            int status,
            int readDepth,
            ByteBuffer privateData,
            @Nullable RdmaCmId request) {}

    private final MemorySegment channel;
    private final int descriptor;

    private RdmaCmId(MemorySegment pointer, MemorySegment channel) {
        super(pointer);
        this.channel = channel;
        this.descriptor = rdma_event_channel.fd(channel);
    }

    public static RdmaCmId create() {
        VerbsLibrary.require(VerbsLibrary.connectionManagerProblem());
        MemorySegment channel = createChannel();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment id = arena.allocate(ADDRESS);
            Call.of("rdma_create_id", rdmacm_h.rdma_create_id$address(), rdmacm_h.rdma_create_id$descriptor())
                    .number(channel, id, MemorySegment.NULL, rdmacm_h.RDMA_PS_TCP());
            return new RdmaCmId(id.get(rdmacm_h.C_POINTER, 0), channel);
        } catch (RuntimeException e) {
            rdmacm_h.rdma_destroy_event_channel(channel);
            throw e;
        }
    }

    private static MemorySegment createChannel() {
        MemorySegment channel = Call.of(
                        "rdma_create_event_channel",
                        rdmacm_h.rdma_create_event_channel$address(),
                        rdmacm_h.rdma_create_event_channel$descriptor())
                .pointer();
        Descriptors.makeNonBlocking(rdma_event_channel.fd(channel));
        return channel;
    }

    /** Readable when {@link #takeEvent} has something. */
    public int descriptor() {
        return descriptor;
    }

    public void listen(InetSocketAddress address, int backlog) {
        try (Arena arena = Arena.ofConfined()) {
            Call.of("rdma_bind_addr", rdmacm_h.rdma_bind_addr$address(), rdmacm_h.rdma_bind_addr$descriptor())
                    .number(pointer(), SocketAddresses.write(address, arena));
        }
        Call.of("rdma_listen", rdmacm_h.rdma_listen$address(), rdmacm_h.rdma_listen$descriptor())
                .number(pointer(), backlog);
    }

    public void resolveAddress(@Nullable InetSocketAddress source, InetSocketAddress peer, int millis) {
        try (Arena arena = Arena.ofConfined()) {
            Call.of("rdma_resolve_addr", rdmacm_h.rdma_resolve_addr$address(), rdmacm_h.rdma_resolve_addr$descriptor())
                    .number(
                            pointer(),
                            source == null ? MemorySegment.NULL : SocketAddresses.write(source, arena),
                            SocketAddresses.write(peer, arena),
                            millis);
        }
    }

    public void resolveRoute(int trafficClass, int millis) {
        if (trafficClass != 0) { // Otherwise the administrator's default for the port applies.
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment value = arena.allocateFrom(JAVA_BYTE, Ranges.u8("traffic class", trafficClass));
                Call.of("rdma_set_option", rdmacm_h.rdma_set_option$address(), rdmacm_h.rdma_set_option$descriptor())
                        .number(pointer(), rdmacm_h.RDMA_OPTION_ID(), rdmacm_h.RDMA_OPTION_ID_TOS(), value, 1L);
            }
        }
        Call.of("rdma_resolve_route", rdmacm_h.rdma_resolve_route$address(), rdmacm_h.rdma_resolve_route$descriptor())
                .number(pointer(), millis);
    }

    /** The device that the addresses led to. */
    public String deviceName() {
        MemorySegment context = rdma_cm_id.verbs(pointer());
        if (context.address() == 0) {
            throw new IllegalStateException("the id is bound to no device yet");
        }
        return IbvContext.name(ibv_context.device(context));
    }

    public int port() {
        return Byte.toUnsignedInt(rdma_cm_id.port_num(pointer()));
    }

    public InetSocketAddress localAddress() {
        return SocketAddresses.read(rdma_addr.src_storage(rdma_route.addr(rdma_cm_id.route(pointer()))));
    }

    public InetSocketAddress peerAddress() {
        return SocketAddresses.read(rdma_addr.dst_storage(rdma_route.addr(rdma_cm_id.route(pointer()))));
    }

    /** Takes the queue pair to the ready-to-send state, along the route that the kernel found. */
    public void prepare(IbvQp queuePair, int readDepth, int trafficClass, IbvQp.Retries retries) {
        for (int state : new int[] {verbs_h.IBV_QPS_INIT(), verbs_h.IBV_QPS_RTR(), verbs_h.IBV_QPS_RTS()}) {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment attributes = ibv_qp_attr.allocate(arena);
                MemorySegment mask = arena.allocate(JAVA_INT);
                ibv_qp_attr.qp_state(attributes, state);
                Call.of(
                                "rdma_init_qp_attr",
                                rdmacm_h.rdma_init_qp_attr$address(),
                                rdmacm_h.rdma_init_qp_attr$descriptor())
                        .number(pointer(), attributes, mask);
                // The mask decides which of these count in this step.
                ibv_qp_attr.max_dest_rd_atomic(attributes, Ranges.u8("read depth", readDepth));
                ibv_qp_attr.max_rd_atomic(attributes, Ranges.u8("read depth", readDepth));
                IbvQp.write(retries, attributes);
                if (trafficClass != 0) {
                    ibv_global_route.traffic_class(
                            ibv_ah_attr.grh(ibv_qp_attr.ah_attr(attributes)), Ranges.u8("traffic class", trafficClass));
                }
                queuePair.modify(attributes, mask.get(JAVA_INT, 0));
            }
        }
    }

    public void connect(int queuePairNumber, int readDepth, IbvQp.Retries retries, byte[] privateData) {
        try (Arena arena = Arena.ofConfined()) {
            Call.of("rdma_connect", rdmacm_h.rdma_connect$address(), rdmacm_h.rdma_connect$descriptor())
                    .number(pointer(), parameters(queuePairNumber, readDepth, retries, privateData, arena));
        }
    }

    public void accept(int queuePairNumber, int readDepth, IbvQp.Retries retries, byte[] privateData) {
        try (Arena arena = Arena.ofConfined()) {
            Call.of("rdma_accept", rdmacm_h.rdma_accept$address(), rdmacm_h.rdma_accept$descriptor())
                    .number(pointer(), parameters(queuePairNumber, readDepth, retries, privateData, arena));
        }
    }

    private static MemorySegment parameters(
            int queuePairNumber, int readDepth, IbvQp.Retries retries, byte[] privateData, Arena arena) {
        MemorySegment parameters = rdma_conn_param.allocate(arena);
        rdma_conn_param.qp_num(parameters, queuePairNumber);
        rdma_conn_param.initiator_depth(parameters, Ranges.u8("read depth", readDepth));
        rdma_conn_param.responder_resources(parameters, Ranges.u8("read depth", readDepth));
        rdma_conn_param.retry_count(parameters, Ranges.u8("retries", retries.count()));
        rdma_conn_param.rnr_retry_count(parameters, Ranges.u8("RNR retries", retries.receiverNotReadyCount()));
        rdma_conn_param.private_data_len(parameters, Ranges.u8("private data length", privateData.length));
        rdma_conn_param.private_data(parameters, arena.allocateFrom(JAVA_BYTE, privateData));
        return parameters;
    }

    public void reject(byte[] privateData) {
        try (Arena arena = Arena.ofConfined()) {
            byte length = Ranges.u8("private data length", privateData.length);
            Call.of("rdma_reject", rdmacm_h.rdma_reject$address(), rdmacm_h.rdma_reject$descriptor())
                    .number(pointer(), arena.allocateFrom(JAVA_BYTE, privateData), length);
        }
    }

    /** Answers a {@code CONNECT_RESPONSE}, after {@link #prepare}. */
    public void establish() {
        Call.of("rdma_establish", rdmacm_h.rdma_establish$address(), rdmacm_h.rdma_establish$descriptor())
                .number(pointer());
    }

    public void disconnect() {
        Call.of("rdma_disconnect", rdmacm_h.rdma_disconnect$address(), rdmacm_h.rdma_disconnect$descriptor())
                .number(pointer());
    }

    /** Takes an event, if there is one, and acknowledges it at once so that {@link #destroy} cannot block. */
    public @Nullable Event takeEvent() {
        pointer();
        MemorySegment event;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment out = arena.allocate(ADDRESS);
            if (!Call.of(
                            "rdma_get_cm_event",
                            rdmacm_h.rdma_get_cm_event$address(),
                            rdmacm_h.rdma_get_cm_event$descriptor())
                    .attempt(channel, out)) {
                return null;
            }
            event = out.get(rdmacm_h.C_POINTER, 0);
        }
        EventType[] types = EventType.values();
        EventType type = types[Math.min(rdma_cm_event.event(event), types.length - 1)];
        int status = rdma_cm_event.status(event);
        MemorySegment id = rdma_cm_event.id(event);
        MemorySegment parameters = rdma_cm_event.param.conn(rdma_cm_event.param(event));
        int readDepth = Math.min(
                Byte.toUnsignedInt(rdma_conn_param.initiator_depth(parameters)),
                Byte.toUnsignedInt(rdma_conn_param.responder_resources(parameters)));
        MemorySegment data = rdma_conn_param.private_data(parameters);
        int length = data.address() == 0 ? 0 : Byte.toUnsignedInt(rdma_conn_param.private_data_len(parameters));
        ByteBuffer copy = ByteBuffer.wrap(data.asSlice(0, length).toArray(JAVA_BYTE));
        rdmacm_h.rdma_ack_cm_event(event);
        return new Event(type, status, readDepth, copy, type == EventType.CONNECT_REQUEST ? adopt(id) : null);
    }

    /** Moves a requested id off the listener's channel, so that it can outlive the listener. */
    private static RdmaCmId adopt(MemorySegment id) {
        MemorySegment channel = null;
        try {
            channel = createChannel();
            Call.of("rdma_migrate_id", rdmacm_h.rdma_migrate_id$address(), rdmacm_h.rdma_migrate_id$descriptor())
                    .number(id, channel);
            return new RdmaCmId(id, channel);
        } catch (RuntimeException e) {
            rdmacm_h.rdma_destroy_id(id);
            if (channel != null) {
                rdmacm_h.rdma_destroy_event_channel(channel);
            }
            throw e;
        }
    }

    /** Also rejects a request that was not answered, and ends a connection. */
    public void destroy() {
        Call.of("rdma_destroy_id", rdmacm_h.rdma_destroy_id$address(), rdmacm_h.rdma_destroy_id$descriptor())
                .number(take());
        rdmacm_h.rdma_destroy_event_channel(channel);
    }
}
