package io.chagres.tensor;

import io.chagres.ffi.blas.BlasLibrary;
import io.chagres.ffi.blas.ThreadSetting;
import java.util.function.Supplier;

/** What floating-point matrix products run on in this process, and why. */
public final class Blas {
    private final boolean loaded = BlasLibrary.isLoaded();

    private Blas() {}

    /**
     * Loads the library if nothing has yet, and describes it.
     *
     * @throws RuntimeException if a setting is bad, or names a library that cannot load; the message says which
     */
    public static Blas inUse() {
        return new Blas();
    }

    /**
     * Runs work whose matrix products and kernels use at most that many threads, as one task of several in a process
     * should. OpenBLAS obeys if it is the bundled one and {@code chagres.threads} is {@code auto}.
     */
    public static <T> T withThreads(int most, Supplier<T> work) {
        if (most < 1) {
            throw new IllegalArgumentException("withThreads: it needs 1 or more threads, not " + most);
        }
        return ThreadSetting.withLimit(most, work);
    }

    /** False when the Java kernel does the work. */
    public boolean isNative() {
        return loaded;
    }

    /** Such as {@code OpenBLAS 0.3.34}, or {@code Java}. */
    public String version() {
        return loaded ? "OpenBLAS " + BlasLibrary.version() : "Java";
    }

    /** The kernels picked for this processor, such as {@code Haswell}. */
    public String kernel() {
        return loaded ? BlasLibrary.kernel() : "blocked";
    }

    /** The most threads that one call uses. */
    public int threads() {
        return loaded ? BlasLibrary.threads() : 1;
    }

    /** Why this one was chosen. After a fallback it lists what was tried, on several lines. */
    public String reason() {
        return BlasLibrary.reason();
    }

    /** Such as {@code OpenBLAS 0.3.34 (Haswell kernel, 2 threads)}. */
    @Override
    public String toString() {
        return version() + " (" + kernel() + " kernel, " + threads() + (threads() == 1 ? " thread)" : " threads)");
    }
}
