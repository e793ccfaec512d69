/* The system header of the same name. */
#pragma clang diagnostic ignored "-Winclude-next-absolute-path"
#include_next <cblas.h>
