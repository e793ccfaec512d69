package io.chagres.transport;

import io.chagres.memory.Budget;
import io.chagres.memory.internal.Loan;
import io.chagres.memory.internal.jfr.Trace;
import io.chagres.transport.internal.handshake.Negotiation;
import io.chagres.transport.internal.link.Link;
import io.chagres.transport.internal.link.Poller;
import io.chagres.transport.internal.link.Settings;
import io.chagres.transport.internal.link.Sockets;
import io.chagres.transport.internal.link.Timeouts;
import io.chagres.transport.internal.link.Waiter;
import io.chagres.transport.internal.link.Wire;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Ordered messages to and from one authenticated peer, and one-sided access to what it exposes.
 *
 * <p>Any number of threads may call at once. Buffers may be any segments: those of a {@link
 * io.chagres.memory.Scope} move with no copy, others are copied in bounded pieces. A buffer is never
 * touched after its call has returned or thrown.
 *
 * <p>Every call that waits throws {@link TransportException} if the peer fails or the connection is
 * closed, {@link TransportTimeoutException} at its deadline, and {@link InterruptedIOException}, with
 * the thread's flag left set, on an interrupt. The deadline is the endpoint's timeout, renewed for
 * every 4 MiB moved. A call that is given up half way closes the connection; one that has moved
 * nothing leaves it usable.
 *
 * <p>An asynchronous call throws misuse at once, and reports other failures through its future. Once that future is done,
 * by {@code cancel} or {@code orTimeout} too, the buffer is no longer touched; those act on the call as an interrupt
 * does. A future that was derived from it makes no such promise when it is completed on its own.
 */
@SuppressWarnings("exports") // Users need no annotation at run time or to compile.
public final class Connection implements AutoCloseable {
    private final Negotiation.Outcome agreed;
    private final Kind kind;
    private final InetSocketAddress peer;
    private final long timeout;
    private final Consumer<Connection> onFreed;
    private final Lifecycle lifecycle;
    private final Waiter sender;
    private final Waiter receiver;
    private final Control control;
    private final OneSided oneSided;
    private final Outbox outbox;
    private final Inbox inbox;
    private final Calls sends = new Calls(true);
    private final Calls receives = new Calls(true);
    private final Calls transfers = new Calls(false);

    Connection(
            Negotiation.Outcome agreed,
            InetSocketAddress peer,
            Poller poller,
            Settings settings,
            Consumer<Connection> onFreed) {
        this.agreed = agreed;
        this.kind = Kind.valueOf(agreed.kind().name());
        this.peer = peer;
        this.timeout = settings.timeout();
        this.onFreed = onFreed;
        Link link = agreed.link();
        Budget budget = settings.budget();
        lifecycle = new Lifecycle(Sockets.describe(peer), new Parts());
        sender = new Waiter(lifecycle);
        receiver = new Waiter(lifecycle);
        control = new Control(link, lifecycle, poller, agreed.localTag());
        oneSided = new OneSided(lifecycle, control, link.device(), budget, timeout);
        outbox = new Outbox(link.messages(), lifecycle, sender, budget, timeout);
        inbox = new Inbox(link.messages(), lifecycle, receiver, budget, timeout);
    }

    /** Begins to serve the peer. */
    void start() {
        control.schedule();
    }

    public Kind kind() {
        return kind;
    }

    /** One sentence on why the connection has this kind, and not a better one. */
    public String reason() {
        return agreed.reason();
    }

    /** The address that was connected to, or that the peer connected from. */
    public InetSocketAddress peer() {
        return peer;
    }

    /**
     * False once either side has closed the connection or it has failed. The messages that the peer
     * sent before it closed can still be received.
     */
    public boolean isOpen() {
        return lifecycle.isOpen();
    }

    /**
     * Sends a whole segment, of any length, as one message. This waits while the peer is behind, and
     * for a long message it may wait until the peer receives it. So two sides that both send much must
     * {@link #exchange}, or each receive on another thread.
     */
    public void send(MemorySegment message) throws IOException {
        send(message, 0, message.byteSize());
    }

    /** Sends a range of a segment, for a caller who would rather not make a slice. */
    public void send(MemorySegment message, long offset, long length) throws IOException {
        Checks.usable("send", message, offset, length, false);
        awaitEarlier("send", sends, timeout);
        sendNow(message, offset, length, null);
    }

    /**
     * Sends a range of a file as one message. Over {@code tcp} the kernel moves it from its cache to the socket, with
     * {@code sendfile}; the other kinds read it in bounded pieces. The range must not change until the peer has
     * received it. The file's position is left alone.
     *
     * @throws EOFException if the file ends before the range does; then nothing is sent
     */
    public void send(FileChannel file, long position, long length) throws IOException {
        if (!Wire.within(position, length, Long.MAX_VALUE)) {
            throw new IllegalArgumentException("send: " + length + " bytes at " + position + " are no range of a file");
        }
        long size = file.size();
        if (position + length > size) {
            throw new EOFException(
                    "send: the file has " + size + " bytes, but the range ends at " + (position + length));
        }
        awaitEarlier("send", sends, timeout);
        Trace.Span span = Trace.TRANSFER.begin(length);
        outbox.send(file, position, length);
        record(span, "send", length);
    }

