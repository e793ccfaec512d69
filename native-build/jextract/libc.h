#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
