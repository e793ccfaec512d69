package io.chagres.onnx.internal.runtime;

import io.chagres.ffi.onnx.OrtCall;
import io.chagres.memory.Scope;
import io.chagres.memory.internal.Loan;
import io.chagres.tensor.Tensor;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The inputs of one run, on loan to ONNX Runtime. For one thread. */
final class Feeds implements AutoCloseable {
    private final OrtCall call;
    private final List<Loan> loans;

    Feeds(OrtCall call, int count) {
        this.call = call;
        this.loans = new ArrayList<>(count);
    }

    /** A tensor is copied only if it has gaps, is not aligned, or is in memory that could go away meanwhile. */
    void bind(int index, Tensor tensor) {
        Loan loan = borrow(tensor);
        if (loan == null) {
            try (Scope _ = Scope.open()) { // The loan outlasts it.
                loan = Loan.of(tensor.copy().segment());
            }
        }
        loans.add(loan);
        call.bind(index, loan.segment(), tensor.shape());
    }

    private static @Nullable Loan borrow(Tensor tensor) {
        if (!tensor.isContiguous()) {
            return null;
        }
        MemorySegment bytes = tensor.segment();
        return (bytes.address() & (tensor.dtype().byteSize() - 1)) == 0 ? Loan.tryOf(bytes) : null;
    }

    /** Whether the bytes are an input's, as when a model hands one on unchanged. */
    boolean contain(MemorySegment bytes) {
        for (int i = 0; i < loans.size(); i++) {
            MemorySegment input = loans.get(i).segment();
            if (bytes.address() >= input.address() && bytes.address() < input.address() + input.byteSize()) {
                return true;
            }
        }
        return false;
    }

    @Override
    public void close() {
        call.clear();
        for (int i = 0; i < loans.size(); i++) {
            loans.get(i).close();
        }
    }
}
