/*
 * Lets a C compiler say where the structs' fields are. It is only ever compiled to assembly, never run,
 * so a cross compiler serves as well. The layout test writes facts.inc from the generated bindings, and
 * reads the numbers back from the "FACT" lines of the output.
 */
#include "../jextract/posix.h"
#include "../jextract/rdmacm.h"
#include "../jextract/verbs.h"

#include <stddef.h>

#define FACT(number, value) __asm__ volatile("\n.ascii \"FACT " #number " %c0\"" : : "i"((long)(value)));

void probe(void) {
#include "facts.inc"
}
