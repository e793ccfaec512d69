package io.chagres.memory;

import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** Carries a state from one pass of a loop to the next. A state lives in the scope of the pass that reads it. */
final class Iteration {
    private Iteration() {}

    static <T extends Keepable> T run(T first, Predicate<? super T> goOn, UnaryOperator<T> next) {
        ScopeStack stack = ScopeStack.ofThisThread();
        T state = first;
        Scope current = Scope.open();
        try {
            while (goOn.test(state)) {
                T following = next.apply(state);
                Scope finished = current;
                current = Scope.open();
                try (finished) {
                    // keep() moves memory to the enclosing scope, so reorder the stack: the new scope encloses the old.
                    stack.remove(finished, false);
                    stack.push(finished, false);
                    state = finished.keep(following);
                }
            }
            return current.keep(state);
        } finally {
            current.close();
        }
    }
}
