package io.chagres.tensor;

import io.chagres.memory.Scope;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The bytes that a tensor and all its views share, with their lifetime and a count of in-place writes. */
final class Storage {
    private static final Thread STRANGER = new Thread(null, () -> {}, "chagres-stranger", 0, false);

    private MemorySegment bytes;
    private @Nullable Scope scope;
    private long writes;

    private Storage(MemorySegment bytes, @Nullable Scope scope) {
        this.bytes = bytes;
        this.scope = scope;
    }

    /** Allocates in the thread's innermost scope. */
    static Storage allocate(long byteSize, boolean zeroed) {
        Scope scope = Scope.current();
        return new Storage(zeroed ? scope.allocate(byteSize) : scope.allocateUninitialized(byteSize), scope);
    }

    MemorySegment bytes() {
        return bytes;
    }

    /** The caller's memory, under the lifetime that it came with. */
    static Storage wrap(MemorySegment bytes) {
        return new Storage(bytes, Scope.ownerOf(bytes).orElse(null));
    }

    /** The scope, or words for memory that has none, to name in messages. */
    Object scope() {
        return scope != null ? scope : "the arena of its wrapped memory";
    }

    boolean isConfined() {
        return !bytes.isAccessibleBy(STRANGER);
    }

    boolean isOpen() {
        return bytes.scope().isAlive();
    }

    boolean isReachable() {
        return bytes.isAccessibleBy(Thread.currentThread());
    }

    /** Only for the message: the JDK checks both again at every access. */
    void check(String operation) {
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

    long writes() {
        return writes;
    }

    void countWrite() {
        writes++;
    }

    void moveOutOf(Scope from) {
        check("keep");
        MemorySegment kept = from.keep(bytes);
        if (!kept.scope().equals(bytes.scope())) {
            bytes = kept;
            scope = Scope.ownerOf(kept).orElse(scope);
        }
    }
}
