package io.chagres.ffi.verbs;

import io.chagres.ffi.generated.verbs.ibv_mr;
import io.chagres.ffi.generated.verbs.verbs_h;
import java.lang.foreign.MemorySegment;

/** A memory registration. */
public final class IbvMr extends Handle {
    /** The memory must stay allocated until {@link #deregister} has returned. */
    public IbvMr(
            IbvPd domain,
            MemorySegment memory,
            boolean localWrite,
            boolean remoteRead,
            boolean remoteWrite,
            boolean remoteAtomic) {
        super(register(
                domain,
                memory,
                (localWrite ? verbs_h.IBV_ACCESS_LOCAL_WRITE() : 0)
                        | (remoteRead ? verbs_h.IBV_ACCESS_REMOTE_READ() : 0)
                        | (remoteWrite ? verbs_h.IBV_ACCESS_REMOTE_WRITE() : 0)
                        | (remoteAtomic ? verbs_h.IBV_ACCESS_REMOTE_ATOMIC() : 0)));
    }

    private static MemorySegment register(IbvPd domain, MemorySegment memory, int access) {
        return Call.of("ibv_reg_mr", verbs_h.ibv_reg_mr$address(), verbs_h.ibv_reg_mr$descriptor())
                .pointer(domain.pointer(), memory, memory.byteSize(), access);
    }

    public int localKey() {
        return ibv_mr.lkey(pointer());
    }

    public int remoteKey() {
        return ibv_mr.rkey(pointer());
    }

    public void deregister() {
        Call.check("ibv_dereg_mr", verbs_h.ibv_dereg_mr(take()));
    }
}
