package io.chagres.collectives;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.memory.internal.jfr.Trace;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.transport.Endpoint;
import io.chagres.transport.TransportException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One rank's membership of a group. All ranks make the same collective calls in the same order, one at a time, from any
 * thread. Only the type and the number of elements must agree; tensors are taken in C order. A contiguous tensor is used
 * where it lies, and another through a copy.
 *
 * <p>A call throws {@link DisagreementException} if the ranks' calls differ, and {@link RankFailedException} if a rank
 * that it needs has gone or is late. After that second one, or an interrupt, the output's contents are unspecified and the group is
 * closed, which fails the other ranks too.
 */
public final class Group implements AutoCloseable {
    private static final long[] NO_SHAPE = {};

    private final ReentrantLock lock = new ReentrantLock();
    private final Mesh mesh;
    private final Workspace space;
    private final Algorithms algorithms;
    private final Budget budget;
    private volatile boolean closed;

    Group(Mesh mesh, Workspace space, Budget budget) {
        this.mesh = mesh;
        this.space = space;
        this.budget = budget;
        algorithms = new Algorithms(mesh, space);
    }

    public static Builder builder() {
        return new Builder();
    }

    /** This one's number, from 0. */
    public int rank() {
        return mesh.rank;
    }

    /** The number of ranks. */
    public int size() {
        return mesh.size;
    }

    /** Sends a tensor to a rank, and waits for that rank to call {@link #receive}. */
    public void send(Tensor tensor, int to) throws IOException {
        call(Operation.SEND, tensor, tensor, Reduction.SUM, to, false);
    }

    /** Overwrites a tensor with the one that a rank sends. */
    public void receive(Tensor tensor, int from) throws IOException {
        call(Operation.RECEIVE, tensor, tensor, Reduction.SUM, from, true);
    }

    /** Receives whatever tensor a rank sends, with its type and shape, into the innermost scope. */
    public Tensor receive(int from) throws IOException {
        Operands.checkRank(Operation.RECEIVE, from, mesh);
        Trace.Span span = begin(Operation.RECEIVE.method);
        try {
            checkWorking(Operation.RECEIVE.method);
            Tensor tensor = algorithms.receive(from);
            record(span, tensor.segment().byteSize());
            return tensor;
        } catch (IOException | RuntimeException | Error e) {
            failUnlessDisagreement(e);
            throw e;
        } finally {
            lock.unlock();
        }
    }

    /** Returns once every rank has called it. */
    public void barrier() throws IOException {
        run(Operation.BARRIER, DType.UINT8, NO_SHAPE, Reduction.SUM, 0, MemorySegment.NULL, MemorySegment.NULL);
    }

    /** Overwrites every rank's tensor with the root's. */
    public void broadcast(Tensor tensor, int root) throws IOException {
        call(Operation.BROADCAST, tensor, tensor, Reduction.SUM, root, root != mesh.rank);
    }

    /** Overwrites the root's tensor with the reduction of all. The others are not changed. */
    public void reduce(Tensor tensor, Reduction reduction, int root) throws IOException {
        call(Operation.REDUCE, tensor, tensor, reduction, root, root == mesh.rank);
    }

    /** Overwrites every rank's tensor with the reduction of all. */
    public void allReduce(Tensor tensor, Reduction reduction) throws IOException {
        call(Operation.ALL_REDUCE, tensor, tensor, reduction, 0, true);
    }

    /** Fills the output with every rank's input, in the order of the ranks. The input may be its own part of the output. */
    public void allGather(Tensor input, Tensor output) throws IOException {
        call(Operation.ALL_GATHER, input, output, Reduction.SUM, 0, true);
    }

    /** Reduces the inputs and gives rank {@code r} the {@code r}th equal part. The output may be its own part of the input. */
    public void reduceScatter(Tensor input, Tensor output, Reduction reduction) throws IOException {
        call(Operation.REDUCE_SCATTER, input, output, reduction, 0, true);
    }

    /** Makes the {@code j}th equal part of rank {@code i}'s input the {@code i}th part of rank {@code j}'s output. */
    public void allToAll(Tensor input, Tensor output) throws IOException {
        call(Operation.ALL_TO_ALL, input, output, Reduction.SUM, 0, true);
    }

