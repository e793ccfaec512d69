package io.chagres.tensor;

import io.chagres.memory.Keepable;
import io.chagres.memory.Scope;

/** The outcome of {@link Tensor#topK}: the values, and their positions as int64. */
public record TopK(Tensor values, Tensor indices) implements Keepable {
    @Override
    public void moveOutOf(Scope scope) {
        values.moveOutOf(scope);
        indices.moveOutOf(scope);
    }
}
