package io.chagres.ffi.verbs;

import io.chagres.ffi.generated.verbs.verbs_h;

/** A protection domain. */
public final class IbvPd extends Handle {
    private final IbvContext context;

    public IbvPd(IbvContext context) {
        super(Call.of("ibv_alloc_pd", verbs_h.ibv_alloc_pd$address(), verbs_h.ibv_alloc_pd$descriptor())
                .pointer(context.pointer()));
        this.context = context;
    }

    IbvContext context() {
        return context;
    }

    public void deallocate() {
        Call.check("ibv_dealloc_pd", verbs_h.ibv_dealloc_pd(take()));
    }
}
