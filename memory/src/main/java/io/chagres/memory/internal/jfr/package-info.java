/** The Flight Recorder events of all modules. */
@org.jspecify.annotations.NullMarked
package io.chagres.memory.internal.jfr;
