package io.chagres.ffi.blas;

import io.chagres.ffi.generated.cblas.cblas_h;
import java.util.concurrent.Semaphore;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Decides how many callers are inside OpenBLAS at once, and how many threads each gets. Any thread may call. */
final class CallGate {
    /** Touch it only once the library is known to be loaded. */
    static final CallGate INSTANCE = new CallGate(BlasLibrary.settings(), BlasLibrary.isBundled());

    /**
     * OpenBLAS's threads spin while they wait for each other, so on busy cores a call takes many scheduler time slices
     * however small it is. Below this many multiply-adds, a few milliseconds of work, that risk outweighs the gain.
     */
    private static final double THREADED_FROM = 1 << 27;

    /** In place of an amount of work, asks for no threads even if their number was chosen. */
    static final double ON_CALLER = -1;

    private final String configuration = cblas_h.openblas_get_config().getString(0);
    private final int threads;
    private final boolean adjustable;
    private final boolean threadsBySize;
    private final Semaphore callers;

    private CallGate(BlasSettings settings, boolean bundled) {
        int builtFor = Integer.parseInt(find("MAX_THREADS=(\\d+)", "1"));
        if (bundled || settings.threadsChosen() || cblas_h.openblas_get_num_threads() > settings.threads()) {
            cblas_h.openblas_set_num_threads(settings.threads());
        }
        threads = Math.min(settings.threads(), bundled ? builtFor : cblas_h.openblas_get_num_threads());
        // In the bundled build the count is one word that a call reads on entry. OpenMP builds free buffers when it
        // changes, and a system library may have other users.
        adjustable = bundled && threads > 1;
        threadsBySize = adjustable && !settings.threadsChosen();
        callers = new Semaphore(callerLimit(builtFor, Runtime.getRuntime().availableProcessors()));
    }

    /**
     * OpenBLAS has max(50, 2 * MAX_THREADS) work buffers, one for each of its threads and each caller, and may exit the
     * process when they run out. A build without threads may have no locks either.
     */
    static int callerLimit(int builtFor, int processors) {
        return builtFor == 1 ? 1 : Math.min(2 * processors, Math.max(16, builtFor * 3 / 4));
    }

    /** Waits for a turn. Pair it with {@link #leave}. */
    void enter(double multiplyAdds) {
        callers.acquireUninterruptibly();
        if (adjustable) {
            int wanted = multiplyAdds < (threadsBySize ? THREADED_FROM : 0) ? 1 : threads();
            if (cblas_h.openblas_get_num_threads() != wanted) {
                cblas_h.openblas_set_num_threads(wanted);
            }
        }
    }

    void leave() {
        callers.release();
    }

    int threads() {
        return threadsBySize ? Math.min(threads, ThreadSetting.forCaller()) : threads;
    }

    String version() {
        return find("OpenBLAS (\\S+)", "unknown");
    }

    String kernel() {
        return cblas_h.openblas_get_corename().getString(0);
    }

    private String find(String pattern, String otherwise) {
        Matcher matcher = Pattern.compile(pattern).matcher(configuration);
        return matcher.find() ? matcher.group(1) : otherwise;
    }
}
