package io.chagres.memory.internal.limits;

import static io.chagres.memory.internal.Sizes.format;

import io.chagres.ffi.NativeMemory;
import io.chagres.memory.internal.Account;
import io.chagres.memory.internal.AllocationRefusedException;
import io.chagres.memory.internal.CollectedMemory;
import io.chagres.memory.internal.Log;
import io.chagres.memory.internal.Pool;
import io.chagres.memory.internal.SystemMemory;
import java.lang.foreign.ValueLayout;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Warns near a limit, and refuses growth that would get the process killed. The root budget alone cannot: it knows nothing
 * of direct buffers, other libraries, or other processes in the cgroup. Any thread may call.
 */
public final class LimitGuard implements SystemMemory {
    public static final LimitGuard INSTANCE = new LimitGuard();

    private static final int PAGE = 4096;
    private static final long MAX_CREDIT = 64 << 20;
    private static final long BETWEEN_WARNINGS = TimeUnit.MINUTES.toNanos(10);

    /** How much more we may take from the system before we read the limits again. */
    private static final AtomicLong CREDIT = new AtomicLong(1 << 20);

    private static final Map<String, Long> WARNED_AT = new HashMap<>();

    /**
     * Whether a limit has less room than the root budget. New memory is then touched at once, since the kernel counts a page
     * only from its first use, and the next look must see it.
     */
    private static volatile boolean touchPages;

    private LimitGuard() {}

    @Override
    public @Nullable NativeMemory allocate(Account root, long bytes) throws AllocationRefusedException {
        if (root.live() > root.limit() / 10 * 9 && isDue("root")) {
            Log.warn("native memory is near its limit: " + root + root.largestOwners()
                    + ". Close scopes sooner or raise -D" + Account.LIMIT_SETTING + ".");
        }
        if (CREDIT.addAndGet(-bytes) >= 0) {
            return take(bytes);
        }
        synchronized (CREDIT) { // Or several threads would each be promised the same room.
            admit(root, bytes);
            return take(bytes);
        }
    }

    private static @Nullable NativeMemory take(long bytes) {
        NativeMemory memory = NativeMemory.allocate(bytes);
        if (memory == null) {
            Pool.trim();
            memory = NativeMemory.allocate(bytes);
        }
        for (long at = 0; touchPages && memory != null && at < bytes; at += PAGE) {
            memory.unguarded().set(ValueLayout.JAVA_BYTE, at, (byte) 0);
        }
        return memory;
    }

    private static void admit(Account root, long bytes) throws AllocationRefusedException {
        CREDIT.set(0);
        List<Ceiling> ceilings = ProcessLimits.OF_THIS_PROCESS.read();
        warnIfNear(root, ceilings, bytes);
        Ceiling tightest = tightest(ceilings);
        for (int step = 0; tightest != null && tightest.spare() < bytes; step++) {
            if (step > 0 && !CollectedMemory.collect()) {
                throw refusal(root, tightest, bytes);
            }
            giveBack();
            tightest = tightest(ProcessLimits.OF_THIS_PROCESS.read());
        }
        // Compared with the budget's whole limit, since its free part omits what waiting threads have yet to take.
        touchPages = tightest != null && tightest.spare() < root.limit();
        CREDIT.set(tightest == null ? MAX_CREDIT : Math.min(MAX_CREDIT, (tightest.spare() - bytes) / 4));
    }

    private static @Nullable Ceiling tightest(List<Ceiling> ceilings) {
        return ceilings.stream()
                .filter(Ceiling::certain)
                .min(Comparator.comparingLong(Ceiling::spare))
                .orElse(null);
    }

    private static AllocationRefusedException refusal(Account root, Ceiling full, long bytes) {
        return new AllocationRefusedException("allocate: cannot take " + format(bytes)
                + ", because the process is too near its limit (" + full.limit().describe() + "). "
                + explain(root, root.live() - bytes, full));
    }

    /** Warns if a limit is near. The watcher calls it, so that growth which is not ours is noticed too. */
    public static void check(Account root) {
        List<Ceiling> ceilings = ProcessLimits.OF_THIS_PROCESS.read();
        if (warnIfNear(root, ceilings, 0)) {
            CREDIT.set(0);
            Pool.trim();
        }
    }

    private static boolean warnIfNear(Account root, List<Ceiling> ceilings, long bytes) {
        boolean killable = false;
        for (Ceiling ceiling : ceilings) {
            if (ceiling.room() - bytes < 3 * ceiling.margin()) {
                killable |= ceiling.certain();
                if (isDue(ceiling.limit().source())) {
                    Log.warn("the process is near its memory limit ("
                            + ceiling.limit().describe() + "). " + explain(root, root.live() - bytes, ceiling));
                }
            }
        }
        return killable;
    }

    private static String explain(Account root, long live, Ceiling ceiling) {
        return "The heap has " + format(Runtime.getRuntime().totalMemory()) + " and Chagres "
                + format(live + Pool.bytes()) + root.largestOwners() + ". Close scopes sooner, lower -Xmx or "
                + ceiling.remedy() + ".";
    }

    private static void giveBack() {
        Pool.trim();
        NativeMemory.releaseFreePages();
    }

    private static synchronized boolean isDue(String source) {
        long now = System.nanoTime();
        Long last = WARNED_AT.get(source);
        if (last != null && now - last < BETWEEN_WARNINGS) {
            return false;
        }
        WARNED_AT.put(source, now);
        return true;
    }
}
