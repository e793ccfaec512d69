/** The {@code shm} kind: rings in memory that two processes share. */
@org.jspecify.annotations.NullMarked
package io.chagres.transport.internal.shm;
