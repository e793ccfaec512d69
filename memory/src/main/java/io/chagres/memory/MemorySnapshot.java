package io.chagres.memory;

import io.chagres.memory.internal.monitor.Snapshot;
import io.chagres.memory.internal.monitor.SnapshotText;
import io.chagres.memory.internal.monitor.Watcher;
import java.util.List;

/**
 * Where this process's memory is, and how near it is to a limit. All sizes are bytes. A snapshot is immutable. Taking one
 * stops no thread, so its figures may be moments apart. {@link #toString} is a table for people, whose layout may change.
 */
public final class MemorySnapshot {
    /**
     * One budget, with all the budgets inside it.
     *
     * @param path the names from the root down, such as {@code root/job/cache}; a repeated one gets {@code #2} and so on
     * @param pooled freed here, and waiting for any budget to reuse it; not part of {@code live}
     * @param pinned registered with an RDMA device; these bytes are in {@code live} once, and here once for each registration
     * @param mapped files, which the kernel can page out; not part of {@code live}
     */
    public record Usage(String path, long limit, long live, long peak, long pooled, long pinned, long mapped) {}

    /**
     * Something that kills this process, or fails its allocations, when {@code used} reaches {@code bytes}.
     *
     * @param source such as a cgroup, an rlimit, Spark's container or the machine
     * @param used as that source counts, without the file cache that the kernel can drop
     */
    public record Limit(String source, long bytes, long used) {}

    /**
     * A scope that holds memory, or all the scopes of one name.
     *
     * @param openedAt the stack that opened it, a frame to a line; empty without {@code -Dchagres.memory.traceScopes=true}
     */
    public record Owner(String name, long bytes, String openedAt) {}

    private final Snapshot figures;
    private final List<Usage> budgets;
    private final List<Owner> owners;
    private final List<Owner> leaks;
    private final List<Limit> limits;

    private MemorySnapshot(Snapshot figures) {
        this.figures = figures;
        budgets = figures.budgets().stream()
                .map(use -> new Usage(
                        use.path(), use.limit(), use.live(), use.peak(), use.pooled(), use.pinned(), use.mapped()))
                .toList();
        owners = owners(figures.owners());
        leaks = owners(figures.leaks());
        limits = limits(figures.limits());
    }

    private static List<Owner> owners(List<io.chagres.memory.internal.Owner> owners) {
        return owners.stream()
                .map(owner -> new Owner(owner.name(), owner.bytes(), owner.openedAt()))
                .toList();
    }

    static List<Limit> limits(List<io.chagres.memory.internal.limits.Limit> limits) {
        return limits.stream()
                .map(limit -> new Limit(limit.source(), limit.bytes(), limit.used()))
                .toList();
    }

    /** Looks now. It reads a few files and visits every allocation, so it suits a monitor and not a hot loop. */
    public static MemorySnapshot take() {
        MemorySnapshot snapshot = new MemorySnapshot(Snapshot.take(Budget.root().account()));
        Watcher.publish();
        return snapshot;
    }

    /** All of Chagres's native memory. */
    public Usage root() {
        return budgets.getFirst();
    }

    /** Every open budget, each before those inside it. */
    public List<Usage> budgets() {
        return budgets;
    }

    /** The ten largest owners, largest first. */
    public List<Owner> owners() {
        return owners;
    }

    /** The scopes that nobody can close any more: their thread has ended, or the collector found them unreachable. */
    public List<Owner> leaks() {
        return leaks;
    }

    /** The limit with the least room left, which is the one that a growing process meets first. */
    public Limit limit() {
        return limits.getFirst();
    }

    /** All limits, from the least room left to the most. The machine's memory is always one. */
    public List<Limit> limits() {
        return limits;
    }

    /** The process's resident size, or 0 on a system other than Linux. */
    public long resident() {
        return figures.resident();
    }

    public long heapUsed() {
        return figures.heapUsed();
    }

    /** What the JVM has set aside for the heap so far. */
    public long heapCommitted() {
        return figures.heapCommitted();
    }

    /** What the heap may grow to. */
    public long heapMax() {
        return figures.heapMax();
    }

    @Override
    public String toString() {
        return SnapshotText.of(figures);
    }
}
