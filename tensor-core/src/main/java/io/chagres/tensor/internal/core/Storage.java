package io.chagres.tensor.internal.core;

import io.chagres.memory.Scope;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The bytes that a tensor and all its views share, with their lifetime and the values that backward passes need of them. */
public final class Storage {
    private static final Thread STRANGER = new Thread(null, () -> {}, "chagres-stranger", 0, false);
    private static final int FIRST_SWEEP = 64;

    private MemorySegment bytes;
    private @Nullable Scope scope;
    /** Whether code outside this package holds the memory, and so may write to it at any time. */
    private volatile boolean exposed;

    /** The saved values that have no checksum yet. Only a history keeps one alive. */
    private volatile @Nullable List<WeakReference<SavedTensor>> watched;

    private int nextSweep;

    private Storage(MemorySegment bytes, @Nullable Scope scope) {
        this.bytes = bytes;
        this.scope = scope;
    }

    /** Allocates in the thread's innermost scope. */
    public static Storage allocate(long byteSize, boolean zeroed) {
        Scope scope = Scope.current();
        return new Storage(zeroed ? scope.allocate(byteSize) : scope.allocateUninitialized(byteSize), scope);
    }

    public MemorySegment bytes() {
        return bytes;
    }

    /** The caller's memory, under the lifetime that it came with. */
    public static Storage wrap(MemorySegment bytes) {
        Storage storage = new Storage(bytes, Scope.ownerOf(bytes).orElse(null));
        storage.exposed = true;
        return storage;
    }

    /** The scope, or words for memory that has none, to name in messages. */
    public Object scope() {
        return scope != null ? scope : "the arena of its wrapped memory";
    }

    public boolean isConfined() {
        return !bytes.isAccessibleBy(STRANGER);
    }

    public boolean isOpen() {
        return bytes.scope().isAlive();
    }

    public boolean isReachable() {
        return bytes.isAccessibleBy(Thread.currentThread());
    }

    /** Only for the message: the JDK checks both again at every access. */
    public void check(String operation) {
        if (!isOpen()) {
            throw new IllegalStateException(operation + ": the tensor belongs to " + scope()
                    + ", which is closed. Carry a result out with scope.keep(tensor) before its scope closes.");
        }
        if (!isReachable()) {
            throw new WrongThreadException(operation + ": thread '"
                    + Thread.currentThread().getName() + "' cannot use a tensor of " + scope()
                    + ". Make it in Scope.openShared(), or outside any scope.");
        }
    }

    /** Has the value's checksum taken before these bytes can change. */
    synchronized void watch(SavedTensor value) {
        if (exposed) {
            value.takeChecksum();
            return;
        }
        List<WeakReference<SavedTensor>> values = watched;
        if (values == null) {
            values = new ArrayList<>(2);
            watched = values;
            nextSweep = FIRST_SWEEP;
        } else if (values.size() >= nextSweep) {
            values.removeIf(reference -> reference.refersTo(null));
            nextSweep = Math.max(FIRST_SWEEP, 2 * values.size());
        }
        values.add(new WeakReference<>(value));
    }

    public void beforeWrite() {
        if (watched != null) {
            takeChecksums();
        }
    }

    /** Call it before handing the memory out. */
    public void expose() {
        if (!exposed) {
            synchronized (this) {
                takeChecksums();
                exposed = true;
            }
        }
    }

    private synchronized void takeChecksums() {
        List<WeakReference<SavedTensor>> values = watched;
        if (values == null) {
            return;
        }
        for (WeakReference<SavedTensor> reference : values) {
            SavedTensor value = reference.get();
            if (value != null) {
                value.takeChecksum();
            }
        }
        watched = null;
    }

    public void moveOutOf(Scope from) {
        check("keep");
        MemorySegment kept = from.keep(bytes);
        if (!kept.scope().equals(bytes.scope())) {
            bytes = kept;
            scope = Scope.ownerOf(kept).orElse(scope);
        }
    }
}
