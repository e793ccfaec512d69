package io.chagres.ffi.verbs;

import io.chagres.ffi.generated.verbs.ibv_ah_attr;
import io.chagres.ffi.generated.verbs.verbs_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** An address handle: the way to a datagram's destination. */
public final class IbvAh extends Handle {
    public IbvAh(IbvPd domain, IbvQp.Route route) {
        super(create(domain, route));
    }

    private static MemorySegment create(IbvPd domain, IbvQp.Route route) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_ah_attr.allocate(arena);
            IbvQp.write(route, attributes);
            return Call.of("ibv_create_ah", verbs_h.ibv_create_ah$address(), verbs_h.ibv_create_ah$descriptor())
                    .pointer(domain.pointer(), attributes);
        }
    }

    public void destroy() {
        Call.check("ibv_destroy_ah", verbs_h.ibv_destroy_ah(take()));
    }
}
