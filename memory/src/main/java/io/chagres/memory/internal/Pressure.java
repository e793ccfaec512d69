package io.chagres.memory.internal;

import static io.chagres.memory.internal.Sizes.format;

import io.chagres.ffi.NativeMemory;
import io.chagres.memory.BudgetExceededException;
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
final class Pressure {
    private static final int PAGE = 4096;
    private static final long MOST_CREDIT = 64 << 20;
    private static final long BETWEEN_WARNINGS = TimeUnit.MINUTES.toNanos(10);

    /** How much more we may take from the system before we read the limits again. */
    private static final AtomicLong CREDIT = new AtomicLong(1 << 20);

    private static final Map<String, Long> WARNED_AT = new HashMap<>();

    /**
     * Whether a limit has less room than the root budget. New memory is then touched at once, since the kernel counts a page
     * only from its first use, and the next look must see it.
     */
    private static volatile boolean crowded;

    private Pressure() {}

    /**
     * Takes bytes from the system, for which {@code root} has been charged.
     *
     * @return null if the system refuses
     */
    static @Nullable NativeMemory grow(Account root, long bytes) {
        if (root.live() > root.limit() / 10 * 9 && isDue("root")) {
            Watcher.warn("native memory is near its limit: " + root + Account.owners(root)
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
        for (long at = 0; crowded && memory != null && at < bytes; at += PAGE) {
            memory.unguarded().set(ValueLayout.JAVA_BYTE, at, (byte) 0);
        }
        return memory;
    }

    private static void admit(Account root, long bytes) {
        CREDIT.set(0);
        List<Ceiling> ceilings = ProcessLimits.OF_THIS_PROCESS.read();
        warnIfNear(root, ceilings, bytes);
        Ceiling tightest = tightest(ceilings);
        for (int step = 0; tightest != null && tightest.spare() < bytes; step++) {
            if (step > 0 && !Garbage.collect()) {
                throw refusal(root, tightest, bytes);
            }
            giveBack();
            tightest = tightest(ProcessLimits.OF_THIS_PROCESS.read());
        }
        // Not the room left in the budget: that is short by what waiting threads were charged and have yet to take.
        crowded = tightest != null && tightest.spare() < root.limit();
        CREDIT.set(tightest == null ? MOST_CREDIT : Math.min(MOST_CREDIT, (tightest.spare() - bytes) / 4));
    }

    private static @Nullable Ceiling tightest(List<Ceiling> ceilings) {
        return ceilings.stream()
                .filter(Ceiling::certain)
                .min(Comparator.comparingLong(Ceiling::spare))
                .orElse(null);
    }

    private static BudgetExceededException refusal(Account root, Ceiling full, long bytes) {
        return new BudgetExceededException("allocate: cannot take " + format(bytes)
                + ", because the process is too near its limit (" + SnapshotText.describe(full.limit()) + "). "
                + explain(root, root.live() - bytes, full));
    }

    /** For the watcher, which notices growth that is not ours too. */
    static void check(Account root) {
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
                    Watcher.warn("the process is near its memory limit (" + SnapshotText.describe(ceiling.limit())
                            + "). " + explain(root, root.live() - bytes, ceiling));
                }
            }
        }
        return killable;
    }

    private static String explain(Account root, long live, Ceiling ceiling) {
        return "The heap has " + format(Runtime.getRuntime().totalMemory()) + " and Chagres "
                + format(live + Pool.bytes()) + Account.owners(root) + ". Close scopes sooner, lower -Xmx or "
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