    private void sendNow(MemorySegment message, long offset, long length, @Nullable Inbox meanwhile)
            throws IOException {
        Trace.Span span = Trace.TRANSFER.begin(length);
        outbox.send(message, offset, length, meanwhile);
        record(span, "send", length);
    }

    /** Like {@link #receive(MemorySegment, Duration)}, with the endpoint's timeout. */
    public long receive(MemorySegment buffer) throws IOException {
        return receiveWithin(buffer, 0, buffer.byteSize(), timeout);
    }

    /**
     * Receives the next message into the start of a buffer, and returns its length.
     *
     * @param timeout how long to wait for a message to begin, which may be zero. Running out of it
     *     leaves the connection usable. The rest of the message has the endpoint's timeout.
     * @throws MessageTooLongException if the message does not fit; it then remains the next message
     */
    public long receive(MemorySegment buffer, Duration timeout) throws IOException {
        return receiveWithin(buffer, 0, buffer.byteSize(), Timeouts.nanos("receive", timeout));
    }

    /** Like {@link #receive(MemorySegment)}, into a range of a segment. */
    public long receive(MemorySegment buffer, long offset, long capacity) throws IOException {
        return receiveWithin(buffer, offset, capacity, timeout);
    }

    private long receiveWithin(MemorySegment buffer, long offset, long capacity, long patience) throws IOException {
        Checks.usable("receive", buffer, offset, capacity, true);
        return receiveNow(buffer, offset, capacity, awaitEarlier("receive", receives, patience));
    }

    private long receiveNow(MemorySegment buffer, long offset, long capacity, long patience) throws IOException {
        Trace.Span span = Trace.TRANSFER.begin(capacity);
        inbox.begin(buffer, offset, capacity, patience);
        long length = -1;
        try {
            length = inbox.finish();
            record(span, "receive", length);
            return length;
        } finally {
            inbox.end(length >= 0);
        }
    }

    /**
     * Sends a message on this connection while it receives one from {@code source}, which may be this one too, and
     * returns the received length. Peers that all do so never hold each other up, however long the messages are. The two
     * segments must not overlap. If either half fails, a half that has begun and not been reported closes its connection.
     * {@link TransportException#whileSending} tells which half it was.
     *
     * @throws MessageTooLongException after the message has been sent, if the one to receive does not fit
     */
    public long exchange(MemorySegment message, Connection source, MemorySegment buffer) throws IOException {
        return exchange(message, 0, message.byteSize(), source, buffer, 0, buffer.byteSize());
    }

    /** Like {@link #exchange(MemorySegment, Connection, MemorySegment)}, with ranges of the segments. */
    public long exchange(
            MemorySegment message,
            long offset,
            long length,
            Connection source,
            MemorySegment buffer,
            long bufferOffset,
            long capacity)
            throws IOException {
        Checks.usable("exchange", message, offset, length, false);
        Checks.usable("exchange", buffer, bufferOffset, capacity, true);
        awaitEarlier("send", sends, timeout);
        long patience = source.awaitEarlier("receive", source.receives, source.timeout);
        Trace.Span span = Trace.TRANSFER.begin(capacity);
        source.inbox.begin(buffer, bufferOffset, capacity, patience);
        long received = -1;
        try {
            sendNow(message, offset, length, source.inbox);
            received = source.inbox.finish();
            source.record(span, "receive", received);
            return received;
        } finally {
            source.inbox.end(received >= 0);
        }
    }

    /** Starts a {@link #send}. Messages leave in the order of the calls, blocking ones included. */
    public CompletableFuture<@Nullable Void> sendAsync(MemorySegment message) {
        Checks.usable("sendAsync", message, false);
        return sends.<@Nullable Void>start("sendAsync", message, bytes -> {
            sendNow(bytes, 0, bytes.byteSize(), null);
            return null;
        });
    }

    /** Starts a {@link #receive}. Buffers are filled in the order of the calls, blocking ones included. */
    public CompletableFuture<Long> receiveAsync(MemorySegment buffer) {
        Checks.usable("receiveAsync", buffer, true);
        return receives.start("receiveAsync", buffer, bytes -> receiveNow(bytes, 0, bytes.byteSize(), timeout));
    }

    /** Starts a {@link #read}, which is not ordered with any other call. */
    public CompletableFuture<@Nullable Void> readAsync(RemoteRegion region, long offset, MemorySegment destination) {
        Checks.usable("readAsync", destination, true);
        checkReach("readAsync", region, Access.READ_ONLY, offset, destination.byteSize());
        return transfers.<@Nullable Void>start("readAsync", destination, bytes -> {
            read(region, offset, bytes);
            return null;
        });
    }

    /** Starts a {@link #write}, which is not ordered with any other call. */
    public CompletableFuture<@Nullable Void> writeAsync(RemoteRegion region, long offset, MemorySegment source) {
        Checks.usable("writeAsync", source, false);
        checkReach("writeAsync", region, Access.WRITE_ONLY, offset, source.byteSize());
        return transfers.<@Nullable Void>start("writeAsync", source, bytes -> {
            write(region, offset, bytes);
            return null;
        });
    }

