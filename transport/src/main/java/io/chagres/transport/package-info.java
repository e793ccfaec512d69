/**
 * Moves memory segments between processes, through shared memory on one host, over RDMA where it works, and over
 * TCP elsewhere.
 *
 * <p>An {@link io.chagres.transport.Endpoint} listens and connects. A {@link
 * io.chagres.transport.Connection} carries ordered messages, and reads and writes memory that the
 * other side exposed, while that side does something else.
 *
 * {@snippet :
 * // The owner exposes its result and says where it is.
 * try (Connection reader = endpoint.accept(Duration.ofMinutes(1));
 *         Region region = reader.expose(result, Access.READ_ONLY)) {
 *     region.remote().writeTo(note);
 *     reader.send(note);
 *     reader.receive(note); // Done.
 * }
 *
 * // The reader pulls it into its own memory.
 * try (Connection owner = endpoint.connect(address)) {
 *     owner.receive(note);
 *     owner.read(RemoteRegion.readFrom(note), 0, copy);
 *     owner.send(note.asSlice(0, 0));
 * }
 * }
 *
 * <p>Any thread may call anything, virtual threads too. Every wait has a deadline. Once a call has
 * returned or thrown, its buffer is no longer touched. A failed peer is a {@link
 * io.chagres.transport.TransportException} that names it, an interrupt is an {@link
 * java.io.InterruptedIOException}, and misuse is an {@link java.lang.IllegalArgumentException} or
 * an {@link java.lang.IllegalStateException}.
 */
@NullMarked
package io.chagres.transport;

import org.jspecify.annotations.NullMarked;
