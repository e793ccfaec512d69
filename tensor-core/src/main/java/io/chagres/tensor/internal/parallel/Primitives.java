package io.chagres.tensor.internal.parallel;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.storageOf;

import io.chagres.memory.internal.Loan;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.SavedTensor;
import io.chagres.tensor.internal.core.Storage;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.loops.Span;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the primitives of layers and optimizers share: their inputs, their results and their threads. */
public final class Primitives {
    private Primitives() {}

    /** One of several numbered pieces of work. */
    public interface Unit {
        /**
         * Does the unit of that number.
         *
         * @param tensors the rows along the last axis of each tensor
         * @param scratch of this thread alone, with any contents
         */
        void run(int unit, Span[] tensors, Span scratch);
    }

    public static Tensor uninitialized(DType dtype, long... shape) {
        return Creation.uninitialized("layer", dtype, shape.clone());
    }

    /** The values without history, contiguous and aligned. It copies only if it must. */
    public static Tensor plain(Tensor tensor) {
        Tensor values = tensor.detach();
        boolean aligned = (storageOf(values).bytes().address() & (values.dtype().byteSize() - 1)) == 0;
        return aligned && values.isContiguous() ? values : values.copy();
    }

    /** A value for a derivative. Getting it throws if it has been changed since. */
    public static Supplier<Tensor> save(String operation, Tensor value) {
        return SavedTensor.of(operation, value);
    }

    /**
     * Runs all units, on several threads if that pays. The outcome must not depend on which thread does which.
     * Shared memory is on loan meanwhile, since BLAS may be reading it when another thread closes its scope.
     *
     * @param work about how many additions all units together are worth
     * @param scratch in elements of the first tensor's type
     * @param tensors results of {@link #plain} or {@link #uninitialized}
     */
    public static void parallel(long units, long work, long scratch, List<Tensor> tensors, Unit unit) {
        if (units == 0) {
            return;
        }
        Tensor[] operands = tensors.toArray(new Tensor[0]);
        long bytes = scratch * operands[0].dtype().byteSize();
        for (Tensor operand : operands) {
            operand.requireOpen("layer");
        }
        @Nullable Loan[] loans = new Loan[operands.length];
        try {
            for (int i = 0; i < loans.length; i++) {
                Storage storage = storageOf(operands[i]);
                loans[i] = storage.isConfined() ? null : Loan.tryOf(storage.bytes());
            }
            Parallel.run(units, work, bytes, operands, new Parallel.Task() {
                @Override
                public Parallel.Share start(MemorySegment[] memory, MemorySegment space) {
                    Span[] spans = new Span[memory.length];
                    for (int i = 0; i < spans.length; i++) {
                        Loan loan = loans[i];
                        long row = operands[i].ndim() == 0 ? 1 : operands[i].size(-1);
                        spans[i] =
                                new Span(loan == null ? memory[i] : loan.segment(), layoutOf(operands[i]).offset, row);
                    }
                    return new Units(unit, spans, new Span(space, 0, 0));
                }
            });
        } finally {
            for (Loan loan : loans) {
                if (loan != null) {
                    loan.close();
                }
            }
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Units(Unit unit, Span[] spans, Span scratch) implements Parallel.Share {
        @Override
        public void run(long from, long to) {
            for (long next = from; next < to; next++) {
                unit.run((int) next, spans, scratch);
            }
        }
    }
}
