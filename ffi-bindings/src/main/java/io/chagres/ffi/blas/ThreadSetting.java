package io.chagres.ffi.blas;

/** The thread count that governs OpenBLAS, for Java kernels to follow. Reading it loads no library. */
public final class ThreadSetting {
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
}
