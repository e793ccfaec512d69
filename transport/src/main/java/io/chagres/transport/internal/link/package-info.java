/** What every kind supplies to a connection, and the threads, waits and buffers that all kinds share. */
@org.jspecify.annotations.NullMarked
package io.chagres.transport.internal.link;
