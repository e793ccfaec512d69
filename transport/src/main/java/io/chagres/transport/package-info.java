/**
 * Moves memory segments between processes, through shared memory on one host, over RDMA where it works, and over TCP
 * elsewhere.
 *
 * <p>An {@link io.chagres.transport.Endpoint} listens and connects. A {@link io.chagres.transport.Connection} carries
 * ordered messages, and reads and writes memory that the other side exposed, while that side does something else. Here
 * one program plays both sides.
 *
 * {@snippet :
 * import io.chagres.memory.Scope;
 * import io.chagres.transport.*;
 *
 * void main() throws IOException {
 *     try (Scope scope = Scope.open();
 *             Endpoint server = Endpoint.builder().listen(new InetSocketAddress("127.0.0.1", 0)).open();
 *             Endpoint client = Endpoint.builder().open();
 *             Connection toServer = client.connect(server.address());
 *             Connection toClient = server.accept(Duration.ofMinutes(1));
 *             Region region = toClient.expose(scope.allocateFrom("hello"), Access.READ_ONLY)) {
 *         toClient.send(MemorySegment.ofArray(region.remote().toBytes()));
 *
 *         MemorySegment note = scope.allocate(RemoteRegion.BYTES);
 *         toServer.receive(note);
 *         RemoteRegion theirs = RemoteRegion.readFrom(note);
 *         MemorySegment copy = scope.allocate(theirs.byteSize());
 *         toServer.read(theirs, 0, copy);
 *         IO.println(copy.getString(0)); // Prints: hello
 *     }
 * }
 * }
 *
 * <h2>Ownership</h2>
 *
 * Closing an endpoint closes its connections, and closing a connection revokes its regions. Buffers stay yours: once a
 * call has returned or thrown, or its future is done, its buffer is no longer touched. Exposed memory is not freed
 * until its region closes, even if its scope does.
 *
 * <h2>Threads</h2>
 *
 * Any thread may call anything, virtual threads too. Sends take turns, and so do receives. Every wait has a deadline.
 *
 * <h2>Failures</h2>
 *
 * A failed peer is a {@link io.chagres.transport.TransportException} that names it, an interrupt is an {@link
 * java.io.InterruptedIOException}, and misuse is an {@link java.lang.IllegalArgumentException} or an {@link
 * java.lang.IllegalStateException}.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.transport;
