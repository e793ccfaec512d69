package io.chagres.ffi.blas;

/** The element type of a BLAS or LAPACK routine. */
public enum Precision {
    SINGLE(Float.BYTES),
    DOUBLE(Double.BYTES);

    final int bytes;

    Precision(int bytes) {
        this.bytes = bytes;
    }
}
