/** From a new socket to a link: listening, authentication, and the choice of a kind. */
@org.jspecify.annotations.NullMarked
package io.chagres.transport.internal.handshake;
