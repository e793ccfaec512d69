package io.chagres.memory.internal;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The blocks that a scope holds, and the arena that guards the views of them. The arena allocates
 * nothing: it is there for the JDK's checks of thread and liveness.
 */
@SuppressWarnings("MustBeClosedChecker") // close() closes the arena.
public final class Lifetime {
    public static final String TRACE_SETTING = "chagres.memory.traceScopes";
    public static final boolean TRACING = Boolean.getBoolean(TRACE_SETTING);

    private static final String SCOPE_CLASS = "io.chagres.memory.Scope";
    private static final AtomicLong IDS = new AtomicLong();

    public enum Kind {
        CONFINED,
        SHARED,
        /** Each block lasts as long as it is reachable. */
        AUTOMATIC
    }

    private final long id = IDS.getAndIncrement();
    private final @Nullable String name;
    private final @Nullable Arena arena;
    private final @Nullable Thread confinedTo;
    private final List<Block> blocks = new ArrayList<>();
    private final @Nullable Throwable opening;

    /** Weak, because a lifetime stays reachable through its blocks. A shared scope that gets collected while open has leaked. */
    private final @Nullable WeakReference<Object> sharedScope;

    private final @Nullable Object scope;
    private boolean reported;

    public Lifetime(Kind kind, @Nullable String name, Object scope) {
        this.name = name;
        this.scope = kind == Kind.SHARED ? null : scope;
        sharedScope = kind == Kind.SHARED ? new WeakReference<>(scope) : null;
        arena = kind == Kind.CONFINED ? Arena.ofConfined() : kind == Kind.SHARED ? Arena.ofShared() : null;
        confinedTo = kind == Kind.CONFINED ? Thread.currentThread() : null;
        opening = TRACING && arena != null ? new Throwable() : null;
    }

    /** The public {@code Scope} in front of this, or null once a shared one has become unreachable. */
    public @Nullable Object scope() {
        return sharedScope != null ? sharedScope.get() : scope;
    }

    public boolean isOpen() {
        return arena == null || arena.scope().isAlive();
    }

    public boolean needsClosing() {
        return arena != null && isOpen();
    }

    /** Whether it is open and nobody is left to close it. */
    boolean isLeaked() {
        boolean abandoned =
                confinedTo != null ? !confinedTo.isAlive() : sharedScope != null && sharedScope.refersTo(null);
        return abandoned && isOpen();
    }

    /** Whether it has leaked and was not reported yet; it then counts as reported. Only the watcher calls it. */
    public boolean isNewlyLeaked() {
        if (reported || !isLeaked()) {
            return false;
        }
        reported = true;
        return true;
    }

    /** Throws unless this thread may use the scope now. */
    public void check(String operation) {
        checkThread(operation);
        if (!isOpen()) {
            throw new IllegalStateException(operation + ": " + this + " is closed");
        }
    }

    private void checkThread(String operation) {
        if (confinedTo != null && !confinedTo.equals(Thread.currentThread())) {
            throw new WrongThreadException(operation + ": thread '"
                    + Thread.currentThread().getName() + "' cannot use " + this + "; use Scope.openShared()");
        }
    }

    /** Whether {@code segment}, which lies in {@code block}, ends when this lifetime does. */
    public boolean guards(MemorySegment segment, Block block) {
        return arena != null
                && (block.adopted() != null
                        ? equals(block.owner())
                        : arena.scope().equals(segment.scope()));
    }

    /** Takes over one hold on a block, even if it throws, and returns a view of a range of it. */
    public MemorySegment hold(Block block, long offset, long size) {
        if (arena == null) {
            block.ownedBy(this);
            return CollectedMemory.view(block, offset, size);
        }
        if (confinedTo != null) {
            return add(arena, block, offset, size);
        }
        synchronized (this) {
            return add(arena, block, offset, size);
        }
    }

    private MemorySegment add(Arena guard, Block block, long offset, long size) {
        if (!guard.scope().isAlive()) {
            block.release();
            throw new IllegalStateException("allocate: " + this + " is closed");
        }
        blocks.add(block);
        block.ownedBy(this);
        MemorySegment adopted = block.adopted();
        return adopted != null ? adopted.asSlice(offset, size) : block.memory().view(offset, size, guard);
    }

    public void close() {
        if (arena == null) {
            throw new IllegalStateException("close: the automatic scope is freed by the garbage collector");
        }
        checkThread("close");
        if (confinedTo != null) {
            end(arena);
            return;
        }
        synchronized (this) {
            end(arena);
        }
    }

    private void end(Arena guard) {
        if (!guard.scope().isAlive()) {
            return;
        }
        try {
            guard.close();
        } catch (IllegalStateException e) {
            throw new IllegalStateException(
                    "close: " + this + " stays open, because a native call is using its memory", e);
        }
        for (int i = 0; i < blocks.size(); i++) {
            blocks.get(i).release();
        }
        blocks.clear();
    }

    /** The stack of the call that opened the scope, a frame to a line, if that was recorded. */
    public String openedAt() {
        return opening == null
                ? ""
                : Arrays.stream(opening.getStackTrace())
                        .dropWhile(frame -> frame.getClassName().equals(Lifetime.class.getName())
                                || frame.getClassName().equals(SCOPE_CLASS))
                        .map(StackTraceElement::toString)
                        .collect(Collectors.joining("\n"));
    }

    /** Its name in a list of who holds memory. */
    String asOwner() {
        return this + (isLeaked() ? " (leaked)" : isOpen() ? "" : " (closed, but on loan)");
    }

    @Override
    public String toString() {
        if (name != null) {
            return "scope '" + name + "'";
        }
        if (arena == null) {
            return "the automatic scope";
        }
        return confinedTo == null ? "shared scope " + id : "scope " + id + " of thread '" + confinedTo.getName() + "'";
    }
}
