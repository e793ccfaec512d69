package io.chagres.ffi.verbs;

import io.chagres.ffi.generated.verbs.ibv_context_ops;
import io.chagres.ffi.generated.verbs.ibv_srq_attr;
import io.chagres.ffi.generated.verbs.ibv_srq_init_attr;
import io.chagres.ffi.generated.verbs.verbs_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A shared receive queue. */
public final class IbvSrq extends Handle {
    private final MemorySegment receiveFunction;

    public IbvSrq(IbvPd domain, int depth, int buffers) {
        super(create(domain, depth, buffers));
        receiveFunction = ibv_context_ops.post_srq_recv(domain.context().operations());
    }

    private static MemorySegment create(IbvPd domain, int depth, int buffers) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_srq_init_attr.allocate(arena);
            ibv_srq_attr.max_wr(ibv_srq_init_attr.attr(attributes), depth);
            ibv_srq_attr.max_sge(ibv_srq_init_attr.attr(attributes), buffers);
            return Call.of("ibv_create_srq", verbs_h.ibv_create_srq$address(), verbs_h.ibv_create_srq$descriptor())
                    .pointer(domain.pointer(), attributes);
        }
    }

    /** How an asynchronous event names this. */
    public long identity() {
        return address();
    }

    public void postReceives(IbvRequests requests) {
        requests.post("ibv_post_srq_recv", receiveFunction, address());
    }

    /** Asks for one event when fewer receives than this are left. */
    public void armLimit(int limit) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_srq_attr.allocate(arena);
            ibv_srq_attr.srq_limit(attributes, limit);
            Call.check("ibv_modify_srq", verbs_h.ibv_modify_srq(pointer(), attributes, verbs_h.IBV_SRQ_LIMIT()));
        }
    }

    public void destroy() {
        Call.check("ibv_destroy_srq", verbs_h.ibv_destroy_srq(take()));
    }
}
