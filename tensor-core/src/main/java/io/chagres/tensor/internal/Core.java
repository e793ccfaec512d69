package io.chagres.tensor.internal;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the primitives of layers need of the tensor package, and users must not see. Any thread may call. */
public interface Core {
    Core INSTANCE = load();

    /** Given the slope of a result, says what the slope of each input is. Only inputs with a history are asked for. */
    interface Derivatives {
        IntFunction<Tensor> of(Tensor slope);
    }

    /** One of several numbered pieces of work. */
    interface Unit {
        /**
         * Does the unit of that number.
         *
         * @param tensors the rows along the last axis of each tensor
         * @param scratch of this thread alone, with any contents
         */
        void run(int unit, Span[] tensors, Span scratch);
    }

    /** Is told the gradient of the leaf with that index, or null if the loss does not depend on it. */
    interface Sink {
        void accept(int leaf, @Nullable Tensor gradient);
    }

    Tensor uninitialized(DType dtype, long... shape);

    /** The values without history, contiguous and aligned. It copies only if it must. */
    Tensor plain(Tensor tensor);

    /** The result with a history, if any input has one. */
    Tensor record(Tensor result, List<Tensor> inputs, Derivatives derivatives);

    /** A value for a derivative. Getting it throws if it has been changed since. */
    Supplier<Tensor> save(String operation, Tensor value);

    /**
     * Runs all units, on several threads if that pays. The outcome must not depend on which thread does which.
     *
     * @param work about how many additions all units together are worth
     * @param scratch in elements of the first tensor's type
     * @param tensors results of {@link #plain} or {@link #uninitialized}
     */
    void parallel(long units, long work, long scratch, List<Tensor> tensors, Unit unit);

    /** Differentiates one number, and hands over each gradient as soon as it is complete, valid during that call. */
    void backward(Tensor loss, List<Tensor> leaves, Sink sink);

    private static Core load() {
        try {
            var constructor = Class.forName(Tensor.class.getPackageName() + ".CoreAccess")
                    .asSubclass(Core.class)
                    .getDeclaredConstructor();
            constructor.setAccessible(true);
            return constructor.newInstance();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the tensor package is incomplete", e);
        }
    }
}
