package io.chagres.collectives;

import io.chagres.tensor.DType;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.TransportException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.System.Logger.Level;
import java.lang.foreign.MemorySegment;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The first message on a connection between ranks. One that registers with rank 0 also says where it listens. */
record Hello(int rank, int size, @Nullable InetSocketAddress address) {
    static final int MOST_RANKS = 1 << 20;
    static final int ADDRESS_BYTES = 1 + 16 + Short.BYTES;

    private static final int BYTES = 3 * Integer.BYTES;
    private static final int VERSION = 1;
    private static final long LONGEST_PAUSE_MILLIS = 250;

    /** Differs between builds whose messages would mean different things. */
    private static final int DIALECT = (VERSION
                    + Arrays.toString(Operation.values())
                    + Arrays.toString(DType.values())
                    + Arrays.toString(Reduction.values())
                    + ByteOrder.nativeOrder())
            .hashCode();

    record Heard(Hello hello, Connection connection) {}

    /** Connects and says this. Until the deadline, a port on which nobody listens is tried again. */
    Connection sayTo(Endpoint endpoint, InetSocketAddress peer, Deadline patience) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(BYTES + (address == null ? 0 : ADDRESS_BYTES));
        bytes.putInt(DIALECT).putInt(rank).putInt(size);
        if (address != null) {
            putAddress(bytes, address);
        }
        for (long pause = 5; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
            try {
                Connection connection = endpoint.connect(peer);
                connection.send(MemorySegment.ofBuffer(bytes.clear()));
                return connection;
            } catch (TransportException e) {
                if (!(e.getCause() instanceof ConnectException)
                        || patience.left().isZero()) {
                    throw e;
                }
            }
            try {
                Thread.sleep(pause);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("join: interrupted while waiting for " + Names.address(peer));
            }
        }
    }

    /** Waits for the next rank to call. A caller that is no rank is logged and dropped. */
    static Heard next(Endpoint endpoint, Deadline deadline) throws IOException {
        while (true) {
            Connection connection = endpoint.accept(deadline.left());
            try {
                ByteBuffer bytes = ByteBuffer.allocate(BYTES + ADDRESS_BYTES);
                long length = connection.receive(MemorySegment.ofBuffer(bytes), deadline.left());
                return new Heard(read(bytes.limit((int) length)), connection);
            } catch (TransportException | UnknownHostException e) {
                connection.close();
                System.getLogger("io.chagres.collectives")
                        .log(Level.WARNING, "dropped " + Names.address(connection.peer()) + ": " + e.getMessage());
            }
        }
    }

    private static Hello read(ByteBuffer bytes) throws TransportException, UnknownHostException {
        if ((bytes.limit() != BYTES && bytes.limit() != bytes.capacity()) || bytes.getInt() != DIALECT) {
            throw new TransportException("it is not a rank, or it runs another release of Chagres");
        }
        int rank = bytes.getInt();
        int size = bytes.getInt();
        if (rank < 0 || rank >= size) {
            throw new TransportException("it claims to be rank " + rank + " of " + size);
        }
        return new Hello(rank, size, bytes.hasRemaining() ? getAddress(bytes) : null);
    }

    static void putAddress(ByteBuffer bytes, InetSocketAddress address) {
        byte[] host = address.getAddress().getAddress();
        bytes.put((byte) host.length).put(Arrays.copyOf(host, 16)).putShort((short) address.getPort());
    }

    static InetSocketAddress getAddress(ByteBuffer bytes) throws UnknownHostException {
        int length = Byte.toUnsignedInt(bytes.get());
        byte[] host = new byte[16];
        bytes.get(host);
        return new InetSocketAddress(
                InetAddress.getByAddress(Arrays.copyOf(host, length)), Short.toUnsignedInt(bytes.getShort()));
    }
}
