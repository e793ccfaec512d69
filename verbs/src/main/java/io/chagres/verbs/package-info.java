/**
 * RDMA through libibverbs and librdmacm. The objects are those of the C API, but they know what depends on what, so no
 * order of calls can crash the JVM or let a device touch freed memory.
 *
 * {@snippet :
 * import io.chagres.memory.Scope;
 * import io.chagres.verbs.*;
 *
 * void main() throws TimeoutException {
 *     LocalPort port = PortSelector.any().choose();
 *     try (Scope scope = Scope.open(); Device device = Device.open(port.device())) {
 *         ProtectionDomain domain = device.createProtectionDomain();
 *         CompletionQueue queue = device.createCompletionQueue(512);
 *         QueuePair a = domain.createQueuePair(port, queue, queue, QueuePairOptions.defaults());
 *         QueuePair b = domain.createQueuePair(port, queue, queue, QueuePairOptions.defaults());
 *         a.connect(b.address()); // Between hosts, exchange address().toBytes().
 *         b.connect(a.address());
 *
 *         MemoryRegion source = domain.register(scope.allocateFrom("hello"), Access.REMOTE_READ);
 *         MemoryRegion target = domain.register(scope.allocate(6), Access.LOCAL_WRITE);
 *         a.read(1, target, 0, 6, source.remote(), 0, Signal.ALWAYS);
 *
 *         Completions done = new Completions(16);
 *         if (queue.poll(done, Duration.ofSeconds(60)) == 0) throw new TimeoutException();
 *         done.check(0);
 *         IO.println(target.segment().getString(0)); // Prints: hello
 *     }
 * }
 * }
 *
 * <h2>Ownership</h2>
 *
 * Closing an object first closes what depends on it, so closing the device closes everything. The garbage collector
 * closes nothing. Memory under a region or an unfinished request is not freed or reused, even if its scope closes.
 *
 * <h2>Threads</h2>
 *
 * Any thread may post, poll, wait and close, in any order. A close makes the others' calls throw {@link
 * java.lang.IllegalStateException}. A {@code Completions} or a {@code RequestChain} is for one thread at a time.
 * Posting, and polling with no timeout, allocate nothing on the heap. Nothing here starts a thread.
 *
 * <h2>Failures</h2>
 *
 * Misuse is an {@link java.lang.IllegalArgumentException}, {@link java.lang.IndexOutOfBoundsException} or {@link
 * java.lang.IllegalStateException}. A failure of the system or the peer is a {@link io.chagres.verbs.VerbsException}.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.verbs;