    /**
     * Ends the join. The ranks agree on a random number for the group, and go on only once all know it. If any of them
     * uses verbs and all have the memory, the group that is returned takes this one's place, with longer steps.
     */
    Group meet() throws IOException {
        long[] idAndVerbs = {ThreadLocalRandom.current().nextLong(), mesh.usesVerbs() ? 1 : 0};
        Workspace unused = null;
        Trace.Span span = begin("join");
        try {
            sum(idAndVerbs);
            mesh.identify(idAndVerbs[0] | 1);
            unused = idAndVerbs[1] > 0 ? Workspace.forVerbs(budget) : null;
            long[] ready = {unused == null ? 0 : 1};
            sum(ready);
            record(span, 0);
            if (unused != null && ready[0] == mesh.size) {
                Group group = new Group(mesh, unused, budget);
                unused = space;
                return group;
            }
            return this;
        } catch (IOException | RuntimeException | Error e) {
            mesh.fail(e);
            throw e;
        } finally {
            if (unused != null) {
                unused.close();
            }
            lock.unlock();
        }
    }

    private void sum(long[] numbers) throws IOException {
        MemorySegment bytes = MemorySegment.ofArray(numbers);
        algorithms.run(Operation.ALL_REDUCE, DType.INT64, NO_SHAPE, Reduction.SUM, 0, bytes, bytes);
    }

    @SuppressWarnings("ReferenceEquality") // One tensor in both roles is copied once.
    private void call(Operation operation, Tensor input, Tensor output, Reduction reduction, int other, boolean written)
            throws IOException {
        Operands.checkRank(operation, other, mesh);
        Operands.check(operation, input, output, Objects.requireNonNull(reduction, "reduction"), written, mesh.size);
        if (input.isContiguous() && output.isContiguous()) {
            MemorySegment from = input.segment();
            MemorySegment to = input == output ? from : output.segment();
            Operands.checkApart(operation, from, to, mesh.rank);
            long[] shape = operation == Operation.SEND ? input.shape() : NO_SHAPE;
            run(operation, input.dtype(), shape, reduction, other, from, to);
            return;
        }
        try (Scope _ = Scope.open(budget)) {
            Tensor from = input.detach().contiguous();
            Tensor to = input == output ? from : output.contiguous();
            call(operation, from, to, reduction, other, written);
            if (written && !output.isContiguous()) {
                output.copyFrom(to);
            }
        }
    }

    private void run(
            Operation operation,
            DType type,
            long[] shape,
            Reduction reduction,
            int other,
            MemorySegment from,
            MemorySegment to)
            throws IOException {
        Trace.Span span = begin(operation.method);
        try {
            checkWorking(operation.method);
            algorithms.run(operation, type, shape, reduction, other, from, to);
            record(span, from.byteSize());
        } catch (IOException | RuntimeException | Error e) {
            failUnlessDisagreement(e);
            throw e;
        } finally {
            lock.unlock();
        }
    }

    /** Takes the lock, which the caller releases. */
    private Trace.@Nullable Span begin(String name) {
        Trace.Span span = Trace.COLLECTIVE.begin(0);
        if (!lock.tryLock()) {
            throw new IllegalStateException(name + ": another thread is in a call on this group. The ranks could not"
                    + " agree on the order of the two: give each thread a group of its own.");
        }
        mesh.operation = name;
        return span;
    }

    private void record(Trace.@Nullable Span span, long bytes) {
        if (span != null) {
            span.end(mesh.operation, bytes, this);
        }
    }

    private void failUnlessDisagreement(Throwable failure) {
        if (!(failure instanceof DisagreementException)) {
            mesh.fail(failure);
        }
    }

    private void checkWorking(String name) throws TransportException {
        if (closed) {
            throw new IllegalStateException(name + ": the group is closed");
        }
        Throwable failure = mesh.failure();
        if (failure != null) {
            throw new TransportException(name + ": the group has ended, after " + failure.getMessage(), failure);
        }
    }

