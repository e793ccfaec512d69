package io.chagres.tensor.internal.matmul;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.storageOf;

import io.chagres.ffi.blas.Cblas;
import io.chagres.ffi.blas.Matrix;
import io.chagres.ffi.blas.Precision;
import io.chagres.memory.internal.Loan;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.layout.Layout;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** Products on OpenBLAS. The memory is on loan meanwhile, so another thread may close a shared scope at any time. */
final class BlasMatmul implements MatmulKernel {
    private final Tensor a;
    private final Tensor b;
    private final Tensor product;
    private final List<Loan> loans = new ArrayList<>();
    private MemorySegment[] memory = {};

    BlasMatmul(Tensor a, Tensor b, Tensor product) {
        this.a = a;
        this.b = b;
        this.product = product;
    }

    /** Whether BLAS can read the operand where it is. */
    static boolean takes(Tensor operand, DType working) {
        return operand.dtype() == working
                && (storageOf(operand).bytes().address() & (working.byteSize() - 1)) == 0
                && matrix(operand, MemorySegment.NULL, 0).fitsBlas();
    }

    @Override
    public void multiply(long aOffset, long bOffset, long productOffset) {
        if (memory.length == 0) {
            // Taken here and not in the constructor, so that close() returns the first if the second is refused.
            memory = new MemorySegment[] {borrow(a), borrow(b), borrow(product)};
        }
        Cblas.multiply(
                precision(product),
                matrix(a, memory[0], aOffset),
                matrix(b, memory[1], bOffset),
                matrix(product, memory[2], productOffset));
    }

    /** Nobody else can close confined memory, and the JDK holds a foreign arena open during a native call. */
    private MemorySegment borrow(Tensor tensor) {
        Loan loan = storageOf(tensor).isConfined()
                ? null
                : Loan.tryOf(storageOf(tensor).bytes());
        if (loan == null) {
            return storageOf(tensor).bytes();
        }
        loans.add(loan);
        return loan.segment();
    }

    static Precision precision(Tensor tensor) {
        return tensor.dtype() == DType.FLOAT64 ? Precision.DOUBLE : Precision.SINGLE;
    }

    static Matrix matrix(Tensor tensor, MemorySegment data, long offset) {
        Layout layout = layoutOf(tensor);
        int rows = layout.rank() - 2;
        return new Matrix(
                data,
                offset,
                layout.shape[rows],
                layout.shape[rows + 1],
                layout.strides[rows],
                layout.strides[rows + 1]);
    }

    @Override
    public void close() {
        for (Loan loan : loans) {
            loan.close();
        }
    }
}
