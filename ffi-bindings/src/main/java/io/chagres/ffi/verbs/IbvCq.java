package io.chagres.ffi.verbs;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.chagres.ffi.generated.verbs.ibv_comp_channel;
import io.chagres.ffi.generated.verbs.ibv_context_ops;
import io.chagres.ffi.generated.verbs.ibv_wc;
import io.chagres.ffi.generated.verbs.verbs_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

/** A completion queue with a completion channel of its own. For one thread at a time. */
public final class IbvCq extends Handle {
    /** The most completions that one {@link #poll} takes. */
    public static final int BATCH = 32;

    private static final long WC_BYTES = ibv_wc.sizeof();

    private final MemorySegment channel;
    private final int descriptor;
    private final MemorySegment pollFunction;
    private final MemorySegment notifyFunction;
    private final MemorySegment completions = ibv_wc.allocateArray(BATCH, Arena.ofAuto());

    private IbvCq(MemorySegment pointer, MemorySegment channel, IbvContext context) {
        super(pointer);
        this.channel = channel;
        this.descriptor = ibv_comp_channel.fd(channel);
        this.pollFunction = ibv_context_ops.poll_cq(context.operations());
        this.notifyFunction = ibv_context_ops.req_notify_cq(context.operations());
    }

    public static IbvCq create(IbvContext context, int capacity) {
        MemorySegment channel = Call.of(
                        "ibv_create_comp_channel",
                        verbs_h.ibv_create_comp_channel$address(),
                        verbs_h.ibv_create_comp_channel$descriptor())
                .pointer(context.pointer());
        try {
            Descriptors.makeNonBlocking(ibv_comp_channel.fd(channel));
            MemorySegment queue = Call.of(
                            "ibv_create_cq", verbs_h.ibv_create_cq$address(), verbs_h.ibv_create_cq$descriptor())
                    .pointer(context.pointer(), capacity, MemorySegment.NULL, channel, 0);
            return new IbvCq(queue, channel, context);
        } catch (RuntimeException e) {
            verbs_h.ibv_destroy_comp_channel(channel);
            throw e;
        }
    }

    /** {@code ibv_poll_cq}: takes up to {@code max} completions, which the accessors below then show. */
    public int poll(int max) {
        int count;
        try {
            count = Provider.poll(pollFunction, address(), Math.clamp(max, 0, BATCH), completions.address());
        } finally {
            Reference.reachabilityFence(completions);
        }
        if (count < 0) {
            throw new NativeCallException("ibv_poll_cq", count);
        }
        return count;
    }

    public long requestId(int index) {
        return completions.get(JAVA_LONG, index * WC_BYTES + ibv_wc.wr_id$offset());
    }

    /** An {@code ibv_wc_status}. */
    public int status(int index) {
        return field(index, ibv_wc.status$offset());
    }

    public int vendorError(int index) {
        return field(index, ibv_wc.vendor_err$offset());
    }

    /** Defined only for a receive that succeeded. */
    public long byteCount(int index) {
        return Integer.toUnsignedLong(field(index, ibv_wc.byte_len$offset()));
    }

    public int queuePairNumber(int index) {
        return field(index, ibv_wc.qp_num$offset());
    }

    /** Defined only for a datagram that was received. */
    public int sourceNumber(int index) {
        return field(index, ibv_wc.src_qp$offset());
    }

    /** Defined only for a receive that succeeded, as are the two below. */
    public boolean hasImmediate(int index) {
        return (field(index, ibv_wc.wc_flags$offset()) & verbs_h.IBV_WC_WITH_IMM()) != 0;
    }

    public int immediate(int index) {
        return Integer.reverseBytes(field(index, ibv_wc.imm_data$offset()));
    }

    public boolean isOfWrite(int index) {
        return field(index, ibv_wc.opcode$offset()) == verbs_h.IBV_WC_RECV_RDMA_WITH_IMM();
    }

    private int field(int index, long offset) {
        return completions.get(JAVA_INT, index * WC_BYTES + offset);
    }

    /** How an asynchronous event names this. */
    public long identity() {
        return address();
    }

    /** Becomes readable at the first completion after {@link #arm}. */
    public int descriptor() {
        return descriptor;
    }

    /** {@code ibv_req_notify_cq}, for any completion. */
    public void arm() {
        Call.check("ibv_req_notify_cq", ibv_context_ops.req_notify_cq.invoke(notifyFunction, pointer(), 0));
    }

    /** Takes an event, if there is one, and acknowledges it at once so that {@link #destroy} cannot block. */
    public boolean takeEvent() {
        MemorySegment queue = pointer();
        try (Arena arena = Arena.ofConfined()) {
            boolean taken = Call.of(
                            "ibv_get_cq_event",
                            verbs_h.ibv_get_cq_event$address(),
                            verbs_h.ibv_get_cq_event$descriptor())
                    .attempt(channel, arena.allocate(ADDRESS), arena.allocate(ADDRESS));
            if (taken) {
                verbs_h.ibv_ack_cq_events(queue, 1);
            }
            return taken;
        }
    }

    public void destroy() {
        Call.check("ibv_destroy_cq", verbs_h.ibv_destroy_cq(take()));
        Call.check("ibv_destroy_comp_channel", verbs_h.ibv_destroy_comp_channel(channel));
    }
}
