package io.chagres.memory;

import java.util.ArrayList;
import java.util.List;

/** The scopes that one thread is in, outermost first. Only that thread uses it. */
final class ScopeStack {
    private static final ThreadLocal<ScopeStack> OF_THREAD = ThreadLocal.withInitial(ScopeStack::new);

    /** {@code entered} tells a visit through {@link Scope#enter} from the thread having opened the scope. */
    private record Frame(Scope scope, boolean entered) {
        /** A thread that entered a scope stays in it once it closes, so that allocating throws. One that opened it has left. */
        boolean counts() {
            return entered || scope.isOpen();
        }
    }

    private final List<Frame> frames = new ArrayList<>();

    static ScopeStack ofThisThread() {
        return OF_THREAD.get();
    }

    void push(Scope scope, boolean entered) {
        frames.add(new Frame(scope, entered));
    }

    /** Removes the innermost such frame, wherever it is: scopes may close in any order. */
    void remove(Scope scope, boolean entered) {
        for (int i = frames.size() - 1; i >= 0; i--) {
            Frame frame = frames.get(i);
            if (frame.scope == scope && frame.entered == entered) {
                frames.remove(i);
                return;
            }
        }
    }

    Scope innermost() {
        while (!frames.isEmpty() && !frames.getLast().counts()) {
            frames.removeLast();
        }
        return frames.isEmpty() ? Scope.AUTOMATIC : frames.getLast().scope;
    }

    /** The scope around {@code scope} on this thread, or the innermost if the thread is not in it. */
    Scope around(Scope scope) {
        Scope around = Scope.AUTOMATIC;
        for (Frame frame : frames) {
            if (frame.scope == scope) {
                break;
            }
            if (frame.counts()) {
                around = frame.scope;
            }
        }
        return around;
    }
}
