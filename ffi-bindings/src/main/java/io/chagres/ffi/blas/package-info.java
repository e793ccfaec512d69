/** Checked wrappers over CBLAS and LAPACK. */
@org.jspecify.annotations.NullMarked
package io.chagres.ffi.blas;
