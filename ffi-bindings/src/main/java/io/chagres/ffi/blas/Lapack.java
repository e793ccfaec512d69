package io.chagres.ffi.blas;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.chagres.ffi.generated.lapack.lapack_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * LAPACK, with every argument checked first. Any thread may call, but the work is done on another one, so the memory
 * must not be confined.
 */
public final class Lapack {
    private Lapack() {}

    /**
     * Solves {@code a x = b}. Both are column-major and finite; {@code a} becomes its LU factors and {@code b} becomes
     * {@code x}.
     *
     * @param pivots room for one int per row
     * @return 0, or the position, from 1, of the first pivot that is exactly zero
     */
    public static int gesv(Precision precision, Matrix a, Matrix b, MemorySegment pivots) {
        MemorySegment factors = columnMajor("gesv", "a", precision, a);
        MemorySegment solution = columnMajor("gesv", "b", precision, b);
        if (a.rows() != a.columns() || b.rows() != a.rows()) {
            throw a.refuse("gesv", "a", "is not square with as many rows as b (" + b + ")");
        }
        MemorySegment order = columnMajor("gesv", "pivots", Precision.SINGLE, new Matrix(pivots, 0, a.rows(), 1, 1, 1));
        Matrix.requireApart("gesv", factors, solution);
        Matrix.requireApart("gesv", order, factors);
        Matrix.requireApart("gesv", order, solution);
        BlasLibrary.require("gesv");

        return DeepStack.call((double) a.rows() * a.rows() * (a.rows() / 3.0 + b.columns()), () -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment n = arena.allocateFrom(JAVA_INT, (int) a.rows());
                MemorySegment nrhs = arena.allocateFrom(JAVA_INT, (int) b.columns());
                MemorySegment lda = arena.allocateFrom(JAVA_INT, a.columnLeading());
                MemorySegment ldb = arena.allocateFrom(JAVA_INT, b.columnLeading());
                MemorySegment info = arena.allocate(JAVA_INT);
                if (precision == Precision.SINGLE) {
                    lapack_h.sgesv_(n, nrhs, factors, lda, order, solution, ldb, info);
                } else {
                    lapack_h.dgesv_(n, nrhs, factors, lda, order, solution, ldb, info);
                }
                return outcome("gesv", info);
            }
        });
    }

    static MemorySegment columnMajor(String routine, String role, Precision precision, Matrix matrix) {
        MemorySegment span = matrix.span(routine, role, precision, true);
        if (!matrix.isColumnMajor()) {
            throw matrix.refuse(routine, role, "is not column-major");
        }
        if (!DeepStack.canReach(span)) {
            throw matrix.refuse(routine, role, "is confined to one thread, and LAPACK runs on another");
        }
        return span;
    }

    static int outcome(String routine, MemorySegment info) {
        int code = info.get(JAVA_INT, 0);
        if (code < 0) {
            throw new IllegalStateException(routine + ": LAPACK refused argument " + -code);
        }
        return code;
    }
}
