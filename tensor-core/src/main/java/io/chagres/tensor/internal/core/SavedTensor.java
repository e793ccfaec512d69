package io.chagres.tensor.internal.core;

import static io.chagres.tensor.internal.core.TensorInternals.detached;
import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.storageOf;

import io.chagres.tensor.Tensor;
import java.util.function.Supplier;

/**
 * A value that a derivative needs, which must still be what the forward pass saw. Its checksum is taken only once its
 * storage may change, so most values never need one.
 */
public final class SavedTensor implements Supplier<Tensor> {
    private final String operation;
    private final Tensor value;

    // Guarded by the storage's lock.
    private boolean hasChecksum;
    private long checksum;

    private SavedTensor(String operation, Tensor value) {
        this.operation = operation;
        this.value = value;
    }

    public static SavedTensor of(String operation, Tensor value) {
        SavedTensor saved = new SavedTensor(operation, detached(value));
        storageOf(value).watch(saved);
        return saved;
    }

    /** The storage calls this, under its lock, while the value is still the one that was saved. */
    void takeChecksum() {
        checksum = Checksum.of(value);
        hasChecksum = true;
    }

    @Override
    public Tensor get() {
        if (!storageOf(value).isOpen() || !storageOf(value).isReachable()) {
            value.requireOpen("backward of " + operation);
        }
        long expected;
        synchronized (storageOf(value)) {
            if (!hasChecksum) {
                return value;
            }
            expected = checksum;
        }
        if (Checksum.of(value) != expected) {
            throw new IllegalStateException("backward: " + operation + " needs a " + layoutOf(value)
                    + " value that has been written in place since. Write after backward(), or to a copy().");
        }
        return value;
    }
}
