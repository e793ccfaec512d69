package io.chagres.memory;

/** A value made of scoped memory, which {@link Scope#keep(Keepable)} can carry out of its scope. */
public interface Keepable {
    /** Replaces each segment that this value holds with {@code scope.keep(segment)}. */
    void moveOutOf(Scope scope);
}
