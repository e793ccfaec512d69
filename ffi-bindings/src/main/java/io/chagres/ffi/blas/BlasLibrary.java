package io.chagres.ffi.blas;

/** Finds the native library. */
public final class BlasLibrary {
    private BlasLibrary() {}
}
