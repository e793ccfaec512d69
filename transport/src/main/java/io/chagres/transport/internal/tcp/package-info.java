/** The {@code tcp} kind: a socket for each lane. */
@org.jspecify.annotations.NullMarked
package io.chagres.transport.internal.tcp;
