package io.chagres.transport;

import io.chagres.memory.Budget;
import io.chagres.transport.internal.handshake.Listener;
import io.chagres.transport.internal.handshake.Provider;
import io.chagres.transport.internal.link.LinkKind;
import io.chagres.transport.internal.link.Settings;
import io.chagres.transport.internal.link.Sockets;
import io.chagres.transport.internal.link.Timeouts;
import io.chagres.transport.internal.verbs.PinnedMemory;
import io.chagres.verbs.QueuePairOptions;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where connections begin. An endpoint connects, and listens if it was given an address. Its threads
 * are daemons, and sleep while nothing happens. Any thread may call.
 */
public final class Endpoint implements AutoCloseable {
    private final Connector connector;
    private final @Nullable Listener listener;
    private final Object closing = new Object();

    private Endpoint(Connector connector, @Nullable Listener listener) {
        this.connector = connector;
        this.listener = listener;
    }

    public static Builder builder() {
        return new Builder();
    }

    /**
     * The address that it listens on, with the port that the system chose if 0 was asked for.
     *
     * @throws IllegalStateException if it only connects
     */
    public InetSocketAddress address() {
        return listener("address").address;
    }

    /**
     * Connects, authenticates, and opens the best kind that both sides can, all within the timeout.
     * It does not wait for the peer to call {@link #accept}.
     *
     * @throws AuthenticationException if the secrets differ, or if there is none and a peer on loopback runs as another user
     * @throws KindUnavailableException if a kind that either side asked for by name cannot be opened
     * @throws TransportException if the peer cannot be reached, or this endpoint is closed
     */
    public Connection connect(InetSocketAddress peer) throws IOException {
        if (peer.isUnresolved()) {
            throw new TransportException("connect: cannot resolve the host of " + Sockets.describe(peer));
        }
        return connector.connect(peer);
    }

    /**
     * Returns the next connection whose handshake has succeeded. Those that fail are logged, and
     * never show here.
     *
     * @throws TransportTimeoutException if none came in time; the endpoint remains usable
     * @throws TransportException if this endpoint is closed
     */
    public Connection accept(Duration timeout) throws IOException {
        InetSocketAddress address = listener("accept").address;
        long nanos = Timeouts.nanos("accept", timeout);
        Connection connection;
        try {
            connection = connector.table.claim(nanos);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("accept: interrupted while waiting on " + Sockets.describe(address));
        }
        if (connection != null) {
            return connection;
        }
        if (connector.table.isClosed()) {
            throw new TransportException("accept: the endpoint on " + Sockets.describe(address) + " was closed");
        }
        throw new TransportTimeoutException(
                "accept: nobody connected to " + Sockets.describe(address) + " within " + Timeouts.describe(nanos));
    }

    /**
     * The bytes that this endpoint has pinned for RDMA now, in whole pages: its connections' queues, exposed regions, and
     * the buffers of transfers, which stay pinned for their next use until the room is needed. It is 0 without {@code verbs} connections, and after {@link #close}.
     */
    public long pinnedBytes() {
        return connector.pinned(Provider::pinnedBytes);
    }

    /** The most that {@link #pinnedBytes} has been. It outlasts {@link #close}. */
    public long peakPinnedBytes() {
        return connector.pinned(Provider::peakPinnedBytes);
    }

    private Listener listener(String operation) {
        if (listener == null) {
            throw new IllegalStateException(
                    operation + ": this endpoint only connects. Build it with listen(address).");
        }
        return listener;
    }

    /** Closes every connection, fails the calls that other threads are in, and frees all memory. */
    @Override
    public void close() {
        synchronized (closing) {
            if (connector.table.isClosed()) {
                return;
            }
            if (listener != null) {
                listener.close();
            }
            connector.close();
        }
    }

    @Override
    public String toString() {
        return listener == null ? "endpoint that only connects" : "endpoint on " + Sockets.describe(listener.address);
    }

    /** An endpoint's settings, all optional. It may open any number of endpoints. */
    public static final class Builder {

        private @Nullable InetSocketAddress address;
        private byte[] secret = {};
        private boolean allowUnauthenticated;
        private @Nullable Kind kind;
        private @Nullable String device;
        private long timeout = Duration.ofSeconds(60).toNanos();
        private @Nullable Budget budget;
        private @Nullable Long pinnedMemory;
        private QueuePairOptions queuePairs = QueuePairOptions.defaults();
        private Path sharedFolder = Path.of("/dev/shm");

        private Builder() {}

        /** Listens on an address; port 0 lets the system choose. Any but a loopback address needs a secret. */
        public Builder listen(InetSocketAddress address) {
            if (address.isUnresolved()) {
                throw new IllegalArgumentException("listen: cannot resolve the host of " + Sockets.describe(address));
            }
            this.address = address;
            return this;
        }

        /** The secret that both sides must prove they hold. Use 16 or more random bytes. It is copied. */
        public Builder secret(byte[] secret) {
            if (secret.length == 0) {
                throw new IllegalArgumentException("secret: it is empty. Use 16 or more random bytes.");
            }
            this.secret = secret.clone();
            return this;
        }

