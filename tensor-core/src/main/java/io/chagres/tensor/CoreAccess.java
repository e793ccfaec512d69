package io.chagres.tensor;

import io.chagres.memory.internal.Loan;
import io.chagres.tensor.internal.Core;
import io.chagres.tensor.internal.Span;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Lends this package's autograd and threads to the primitives of layers. {@link Core} loads it by name. */
final class CoreAccess implements Core {
    @Override
    public Tensor uninitialized(DType dtype, long... shape) {
        return Creation.uninitialized("layer", dtype, shape.clone());
    }

    @Override
    public Tensor plain(Tensor tensor) {
        Tensor values = tensor.detach();
        boolean aligned = (values.storage.bytes().address() & (values.dtype().byteSize() - 1)) == 0;
        return aligned && values.isContiguous() ? values : values.copy();
    }

    @Override
    public Tensor record(Tensor result, List<Tensor> inputs, Derivatives derivatives) {
        return Node.record(result, inputs, derivatives);
    }

    @Override
    public Supplier<Tensor> save(String operation, Tensor value) {
        return Saved.of(operation, value)::get;
    }

    /** Shared memory is on loan meanwhile, since BLAS may be reading it when another thread closes its scope. */
    @Override
    public void parallel(long units, long work, long scratch, List<Tensor> tensors, Unit unit) {
        if (units == 0) {
            return;
        }
        Map<Integer, Loan> loans = new HashMap<>();
        try {
            for (int i = 0; i < tensors.size(); i++) {
                Storage storage = tensors.get(i).requireOpen("layer").storage;
                Loan loan = storage.isConfined() ? null : Loan.tryOf(storage.bytes());
                if (loan != null) {
                    loans.put(i, loan);
                }
            }
            long bytes = scratch * tensors.getFirst().dtype().byteSize();
            Parallel.run(units, work, bytes, tensors.toArray(Tensor[]::new), (memory, space) -> {
                Span[] spans = new Span[memory.length];
                for (int i = 0; i < spans.length; i++) {
                    Tensor tensor = tensors.get(i);
                    Loan loan = loans.get(i);
                    long row = tensor.ndim() == 0 ? 1 : tensor.size(-1);
                    spans[i] = new Span(loan == null ? memory[i] : loan.segment(), tensor.layout.offset, row);
                }
                return (from, to) -> {
                    for (long next = from; next < to; next++) {
                        unit.run((int) next, spans, new Span(space, 0, 0));
                    }
                };
            });
        } finally {
            loans.values().forEach(Loan::close);
        }
    }

    @Override
    public void backward(Tensor loss, List<Tensor> leaves, Sink sink) {
        Backward.stream(loss, leaves, sink);
    }
}
