package io.chagres.tensor.linalg;

import io.chagres.memory.Scope;
import io.chagres.memory.internal.Loan;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** One matrix of a stack, copied to float64 by column for LAPACK to overwrite, and the loans that LAPACK's thread needs. */
final class Member implements AutoCloseable {
    final Tensor matrix;

    private final String operation;
    private final long[] index;
    private final List<Loan> loans = new ArrayList<>();

    Member(String operation, Tensor stack, long[] index) {
        this.operation = operation;
        this.index = index;
        this.matrix = byColumn(stack.size(-2), stack.size(-1));
        matrix.copyFrom(of(stack));
        requireFinite(operation, name(), matrix);
    }

    /** Zeros whose columns are adjacent. */
    static Tensor byColumn(long rows, long columns) {
        return Tensor.zeros(DType.FLOAT64, columns, rows).matrixTranspose();
    }

    /** LAPACK may loop for ever on anything else. */
    static void requireFinite(String operation, String name, Tensor matrix) {
        if (matrix.size() == 0) {
            return;
        }
        try (Scope temporary = Scope.open()) {
            if (Double.isFinite(matrix.max().item())
                    && Double.isFinite(matrix.min().item())) {
                return;
            }
            long at = matrix.isfinite().reshape(-1).argmin(0).getLong();
            long row = at / matrix.size(1);
            long column = at % matrix.size(1);
            throw new IllegalArgumentException(operation + ": " + name + " holds " + matrix.getDouble(row, column)
                    + " at row " + row + ", column " + column + "; all values must be finite");
        }
    }

    /** This member's part of a result. */
    Tensor of(Tensor stack) {
        Tensor part = stack;
        for (long position : index) {
            part = part.select(0, position);
        }
        return part;
    }

    /** The memory of a vector, or of a matrix from {@link #byColumn}. */
    MemorySegment lend(Tensor tensor) {
        return lend((tensor.ndim() == 2 ? tensor.matrixTranspose() : tensor).segment());
    }

    MemorySegment space(long bytes) {
        return lend(Scope.current().allocate(bytes));
    }

    private MemorySegment lend(MemorySegment memory) {
        Loan loan = Loan.of(memory);
        loans.add(loan);
        return loan.segment();
    }

    void requireConverged(int info) {
        if (info != 0) {
            throw failure("did not converge");
        }
    }

    ArithmeticException failure(String why) {
        return new ArithmeticException(operation + ": the matrix " + name() + " " + why);
    }

    private String name() {
        return Arrays.stream(index).mapToObj(position -> "[" + position + "]").collect(Collectors.joining("", "a", ""));
    }

    /** Copies the part of a matrix on and above, or on and below, the diagonal into zeros of its size. */
    static void triangle(Tensor from, Tensor to, boolean upper) {
        Tensor rows = Tensor.arange(DType.INT32, 0, to.size(0), 1).expandDims(1);
        Tensor columns = Tensor.arange(DType.INT32, 0, to.size(1), 1);
        (upper ? rows.lazy().lessEqual(columns) : rows.lazy().greaterEqual(columns))
                .where(from.narrow(0, 0, to.size(0)).narrow(1, 0, to.size(1)), to)
                .into(to);
    }

    @Override
    public void close() {
        loans.forEach(Loan::close);
    }
}