        /**
         * With no secret, allows listening beyond loopback, and peers on loopback that run as another user. Anybody who
         * reaches the port may then connect.
         */
        public Builder allowUnauthenticated() {
            allowUnauthenticated = true;
            return this;
        }

        /** Uses this kind or fails. Without it, each connection gets the best kind that works. */
        public Builder kind(Kind kind) {
            this.kind = Objects.requireNonNull(kind, "kind");
            return this;
        }

        /** Picks the RDMA device by its name ({@code mlx5_0}), Ethernet interface ({@code eth2}) or subnet ({@code 10.1.0.0/16}). */
        public Builder device(String device) {
            if (device.isBlank()) {
                throw new IllegalArgumentException(
                        "device: it is blank. Give a device name, an interface or a subnet.");
            }
            this.device = device.strip();
            return this;
        }

        /** How long any wait for a peer may last. The default is 60 seconds. */
        public Builder timeout(Duration timeout) {
            if (!timeout.isPositive()) {
                throw new IllegalArgumentException("timeout: " + timeout + " is not positive");
            }
            this.timeout = Timeouts.nanos("timeout", timeout);
            return this;
        }

        /** The budget to which all native memory is charged. The default is the root. */
        public Builder budget(Budget budget) {
            this.budget = Objects.requireNonNull(budget, "budget");
            return this;
        }

        /** The most bytes that may be pinned for RDMA at once. By default the endpoints of a process share what fits its memlock limit. */
        public Builder pinnedMemory(long bytes) {
            if (bytes < PinnedMemory.LEAST) {
                throw new IllegalArgumentException(
                        "pinnedMemory: " + bytes + " bytes is less than the least that works, " + PinnedMemory.LEAST);
            }
            pinnedMemory = bytes;
            return this;
        }

        /** On RoCE v2, the IP header's byte of DSCP times 4 plus ECN, from 0 (the default) to 255. It picks the lossless queue. */
        public Builder trafficClass(int trafficClass) {
            queuePairs = queuePairs.withTrafficClass(within("trafficClass", trafficClass, 255));
            return this;
        }

        /** The InfiniBand service level, or on RoCE the VLAN priority, from 0 (the default) to 15. */
        public Builder serviceLevel(int level) {
            queuePairs = queuePairs.withServiceLevel(within("serviceLevel", level, 15));
            return this;
        }

        /** A key from the RDMA port's partition table, such as {@code 0x8001}. The default, 0, takes the first. */
        public Builder partitionKey(int key) {
            queuePairs = queuePairs.withPartitionKey(within("partitionKey", key, 0xffff));
            return this;
        }

        /**
         * How long an RDMA card waits for an acknowledgement before it sends again, up to 2 hours. It is rounded up to
         * 4.096 microseconds times a power of two. The default is 537 ms.
         */
        public Builder ackTimeout(Duration timeout) {
            if (!timeout.isPositive() || timeout.compareTo(Duration.ofHours(2)) > 0) {
                throw new IllegalArgumentException("ackTimeout: " + timeout + " is not above zero and at most 2 hours");
            }
            queuePairs = queuePairs.withAckTimeout(timeout);
            return this;
        }

        /** How often an RDMA card sends again without an acknowledgement, from 0 to 7 (the default). */
        public Builder retries(int count) {
            queuePairs = queuePairs.withRetries(within("retries", count, 7));
            return this;
        }

        /** Lets tests take shared memory away. */
        Builder sharedFolder(Path folder) {
            sharedFolder = folder;
            return this;
        }

        private static int within(String setting, int value, int most) {
            if (value < 0 || value > most) {
                throw new IllegalArgumentException(setting + ": " + value + " is not from 0 to " + most);
            }
            return value;
        }

        /**
         * Opens an endpoint, which is listening by the time that this returns.
         *
         * @throws KindUnavailableException if the kind that was asked for cannot work on this host
         * @throws TransportException if the address cannot be listened on
         */
        public Endpoint open() throws IOException {
            if (address != null
                    && !address.getAddress().isLoopbackAddress()
                    && secret.length == 0
                    && !allowUnauthenticated) {
                throw new IllegalStateException("open: anybody who reaches " + Sockets.describe(address)
                        + " could connect. Set a secret, listen on loopback, or call allowUnauthenticated().");
            }
            Settings settings = new Settings(
                    kind == null ? null : LinkKind.valueOf(kind.name()),
                    device,
                    timeout,
                    budget == null ? Budget.root() : budget,
                    pinnedMemory,
                    queuePairs,
                    sharedFolder);
            Connector connector = new Connector(settings, secret, allowUnauthenticated);
            if (address == null) {
                return new Endpoint(connector, null);
            }
            try {
                Listener listener = new Listener(address, connector::greet);
                listener.start();
                return new Endpoint(connector, listener);
            } catch (IOException | RuntimeException e) {
                connector.close();
                throw new TransportException(
                        "open: cannot listen on " + Sockets.describe(address) + ": " + e.getMessage(), e);
            }
        }
    }
}