    /**
     * Leaves at once, fails a call that another thread is in, and frees the memory. The other ranks still finish the calls
     * that this one has finished, and can still send to each other.
     */
    @Override
    public void close() {
        closed = true;
        mesh.fail(new IllegalStateException("it was closed"));
        lock.lock();
        try {
            space.close();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public String toString() {
        return "rank " + mesh.rank + " of " + mesh.size;
    }

    /** A rank's settings, all optional, and the ways to join. A join returns when every rank has joined. */
    public static final class Builder {
        private Duration timeout = Duration.ofMinutes(5);
        private byte @Nullable [] secret;
        private @Nullable Budget budget;
        private Consumer<Endpoint.Builder> transport = _ -> {};

        private Builder() {}

        /** What all ranks must prove that they hold. Any but a loopback address needs one. It is copied. */
        public Builder secret(byte[] secret) {
            if (secret.length == 0) {
                throw new IllegalArgumentException("secret: it is empty. Use 16 or more random bytes.");
            }
            this.secret = secret.clone();
            return this;
        }

        /** How long any wait for another rank may last, up to a year. The default is 5 minutes. */
        public Builder timeout(Duration timeout) {
            if (!timeout.isPositive()) {
                throw new IllegalArgumentException("timeout: " + timeout + " is not positive");
            }
            Duration year = Duration.ofDays(365);
            this.timeout = timeout.compareTo(year) < 0 ? timeout : year;
            return this;
        }

        /** The budget to which all native memory is charged. The default is the root. */
        public Builder budget(Budget budget) {
            this.budget = Objects.requireNonNull(budget, "budget");
            return this;
        }

        /** Sets the rest of the endpoint, as in {@code transport(endpoint -> endpoint.kind(Kind.VERBS))}. */
        public Builder transport(Consumer<Endpoint.Builder> settings) {
            transport = transport.andThen(settings);
            return this;
        }

        /** Listens without joining yet. Port 0 lets the system choose. */
        public Seat listen(InetSocketAddress address) throws IOException {
            return listen(address, secret);
        }

        private Seat listen(InetSocketAddress address, byte @Nullable [] key) throws IOException {
            Endpoint.Builder endpoint = Endpoint.builder();
            transport.accept(endpoint);
            if (key != null) {
                endpoint.secret(key);
            }
            Budget charged = budget == null ? Budget.root() : budget;
            return new Seat(
                    endpoint.listen(address).budget(charged).timeout(timeout).open(), charged, timeout);
        }

        /** Listens at this rank's place in a list that is the same on every rank, and joins the others. */
        public Group join(int rank, List<InetSocketAddress> addresses) throws IOException {
            Seat.checkRank(rank, addresses.size());
            return listen(addresses.get(rank)).join(rank, addresses);
        }

        /** Joins through rank 0, which listens at {@code master}. The others listen on the interface that leads to it. */
        public Group join(int rank, int size, InetSocketAddress master) throws IOException {
            return join(rank, size, master, secret);
        }

        private Group join(int rank, int size, InetSocketAddress master, byte @Nullable [] key) throws IOException {
            Seat.checkRank(rank, size);
            if (master.isUnresolved()) {
                throw new IllegalArgumentException("join: cannot resolve the host of " + Names.address(master));
            }
            try (Seat seat = listen(rank == 0 ? master : new InetSocketAddress(facing(master), 0), key)) {
                return seat.join(rank, size, master);
            }
        }

        /** Asks the routing table. No packet is sent. */
        private static InetAddress facing(InetSocketAddress master) throws IOException {
            try (DatagramSocket probe = new DatagramSocket(null)) {
                probe.connect(master);
                return probe.getLocalAddress();
            } catch (UncheckedIOException e) {
                throw new RankFailedException(
                        0, "join: there is no route to rank 0 (" + Names.address(master) + ")", e);
            }
        }

        /**
         * Joins through rank 0 as {@code RANK}, {@code WORLD_SIZE}, {@code MASTER_ADDR} and {@code MASTER_PORT} say. Unless
         * a secret has been set, it is {@code CHAGRES_SECRET}.
         */
        public Group joinFromEnvironment() throws IOException {
            Map<String, String> variables = System.getenv();
            Environment place = Environment.of(variables);
            String given = variables.getOrDefault(Environment.SECRET, "");
            byte[] key = secret != null || given.isEmpty() ? secret : given.getBytes(UTF_8);
            return join(place.rank(), place.size(), place.master(), key);
        }
    }
}
