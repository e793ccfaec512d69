package io.chagres.ffi.blas;

import io.chagres.ffi.generated.cblas.cblas_h;
import java.lang.foreign.MemorySegment;

/** CBLAS, with every argument checked first: OpenBLAS only prints a message for a bad one. Any thread may call. */
public final class Cblas {
    /** OpenBLAS sizes the work buffer of gemv by adding the two lengths in an int. */
    private static final long LONGEST_VECTOR = 1 << 28;

    private Cblas() {}

    /** Sets row-major {@code c} to {@code a b}, by gemv when one side is a contiguous vector and else by gemm. */
    public static void multiply(Precision precision, Matrix a, Matrix b, Matrix c) {
        multiply(precision, 1, a, b, false, c, (double) a.rows() * a.columns() * b.columns());
    }

    /**
     * Sets {@code c} to {@code factor a b}, or adds that to it, for a caller that shares out the work itself. The bundled
     * OpenBLAS then uses no threads of its own.
     */
    public static void multiplyOnCaller(Precision precision, double factor, Matrix a, Matrix b, boolean add, Matrix c) {
        multiply(precision, factor, a, b, add, c, CallGate.ON_CALLER);
    }

    private static void multiply(
            Precision precision, double factor, Matrix a, Matrix b, boolean add, Matrix c, double work) {
        MemorySegment left = a.span("gemm", "a", precision, false);
        MemorySegment right = b.span("gemm", "b", precision, false);
        MemorySegment product = c.span("gemm", "c", precision, true);
        if (a.columns() != b.rows() || c.rows() != a.rows() || c.columns() != b.columns()) {
            throw c.refuse("gemm", "c", "is not the product of (" + a + ") and (" + b + ")");
        }
        if (!c.isRowMajor()) {
            throw c.refuse("gemm", "c", "is not row-major");
        }
        Matrix.requireApart("gemm", product, left);
        Matrix.requireApart("gemm", product, right);
        BlasLibrary.require("gemm");

        CallGate.INSTANCE.enter(work);
        try {
            if (isVector(b) && isVector(c)) {
                gemv(precision, factor, a, left, right, add, product);
            } else if (isVector(a.transposed()) && isVector(c.transposed())) {
                gemv(precision, factor, b.transposed(), right, left, add, product);
            } else {
                gemm(precision, factor, a, left, b, right, add ? 1 : 0, c, product);
            }
        } finally {
            CallGate.INSTANCE.leave();
        }
    }

    private static boolean isVector(Matrix column) {
        return column.columns() == 1 && column.isColumnMajor() && column.rows() <= LONGEST_VECTOR;
    }

    private static void gemv(
            Precision precision,
            double factor,
            Matrix a,
            MemorySegment matrix,
            MemorySegment x,
            boolean add,
            MemorySegment y) {
        Matrix stored = a.isRowMajor() ? a : a.transposed();
        int order = cblas_h.CblasRowMajor();
        int m = (int) stored.rows();
        int n = (int) stored.columns();
        if (!add) {
            y.fill((byte) 0); // Some releases scale y by beta even when that is 0, which keeps a NaN.
        }
        if (precision == Precision.SINGLE) {
            cblas_h.cblas_sgemv(order, transpose(a), m, n, (float) factor, matrix, leading(a), x, 1, 1, y, 1);
        } else {
            cblas_h.cblas_dgemv(order, transpose(a), m, n, factor, matrix, leading(a), x, 1, 1, y, 1);
        }
    }

    private static void gemm(
            Precision precision,
            double factor,
            Matrix a,
            MemorySegment x,
            Matrix b,
            MemorySegment y,
            float kept,
            Matrix c,
            MemorySegment z) {
        int order = cblas_h.CblasRowMajor();
        int m = (int) a.rows();
        int n = (int) b.columns();
        int k = (int) a.columns();
        int ldc = c.rowLeading();
        if (precision == Precision.SINGLE) {
            cblas_h.cblas_sgemm(
                    order,
                    transpose(a),
                    transpose(b),
                    m,
                    n,
                    k,
                    (float) factor,
                    x,
                    leading(a),
                    y,
                    leading(b),
                    kept,
                    z,
                    ldc);
        } else {
            cblas_h.cblas_dgemm(
                    order, transpose(a), transpose(b), m, n, k, factor, x, leading(a), y, leading(b), kept, z, ldc);
        }
    }

    private static int transpose(Matrix matrix) {
        return matrix.isRowMajor() ? cblas_h.CblasNoTrans() : cblas_h.CblasTrans();
    }

    private static int leading(Matrix matrix) {
        return matrix.isRowMajor() ? matrix.rowLeading() : matrix.columnLeading();
    }
}
