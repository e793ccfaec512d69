package io.chagres.tensor;

/** A value that a derivative needs, which must still be what the forward pass saw. */
final class Saved {
    private final String operation;
    private final Tensor value;
    private final long writes;

    Saved(String operation, Tensor value) {
        this.operation = operation;
        this.value = value.detached();
        this.writes = value.storage.writes();
    }

    int rank() {
        return value.ndim();
    }

    Tensor get() {
        value.requireOpen("backward of " + operation);
        if (value.storage.writes() != writes) {
            throw new IllegalStateException("backward: " + operation + " needs a " + value.layout
                    + " value that has been written in place since. Write after backward(), or to a copy().");
        }
        return value;
    }
}
