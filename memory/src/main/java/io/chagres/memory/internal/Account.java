package io.chagres.memory.internal;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The counts behind a budget. It allocates nothing. Any thread may call. */
public final class Account {
    public static final String LIMIT_SETTING = "chagres.memory.limit";

    private static volatile @Nullable Function<Object, Account> ofBudget;

    /** The part of the live bytes that is allocated elsewhere. */
    final ByteCounter reserved;

    public final ByteCounter pinned;
    public final ByteCounter mapped;

    public final SystemMemory system;

    private final String name;
    private final long limit;
    private final @Nullable Account parent;
    private final Set<Account> children = ConcurrentHashMap.newKeySet();
    private final AtomicLong live = new AtomicLong();
    private final AtomicLong peak = new AtomicLong();
    private volatile boolean closed;

    private Account(String name, long limit, @Nullable Account parent, SystemMemory system) {
        this.system = system;
        this.name = name;
        this.limit = limit;
        this.parent = parent;
        reserved = new ByteCounter(parent == null ? null : parent.reserved);
        pinned = new ByteCounter(parent == null ? null : parent.pinned);
        mapped = new ByteCounter(parent == null ? null : parent.mapped);
    }

    /**
     * The top account, which is made once.
     *
     * @param accounts gives the account of a public {@code Budget}
     */
    public static Account root(long limit, SystemMemory system, Function<Object, Account> accounts) {
        ofBudget = accounts;
        return new Account("root", limit, null, system);
    }

    /** The account of a public {@code Budget}. This package lies below the API, and so cannot name that type. */
    public static Account of(Object budget) {
        return Objects.requireNonNull(ofBudget).apply(budget);
    }

    public Account child(String childName, long childLimit) {
        if (childLimit < 0) {
            throw new IllegalArgumentException("child: the limit of '" + childName + "' is negative: " + childLimit);
        }
        checkOpen();
        Account child = new Account(childName, childLimit, this, system);
        children.add(child);
        return child;
    }

    /** Charges this account and all its ancestors, and returns null. If one is full, it charges none and returns that one. */
    @Nullable
    Account tryCharge(long bytes) {
        checkOpen();
        long before;
        do {
            before = live.get();
            if (bytes > limit - before) {
                return this;
            }
        } while (!live.compareAndSet(before, before + bytes));
        boolean charged = false;
        try {
            Account full = parent == null ? null : parent.tryCharge(bytes);
            charged = full == null;
            return full;
        } finally {
            if (!charged) {
                live.addAndGet(-bytes);
            }
        }
    }

    /** Raises the peak. This is separate from charging, because the system may still refuse memory that was charged. */
    void notePeak() {
        for (Account account = this; account != null; account = account.parent) {
            long now = account.live.get();
            if (now > account.peak.get()) {
                account.peak.accumulateAndGet(now, Math::max);
            }
        }
    }

    void release(long bytes) {
        for (Account account = this; account != null; account = account.parent) {
            account.live.addAndGet(-bytes);
        }
    }

    /** Why {@code bytes} more do not fit, and what to do. */
    String refusal(long bytes) {
        String remedy = parent == null ? "raise -D" + LIMIT_SETTING : "raise that budget";
        return "allocate: cannot take " + Sizes.format(bytes) + " from " + this + largestChildren() + largestOwners()
                + ". Close scopes sooner or " + remedy + ".";
    }

    /** A clause for a message that names the largest owners, or nothing if there are none. */
    public String largestOwners() {
        String list = Census.of(this).owners().stream()
                .limit(5)
                .map(owner -> owner.name() + " " + Sizes.format(owner.bytes()))
                .collect(Collectors.joining(", "));
        return list.isEmpty() ? "" : "; the largest owners are " + list;
    }

    private String largestChildren() {
        record Use(String name, long bytes) {}
        String list = children.stream()
                .map(child -> new Use(child.name, child.live()))
                .filter(use -> use.bytes > 0)
                .sorted(Comparator.comparingLong(Use::bytes).reversed())
                .limit(5)
                .map(use -> "'" + use.name + "' " + Sizes.format(use.bytes))
                .collect(Collectors.joining(", "));
        return list.isEmpty() ? "" : "; its largest parts are " + list;
    }

    public void close() {
        if (parent == null) {
            throw new IllegalStateException("close: the root budget lives as long as the process");
        }
        closed = true;
        long leaked = live();
        if (leaked != 0) {
            throw new IllegalStateException("close: budget '" + name + "' still has " + Sizes.format(leaked) + " live"
                    + largestChildren() + largestOwners() + ". Close its scopes and reservations first.");
        }
        parent.children.remove(this);
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException("budget '" + name + "' is closed");
        }
    }

    boolean isWithin(Account other) {
        return equals(other) || (parent != null && parent.isWithin(other));
    }

    @Nullable
    Account parent() {
        return parent;
    }

    public List<Account> children() {
        return children.stream().sorted(Comparator.comparing(Account::name)).toList();
    }

    public Account top() {
        return parent == null ? this : parent.top();
    }

    public String name() {
        return name;
    }

    public long limit() {
        return limit;
    }

    public long live() {
        return live.get();
    }

    public long peak() {
        return peak.get();
    }

    @Override
    public String toString() {
        return "budget '" + name + "' (" + Sizes.format(live()) + " of " + Sizes.format(limit) + " in use)";
    }
}