    private long awaitEarlier(String operation, Calls calls, long patience) throws IOException {
        try {
            return calls.awaitEarlier(patience);
        } catch (InterruptedException | TimeoutException e) {
            throw lifecycle.failure(operation, e, false);
        }
    }

    /**
     * Lets this peer, and no other, reach a segment of any length until the region is closed. The
     * peer is served with no further call on this side.
     *
     * @throws IllegalArgumentException unless the segment comes from a {@link io.chagres.memory.Scope}
     */
    @SuppressWarnings("MustBeClosedChecker") // Revoking the region closes the loan.
    public Region expose(MemorySegment segment, Access access) throws TransportException {
        Checks.usable("expose", segment, access.allows(Access.WRITE_ONLY));
        Loan loan = segment.byteSize() == 0 ? null : Loan.tryOf(segment);
        if (loan == null && segment.byteSize() > 0) {
            throw new IllegalArgumentException("expose: the segment is heap or foreign memory, which could be moved or"
                    + " freed under the peer. Allocate it from a Scope, or have one adopt its arena.");
        }
        Region region = null;
        try {
            enter("expose");
            try {
                MemorySegment bytes = loan == null ? MemorySegment.NULL : loan.segment();
                region = new Region(control.exports, control.exports.add(bytes, access, loan).remote);
                return region;
            } finally {
                lifecycle.exit();
            }
        } catch (IOException e) {
            throw lifecycle.failure("expose");
        } finally {
            if (region == null && loan != null) {
                loan.close();
            }
        }
    }

    /**
     * Fills {@code destination} from the peer's region, starting {@code offset} bytes into the region.
     * If it throws, the destination's contents are unspecified.
     *
     * @throws RegionRefusedException if the peer has revoked the region
     */
    public void read(RemoteRegion region, long offset, MemorySegment destination) throws IOException {
        Checks.usable("read", destination, true);
        checkReach("read", region, Access.READ_ONLY, offset, destination.byteSize());
        Trace.Span span = Trace.TRANSFER.begin(destination.byteSize());
        enter("read");
        try {
            oneSided.read(region, offset, destination);
            record(span, "read", destination.byteSize());
        } finally {
            lifecycle.exit();
        }
    }

    /**
     * Copies {@code source} into the peer's region, starting {@code offset} bytes into the region. The
     * peer sees the bytes once it receives a message that was sent after this returned.
     *
     * @throws RegionRefusedException if the peer has revoked the region
     */
    public void write(RemoteRegion region, long offset, MemorySegment source) throws IOException {
        Checks.usable("write", source, false);
        checkReach("write", region, Access.WRITE_ONLY, offset, source.byteSize());
        Trace.Span span = Trace.TRANSFER.begin(source.byteSize());
        enter("write");
        try {
            oneSided.write(region, offset, source);
            record(span, "write", source.byteSize());
        } finally {
            lifecycle.exit();
        }
    }

    private void record(Trace.@Nullable Span span, String operation, long bytes) {
        if (span != null) {
            span.end(operation, bytes, this);
        }
    }

    private void enter(String operation) throws TransportException {
        if (!lifecycle.enter()) {
            throw lifecycle.failure(operation);
        }
    }

    private void checkReach(String operation, RemoteRegion region, Access wanted, long offset, long length) {
        if (region.owner != agreed.peerTag()) {
            throw new IllegalArgumentException(
                    operation + ": " + region + " was not exposed by " + lifecycle.peer + " on this connection");
        }
        if (!region.access().allows(wanted)) {
            throw new IllegalArgumentException(operation + ": " + region + " was not exposed for that");
        }
        if (!Wire.within(offset, length, region.byteSize())) {
            throw new IllegalArgumentException(
                    operation + ": " + length + " bytes at offset " + offset + " lie outside " + region);
        }
    }

    /**
     * Revokes every region, fails the calls that other threads are in, and frees the connection's
     * memory. Messages already sent still reach the peer.
     */
    @Override
    public void close() {
        beginClose();
        finishClose();
    }

    void beginClose() {
        if (lifecycle.enter()) {
            try {
                agreed.link().linger();
                lifecycle.close("the connection to " + lifecycle.peer + " was closed on this side", null);
            } finally {
                lifecycle.exit();
            }
        }
    }

    void finishClose() {
        lifecycle.awaitFreed();
        agreed.link().finishClose();
    }

    @Override
    public String toString() {
        return kind() + " connection to " + lifecycle.peer;
    }

    private final class Parts implements Lifecycle.Teardown {
        @Override
        public void ended() {
            agreed.link().endOutput();
            sender.run();
            control.quiesce();
        }

        @Override
        public void closed() {
            agreed.link().abort();
            sender.run();
            receiver.run();
        }

        @Override
        public void free() {
            try {
                agreed.link().free();
            } finally {
                onFreed.accept(Connection.this);
            }
        }
    }
}
