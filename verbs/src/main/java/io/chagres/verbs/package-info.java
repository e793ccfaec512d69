/**
 * RDMA through libibverbs and librdmacm. The objects are those of the C API, but they know what depends
 * on what, so no order of calls can crash the JVM or let a device touch freed memory.
 *
 * {@snippet :
 * LocalPort port = PortSelector.any().choose();
 * try (Scope scope = Scope.open(); Device device = Device.open(port.device())) {
 *     ProtectionDomain domain = device.createProtectionDomain();
 *     CompletionQueue queue = device.createCompletionQueue(256);
 *     QueuePair pair = domain.createQueuePair(port, queue, queue, QueuePairOptions.defaults());
 *     pair.connect(exchange(pair.address())); // Over TCP, say; or use RdmaConnection.
 *
 *     MemoryRegion mine = domain.register(scope.allocate(4096), Access.LOCAL_WRITE);
 *     pair.read(1, mine, 0, 4096, theirs, 0, Signal.ALWAYS); // theirs: the peer's region.remote()
 *
 *     Completions done = new Completions(16);
 *     while (queue.poll(done) == 0) {
 *         if (!queue.await(Duration.ofSeconds(10))) throw new TimeoutException();
 *     }
 *     done.check(0);
 * }
 * }
 *
 * <h2>Guarantees</h2>
 *
 * <ul>
 *   <li>Memory under a region or an unfinished request is not freed or reused, even if its scope closes.
 *   <li>Closing an object first closes what depends on it. Any thread may close, in any order, twice, or
 *       while others post, poll or wait; they then get an {@link IllegalStateException}.
 *   <li>Posting and polling allocate nothing on the heap. Nothing here starts a thread.
 *   <li>Misuse is an {@link IllegalArgumentException}, {@link IndexOutOfBoundsException} or {@link
 *       IllegalStateException}. A failure of the system or the peer is a {@link
 *       io.chagres.verbs.VerbsException}.
 * </ul>
 */
@org.jspecify.annotations.NullMarked
package io.chagres.verbs;
