/* The Fortran interface, which every OpenBLAS has. Debian's is built without LAPACKE. */
#pragma clang diagnostic ignored "-Winclude-next-absolute-path"
#include_next <lapack.h>
