package io.chagres.memory;

import io.chagres.memory.internal.Account;
import io.chagres.memory.internal.AllocationRefusedException;
import io.chagres.memory.internal.Allocator;
import io.chagres.memory.internal.Block;
import io.chagres.memory.internal.Lifetime;
import io.chagres.memory.internal.Slab;
import io.chagres.memory.internal.jfr.Trace;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.lang.ref.Reference;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A lifetime for native memory. Results belong to the thread's innermost open scope, and closing it
 * makes every use of them throw.
 *
 * <p>{@link #open()} is the cheap kind, for one thread. A {@linkplain #openShared() shared} scope works
 * from any thread, but closing it takes tens of microseconds. Outside all scopes a thread is in the
 * automatic scope, whose memory works from any thread and is freed by the garbage collector.
 */
public final class Scope implements SegmentAllocator, AutoCloseable {
    static final Scope AUTOMATIC = new Scope(null, false, null, Lifetime.Kind.AUTOMATIC);

    private final boolean detached;
    private final @Nullable Budget budget;
    private final Lifetime lifetime;

    private Scope(@Nullable String name, boolean detached, @Nullable Budget budget, Lifetime.Kind kind) {
        this.detached = detached;
        this.budget = budget;
        this.lifetime = new Lifetime(kind, name, this);
    }

    /** Opens a scope for this thread alone, on the budget of the scope around it. */
    public static Scope open() {
        ScopeStack stack = ScopeStack.ofThisThread();
        return push(stack, null, stack.innermost().budget(), Lifetime.Kind.CONFINED);
    }

    /** Like {@link #open()}, with a name for errors and for the snapshot, which adds up the scopes of one name. */
    public static Scope open(String name) {
        ScopeStack stack = ScopeStack.ofThisThread();
        return push(stack, name, stack.innermost().budget(), Lifetime.Kind.CONFINED);
    }

    /** Opens a scope for this thread alone. */
    public static Scope open(Budget budget) {
        return push(ScopeStack.ofThisThread(), null, budget, Lifetime.Kind.CONFINED);
    }

    /** Opens a scope that any thread may use, {@linkplain #enter enter} and close. This thread is in it. */
    public static Scope openShared() {
        return openShared(current().budget());
    }

    /** Like {@link #openShared()}, on the given budget. */
    public static Scope openShared(Budget budget) {
        return push(ScopeStack.ofThisThread(), null, budget, Lifetime.Kind.SHARED);
    }

    /** Opens a shared scope that no thread is in, for an object that owns its memory. */
    public static Scope openDetached(String name, Budget budget) {
        return new Scope(name, true, budget, Lifetime.Kind.SHARED);
    }

    private static Scope push(ScopeStack stack, @Nullable String name, Budget budget, Lifetime.Kind kind) {
        Scope scope = new Scope(name, false, budget, kind);
        stack.push(scope, false);
        return scope;
    }

    /**
     * Runs a loop whose state goes from one pass to the next, in flat memory. Each pass has a scope of its own, for this
     * thread alone, and all that it made is freed when it ends, apart from the state that it returns. That is freed when a
     * later pass no longer returns it. Nothing is copied, and {@code first} stays in its own scope.
     *
     * @param goOn asked before each pass, in the scope of that pass
     * @return the last state, in the caller's scope
     */
    public static <T extends Keepable> T iterate(T first, Predicate<? super T> goOn, UnaryOperator<T> next) {
        return Iteration.run(first, goOn, next);
    }

    /**
     * Like {@link #iterate(Keepable, Predicate, UnaryOperator)}, for a number of passes.
     *
     * @throws IllegalArgumentException if that is negative
     */
    public static <T extends Keepable> T iterate(T first, long passes, UnaryOperator<T> next) {
        if (passes < 0) {
            throw new IllegalArgumentException("iterate: the number of passes, " + passes + ", is negative");
        }
        long[] left = {passes};
        return Iteration.run(first, _ -> left[0]-- > 0, next);
    }

    /** This thread's innermost scope. It is not the caller's to close. */
    public static Scope current() {
        return ScopeStack.ofThisThread().innermost();
    }

    /** The scope whose memory the collector frees. {@linkplain #enter Enter} it to allocate there from inside another. */
    public static Scope automatic() {
        return AUTOMATIC;
    }

    /** The scope that owns a live segment or a slice of one; empty for memory that is not ours, or whose scope has leaked. */
    public static Optional<Scope> ownerOf(MemorySegment segment) {
        Block block = segment.scope().isAlive() ? Block.containing(segment) : null;
        Lifetime owner = block == null ? null : block.owner();
        return Optional.ofNullable(owner == null ? null : (Scope) owner.scope());
    }

    /** The budget that this scope's allocations are charged to. */
    public Budget budget() {
        return budget != null ? budget : Budget.root();
    }

    public boolean isOpen() {
        return lifetime.isOpen();
    }

    /**
     * Allocates zeroed memory, aligned to at least 64 bytes.
     *
     * @throws BudgetExceededException if it does not fit
     */
    @Override
    public MemorySegment allocate(long byteSize, long byteAlignment) {
        return take(byteSize, byteAlignment, true);
    }

    /** Allocates without zeroing, for a caller that writes every byte before anything reads it. */
    public MemorySegment allocateUninitialized(long byteSize) {
        return take(byteSize, 1, false);
    }

    private MemorySegment take(long size, long alignment, boolean zeroed) {
        lifetime.check("allocate");
        Account account = budget().account();
        try {
            if (Slab.suits(size, alignment) && this == AUTOMATIC) {
                return Slab.cut(account, lifetime, size, zeroed);
            }
            Trace.Span span = Trace.ALLOCATION.begin(size);
            Block block = Allocator.allocate(account, size, alignment, zeroed);
            if (span != null) {
                span.end(block.isReused() ? "pool" : "system", size, account.name());
            }
            return lifetime.hold(block, -block.address() & (alignment - 1), size);
        } catch (AllocationRefusedException e) {
            throw new BudgetExceededException(e);
        }
    }

    /**
     * Carries memory out of this scope, with no copy, into the scope around it on this thread. It
     * stays charged to the budget that it came from.
     *
     * @return a view with the longer lifetime, or the same segment if it is not this scope's
     */
    public MemorySegment keep(MemorySegment segment) {
        lifetime.check("keep");
        Block block = Block.containing(segment);
        if (block == null || !lifetime.guards(segment, block)) {
            return segment;
        }
        Scope target = ScopeStack.ofThisThread().around(this);
        if (segment.byteSize() == 0) {
            return target.allocate(0); // Its address may be the start of a neighbour.
        }
        if (!block.retainFor(segment)) {
            throw new IllegalStateException("keep: " + this + " was closed meanwhile");
        }
        MemorySegment kept = target.lifetime.hold(block, segment.address() - block.address(), segment.byteSize());
        return segment.isReadOnly() ? kept.asReadOnly() : kept;
    }

    /** Carries a value, such as a tensor, out of this scope into the one around it, and returns it. */
    public <T extends Keepable> T keep(T value) {
        lifetime.check("keep");
        value.moveOutOf(this);
        return value;
    }

    /**
     * Takes over a shared arena so that {@code segment}, which came from it, can be lent to devices and
     * peers. The segment is charged to this scope's budget. From now on only this scope may close the
     * arena; it does so when it has closed itself and the last loan has ended.
     *
     * @return {@code segment}
     */
    public MemorySegment adopt(Arena arena, MemorySegment segment) {
        lifetime.check("adopt");
        if (this == AUTOMATIC) {
            throw new IllegalStateException("adopt: the automatic scope never closes; open a scope first");
        }
        try {
            lifetime.hold(Allocator.adopt(budget().account(), arena, segment), 0, segment.byteSize());
        } catch (AllocationRefusedException e) {
            throw new BudgetExceededException(e);
        }
        return segment;
    }

    /**
     * Takes over memory that a native library allocated, and charges it to this scope's budget. Once the scope has ended
     * and the last loan with it, {@code release} runs, on any thread. If this method throws, it has run already.
     *
     * @return a view that ends with this scope, to use in place of {@code segment}
     */
    public MemorySegment adopt(MemorySegment segment, Runnable release) {
        Block block;
        try {
            lifetime.check("adopt");
            block = Allocator.adopt(budget().account(), segment, release);
        } catch (AllocationRefusedException e) {
            release.run();
            throw new BudgetExceededException(e);
        } catch (RuntimeException | Error e) {
            release.run();
            throw e;
        }
        return lifetime.hold(block, 0, segment.byteSize());
    }

    /** Makes this the innermost scope of the calling thread, until the entry is closed. */
    public Entry enter() {
        lifetime.check("enter");
        ScopeStack.ofThisThread().push(this, true);
        return new Entry(this);
    }

    /**
     * Invalidates this scope's memory at once, without blocking. Memory on loan is freed when the loan
     * ends. Closing twice does nothing.
     *
     * @throws WrongThreadException if the scope is confined to another thread
     * @throws IllegalStateException if another thread is using its memory in a system call
     */
    @Override
    public void close() {
        try {
            lifetime.close();
        } finally {
            Reference.reachabilityFence(this); // Otherwise it could be collected while it closes, and look leaked.
        }
        if (!detached) {
            ScopeStack.ofThisThread().remove(this, false);
        }
    }

    @Override
    public String toString() {
        return lifetime.toString();
    }

    /** One thread's stay in a scope. Closing it leaves the scope open. */
    public static final class Entry implements AutoCloseable {
        private final Scope scope;
        private final Thread thread = Thread.currentThread();
        private boolean closed;

        private Entry(Scope scope) {
            this.scope = scope;
        }

        @Override
        public void close() {
            if (!Thread.currentThread().equals(thread)) {
                throw new WrongThreadException(
                        "close: thread '" + thread.getName() + "' entered " + scope + ", and only it can leave");
            }
            if (!closed) {
                closed = true;
                ScopeStack.ofThisThread().remove(scope, true);
            }
        }
    }
}
