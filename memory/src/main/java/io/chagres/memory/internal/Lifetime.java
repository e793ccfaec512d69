package io.chagres.memory.internal;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The blocks that a scope holds, and the arena that guards the views of them. The arena allocates
 * nothing: it is there for the JDK's checks of thread and liveness. Methods take the scope in order to
 * name it in errors.
 */
@SuppressWarnings("MustBeClosedChecker") // close() closes the arena.
public final class Lifetime {
    private static final AtomicLong IDS = new AtomicLong();

    private final long id = IDS.getAndIncrement();
    private final @Nullable Arena arena;
    private final @Nullable Thread confinedTo;
    private final List<Block> blocks = new ArrayList<>();

    private Lifetime(@Nullable Arena arena, @Nullable Thread confinedTo) {
        this.arena = arena;
        this.confinedTo = confinedTo;
    }

    public static Lifetime confined() {
        return new Lifetime(Arena.ofConfined(), Thread.currentThread());
    }

    public static Lifetime shared() {
        return new Lifetime(Arena.ofShared(), null);
    }

    /** The lifetime in which each block lasts as long as it is reachable. */
    public static Lifetime automatic() {
        return new Lifetime(null, null);
    }

    public boolean isOpen() {
        return arena == null || arena.scope().isAlive();
    }

    /** Throws unless this thread may use the scope now. */
    public void check(String operation, Object scope) {
        checkThread(operation, scope);
        if (!isOpen()) {
            throw new IllegalStateException(operation + ": " + scope + " is closed");
        }
    }

    private void checkThread(String operation, Object scope) {
        if (confinedTo != null && !confinedTo.equals(Thread.currentThread())) {
            throw new WrongThreadException(operation + ": thread '"
                    + Thread.currentThread().getName() + "' cannot use " + scope + "; use Scope.openShared()");
        }
    }

    /** Whether {@code segment}, which lies in {@code block}, ends when this lifetime does. */
    public boolean guards(MemorySegment segment, Block block, Object scope) {
        return arena != null
                && (block.adopted() != null
                        ? scope.equals(block.owner())
                        : arena.scope().equals(segment.scope()));
    }

    /** Takes over one hold on a block, even if it throws, and returns a view of a range of it. */
    public MemorySegment hold(Block block, long offset, long size, Object scope) {
        if (arena == null) {
            block.ownedBy(scope);
            return Garbage.view(block, offset, size);
        }
        if (confinedTo != null) {
            return add(arena, block, offset, size, scope);
        }
        synchronized (this) {
            return add(arena, block, offset, size, scope);
        }
    }

    private MemorySegment add(Arena guard, Block block, long offset, long size, Object scope) {
        if (!guard.scope().isAlive()) {
            block.release();
            throw new IllegalStateException("allocate: " + scope + " is closed");
        }
        blocks.add(block);
        block.ownedBy(scope);
        MemorySegment adopted = block.adopted();
        return adopted != null ? adopted.asSlice(offset, size) : block.memory().view(offset, size, guard);
    }

    public void close(Object scope) {
        if (arena == null) {
            throw new IllegalStateException("close: the automatic scope is freed by the garbage collector");
        }
        checkThread("close", scope);
        if (confinedTo != null) {
            end(arena, scope);
            return;
        }
        synchronized (this) {
            end(arena, scope);
        }
    }

    private void end(Arena guard, Object scope) {
        if (!guard.scope().isAlive()) {
            return;
        }
        try {
            guard.close();
        } catch (IllegalStateException e) {
            throw new IllegalStateException(
                    "close: " + scope + " stays open, because a native call is using its memory", e);
        }
        for (int i = 0; i < blocks.size(); i++) {
            blocks.get(i).release();
        }
        blocks.clear();
    }

    @Override
    public String toString() {
        if (arena == null) {
            return "the automatic scope";
        }
        return confinedTo == null ? "shared scope " + id : "scope " + id + " of thread '" + confinedTo.getName() + "'";
    }
}
