package io.chagres.memory.internal;

import io.chagres.ffi.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One allocation from the operating system, and a count of the scopes and loans that hold it. When the
 * last lets go, it is uncharged and goes to the pool. Any thread may call.
 */
public final class Block {
    /** All blocks, by address. A block stays listed while it is pooled, so reuse costs no update. */
    private static final ConcurrentSkipListMap<Long, Block> ALL = new ConcurrentSkipListMap<>();

    private final NativeMemory memory;
    private final @Nullable MemorySegment adopted;
    private final boolean reusable;
    private final AtomicInteger holds = new AtomicInteger();

    /** Who is charged for it, or was last while it is pooled. */
    private @Nullable Account account;

    private @Nullable Lifetime owner;
    private boolean reused;

    /** An action that closes each cached registration. The set is its own lock, which is never held while one runs. */
    private final Set<Runnable> registrations = HashSet.newHashSet(0);

    Block(NativeMemory memory, @Nullable MemorySegment adopted, boolean reusable) {
        this.memory = memory;
        this.adopted = adopted;
        this.reusable = reusable;
        ALL.put(address(), this);
    }

    /** The block that a segment lies in, or null if it is not our memory. */
    public static @Nullable Block containing(MemorySegment segment) {
        var entry = segment.isNative() ? ALL.floorEntry(segment.address()) : null;
        if (entry == null) {
            return null;
        }
        Block block = entry.getValue();
        return segment.byteSize() <= block.size() - (segment.address() - block.address()) ? block : null;
    }

    /** Those in use and those in the pool. */
    static Collection<Block> all() {
        return ALL.values();
    }

    /** Whether any block shares a byte with a native segment that is not empty. */
    static boolean overlaps(MemorySegment segment) {
        var entry = ALL.lowerEntry(segment.address() + segment.byteSize());
        return entry != null && entry.getKey() + entry.getValue().size() > segment.address();
    }

    /** Starts a new use, with one hold, after {@code chargedTo} was charged for {@link #size}. */
    Block startUse(Account chargedTo) {
        chargedTo.notePeak();
        account = chargedTo;
        holds.set(1);
        return this;
    }

    /** Adds a hold, unless the lifetime of {@code view} has ended and the block may be someone else's. */
    public boolean retainFor(MemorySegment view) {
        int count;
        do {
            count = holds.get();
            if (count == 0) {
                return false;
            }
        } while (!holds.compareAndSet(count, count + 1));
        // A scope invalidates its views before it lets go, so a view that is alive now was never stale.
        if (view.scope().isAlive()) {
            return true;
        }
        release();
        return false;
    }

    void release() {
        if (holds.decrementAndGet() != 0) {
            return;
        }
        Account charged = Objects.requireNonNull(account);
        owner = null;
        reused = true;
        try {
            if (!reusable || !Pool.offer(this, charged.top())) {
                free();
            }
        } finally {
            charged.release(size());
        }
    }

    /**
     * Notes a registration that outlasts the block's present use, and counts it as pinned for the root budget. The
     * caller holds a loan. Before the block returns to the system, {@code unpin} is run on the thread that frees it.
     *
     * @return what to run, once, when the registration has been closed
     */
    public Runnable pinUntilFreed(long bytes, Runnable unpin) {
        ByteCounter pinned = Objects.requireNonNull(account).top().pinned;
        pinned.add(bytes);
        synchronized (registrations) {
            registrations.add(unpin);
        }
        return () -> {
            pinned.add(-bytes);
            synchronized (registrations) {
                registrations.remove(unpin);
            }
        };
    }

    /** All of the block, unless it was adopted: only pages that we allocated are sure to stay the same until freed. */
    public @Nullable MemorySegment pinnable() {
        return reusable ? memory.unguarded() : null;
    }

    void free() {
        List<Runnable> unpins;
        synchronized (registrations) {
            unpins = List.copyOf(registrations);
        }
        unpins.forEach(Runnable::run);
        ALL.remove(address());
        memory.free();
    }

    public NativeMemory memory() {
        return memory;
    }

    /** The user's own segment, if this block is an adopted arena. */
    @Nullable
    MemorySegment adopted() {
        return adopted;
    }

    public long address() {
        return memory.unguarded().address();
    }

    long size() {
        return memory.unguarded().byteSize();
    }

    /** The scope that took it last. */
    public @Nullable Lifetime owner() {
        return owner;
    }

    void ownedBy(Lifetime scope) {
        owner = scope;
    }

    @Nullable
    public Account account() {
        return account;
    }

    /** Whether its present use took it from the pool, and not from the system. */
    public boolean isReused() {
        return reused;
    }

    boolean isHeld() {
        return holds.get() > 0;
    }
}
