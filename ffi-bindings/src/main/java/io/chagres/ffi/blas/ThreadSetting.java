package io.chagres.ffi.blas;

import java.util.function.Supplier;

/** The thread count that governs OpenBLAS, for Java kernels to follow. Reading it loads no library. */
public final class ThreadSetting {
    private static final ScopedValue<Integer> LIMIT = ScopedValue.newInstance();
    private static volatile int threads;

    private ThreadSetting() {}

    /** The most threads that one call may use. A bad setting throws {@link IllegalArgumentException} every time. */
    public static int get() {
        int known = threads;
        if (known == 0) {
            known = BlasSettings.ofProcess().threads();
            threads = known;
        }
        return known;
    }

    /** Like {@link #get}, but within the calling thread's limit. */
    public static int forCaller() {
        return Math.min(get(), LIMIT.orElse(Integer.MAX_VALUE));
    }

    public static <T> T withLimit(int limit, Supplier<T> work) {
        return ScopedValue.where(LIMIT, Math.min(limit, forCaller())).call(work::get);
    }
}
