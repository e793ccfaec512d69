package io.chagres.transport.internal.verbs;

import io.chagres.memory.Scope;
import io.chagres.memory.internal.Loan;
import io.chagres.transport.internal.link.Device;
import io.chagres.transport.internal.link.Lane;
import io.chagres.transport.internal.link.Rights;
import io.chagres.transport.internal.link.Waiter;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.QueuePairAddress;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Random;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Tests a path before it is trusted. Small packets often cross a fabric that loses large ones, as when a switch has a
 * lower MTU, and some virtual functions carry SENDs but no READ. So each side sends a message of several packets, and
 * READs as much. For the thread of a handshake.
 */
final class Probe implements AutoCloseable {
    /** Four packets at the largest MTU, and long enough to take the queue pair of chunks. */
    private static final int BYTES = MessageLane.LONG_FROM;

    private static final MemorySegment PATTERN = pattern();

    private final Loan loan;
    private final MemorySegment ours;
    private final MemorySegment theirs;
    private final VerbsDevice device;
    private final LocalPort port;
    private Device.@Nullable Grant grant;
    private Device.@Nullable Target target;
    private long sent;
    private long received;

    @SuppressWarnings("MustBeClosedChecker") // close() closes the loan.
    Probe(SharedDomain shared, LocalPort port, QueuePairAddress peer) {
        this.port = port;
        try (Scope scope = Scope.open(shared.settings.budget())) {
            loan = Loan.of(scope.allocate(2 * BYTES));
        }
        ours = loan.segment().asSlice(0, BYTES).copyFrom(PATTERN);
        theirs = loan.segment().asSlice(BYTES);
        device = new VerbsDevice(shared, port, peer, 1, PinnedMemory.Use.AWAITING_PEER);
    }

    private static MemorySegment pattern() {
        byte[] bytes = new byte[BYTES];
        new Random(1).nextBytes(bytes);
        return MemorySegment.ofArray(bytes);
    }

    /** Says what the peer may READ. With no pinned memory to spare it offers nothing, and neither side reads. */
    ByteBuffer offer(ByteBuffer record) {
        long token = device.token();
        grant = token == Device.DECLINED ? null : device.grantWindow(ours, Rights.READ_ONLY);
        if (grant == null) {
            return record.putLong(Device.DECLINED);
        }
        return record.putLong(token)
                .putLong(grant.target().address())
                .putInt(grant.target().key());
    }

    void accept(ByteBuffer offer) throws IOException {
        long token = offer.getLong();
        if (grant != null && token != Device.DECLINED) {
            target = new Device.Target(offer.getLong(), offer.getInt(), BYTES);
            if (!device.attach(token)) {
                throw failure("no queue pair for READs could be connected", null);
            }
        }
    }

    /** Sends a message while it receives the peer's. */
    void exchange(Lane lane, long patience) throws IOException {
        String what = "a test message of 16 KiB did not cross";
        boolean crossed;
        try {
            crossed = VerbsLink.await(patience, () -> advance(lane));
        } catch (IOException e) {
            throw failure(what, e);
        } finally {
            lane.withdraw();
            lane.release();
        }
        if (!crossed || theirs.mismatch(PATTERN) >= 0) {
            throw failure(what, null);
        }
    }

    private boolean advance(Lane lane) throws IOException {
        sent += sent == BYTES ? 0 : lane.write(ours, sent, BYTES - sent);
        received += received == BYTES ? 0 : lane.read(theirs, received, BYTES - received);
        return sent == BYTES && received == BYTES;
    }

    void read(long patience) throws IOException {
        if (target == null) {
            return;
        }
        String what = "messages cross, but a test READ failed";
        Waiter waiter = new Waiter(() -> {});
        waiter.start(patience);
        try (Device.Transfer transfer = device.start(Rights.READ_ONLY, target, theirs.fill((byte) 0), waiter, false)) {
            if (transfer != null) {
                transfer.await();
                if (theirs.mismatch(PATTERN) >= 0) {
                    throw new IOException("it brought other bytes");
                }
            }
        } catch (IOException | TimeoutException e) {
            throw failure(what, e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw failure(what, e);
        }
    }

    private IOException failure(String what, @Nullable Exception cause) {
        return new IOException(
                what + " between " + port + " and the peer. Check the device setting, the MTU and the firewall (RoCE"
                        + " uses UDP port 4791).",
                cause);
    }

    @Override
    public void close() {
        device.stop();
        if (grant != null) {
            grant.close();
        }
        device.free();
        loan.close();
    }
}
