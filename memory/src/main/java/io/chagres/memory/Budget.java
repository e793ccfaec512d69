package io.chagres.memory;

import io.chagres.memory.internal.Account;
import io.chagres.memory.internal.AllocationRefusedException;
import io.chagres.memory.internal.Allocator;
import io.chagres.memory.internal.Pool;
import io.chagres.memory.internal.Versions;
import io.chagres.memory.internal.limits.LimitGuard;
import io.chagres.memory.internal.limits.ProcessLimits;
import io.chagres.memory.internal.monitor.Watcher;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A named limit on native bytes. Budgets nest: a byte charged to one is charged to all its ancestors.
 * An allocation is charged at its pool size, at most a sixteenth (or 64 bytes) above what was asked
 * for. Any thread may call.
 */
public final class Budget implements AutoCloseable {
    private static volatile @Nullable Budget root;

    private final Account account;

    private Budget(Account account) {
        this.account = account;
    }

    /**
     * The budget of the whole process. Its limit is the system property {@code chagres.memory.limit},
     * else the container's or the machine's memory less the largest heap and an allowance for the JVM itself.
     */
    public static Budget root() {
        Budget existing = root;
        return existing != null ? existing : createRoot();
    }

    // Not a static initializer: a bad setting must give its own message, every time.
    private static synchronized Budget createRoot() {
        if (root == null) {
            Versions.requireOne();
            long limit = ProcessLimits.OF_THIS_PROCESS.rootLimit();
            Account top = Account.root(limit, LimitGuard.INSTANCE, budget -> ((Budget) budget).account);
            Watcher.start(top, () -> SnapshotBean.register(top));
            root = new Budget(top);
        }
        return root;
    }

    /** Bytes that wait in the pool for reuse. They count against the root's limit, but not as live. */
    public static long poolSize() {
        return Pool.bytes();
    }

    /** Gives all pooled memory back to the operating system. */
    public static void trimPool() {
        Pool.trim();
    }

    /** A budget inside this one. */
    public Budget child(String name, long limit) {
        return new Budget(account.child(name, limit));
    }

    /**
     * Charges bytes that are allocated elsewhere, such as shared memory or a device's queues.
     *
     * @throws BudgetExceededException if they do not fit
     */
    public Reservation reserve(long bytes) {
        if (bytes < 0) {
            throw new IllegalArgumentException("reserve: the size " + bytes + " is negative");
        }
        try {
            Allocator.reserve(account, bytes);
        } catch (AllocationRefusedException e) {
            throw new BudgetExceededException(e);
        }
        return new Reservation(account, bytes);
    }

    public String name() {
        return account.name();
    }

    public long limit() {
        return account.limit();
    }

    /** Bytes in use now, here and in all descendants. */
    public long live() {
        return account.live();
    }

    /** The most bytes that were ever live at once. */
    public long peak() {
        return account.peak();
    }

    Account account() {
        return account;
    }

    /**
     * Refuses further charges.
     *
     * @throws IllegalStateException if bytes are still live, or if this is the root
     */
    @Override
    public void close() {
        account.close();
    }

    @Override
    public String toString() {
        return account.toString();
    }

    /** A charge that lasts until it is closed. */
    public static final class Reservation implements AutoCloseable {
        private final Account account;
        private final long bytes;
        private final AtomicBoolean closed = new AtomicBoolean();

        private Reservation(Account account, long bytes) {
            this.account = account;
            this.bytes = bytes;
        }

        @Override
        public void close() {
            if (closed.compareAndSet(false, true)) {
                Allocator.unreserve(account, bytes);
            }
        }
    }
}
