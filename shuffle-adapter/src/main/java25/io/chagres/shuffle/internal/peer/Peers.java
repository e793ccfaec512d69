package io.chagres.shuffle.internal.peer;

import io.chagres.memory.Budget;
import io.chagres.shuffle.internal.files.Block;
import io.chagres.shuffle.internal.files.MapFiles;
import io.chagres.shuffle.internal.read.BlockSource;
import io.chagres.shuffle.internal.read.PeerTransport;
import io.chagres.shuffle.internal.read.ReadTask;
import io.chagres.shuffle.internal.read.SparkBlocks;
import io.chagres.spark.internal.Settings;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.KindUnavailableException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.spark.SparkEnv;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.storage.BlockManagerId;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This executor's connections to the blocks of the others, and theirs to its own. Any thread may call. */
public final class Peers implements PeerTransport, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Peers.class);
    /** One cause often strikes many peers, so further fallbacks within this time are logged only for debugging. */
    private static final long WARNING_INTERVAL_NANOS = 60_000_000_000L;

    private final SparkEnv env;
    private final Settings settings;
    private final Budget budget;
    private final Buffers buffers;
    private final MapFiles ownFiles;
    private final Directory directory;
    private final Dialer dialer = new Dialer(System::nanoTime);
    private final AtomicLong nextWarning = new AtomicLong(System.nanoTime());
    private final AtomicBoolean warned = new AtomicBoolean();
    private @Nullable String rdmaFinding;
    private volatile @Nullable Listening listening;
    private volatile @Nullable BlockServer server;

    public Peers(SparkEnv env, Settings settings, IndexShuffleBlockResolver resolver, Budget budget, Buffers buffers) {
        this.env = env;
        this.settings = settings;
        this.budget = budget;
        this.buffers = buffers;
        this.ownFiles = new MapFiles(resolver, env.conf());
        this.directory = new Directory(env.blockManager());
    }

    @Override
    public synchronized void start(byte[] secret) {
        if (listening == null) {
            Listening opened = Listening.open(env, settings, budget, secret);
            if (opened.endpoint() != null) {
                BlockServer blocks = new BlockServer(
                        opened.endpoint(),
                        ownFiles,
                        buffers,
                        settings.timeout(),
                        (id, connection) -> dialer.adopt(id, connection, id.compareTo(env.executorId()) < 0));
                server = blocks;
                blocks.start(this::stopped);
            }
            listening = opened;
        }
    }

    private Listening listening() {
        Listening now = listening;
        return now == null ? Listening.NOT_YET : now;
    }

    /** The server has failed, so peers must not wait for it. They then read this executor's blocks by Spark's fetcher. */
    private void stopped(Throwable cause) {
        if (close("its server has stopped: " + cause)) {
            LOG.warn("Chagres's server has stopped, so blocks between hosts take Spark's fetcher", cause);
        }
    }

    /** The contents of the reserved block, before the first task. */
    public static byte[] noAddressYet() {
        return new PeerAddress(0, Listening.NOT_YET.whyNot()).encode();
    }

    /** The contents of the reserved block. */
    public byte[] address() {
        Listening now = listening();
        return new PeerAddress(
                        now.endpoint() == null ? 0 : now.endpoint().address().getPort(), now.whyNot())
                .encode();
    }

    @Override
    public @Nullable String whyClosed() {
        Listening now = listening();
        return now.endpoint() == null ? now.whyNot() : null;
    }

    @Override
    public BlockSource fetch(ReadTask task, Map<BlockManagerId, List<Block>> blocks, SparkBlocks fallback) {
        List<PeerBlocks> peers = new ArrayList<>();
        long now = System.nanoTime();
        blocks.forEach((location, wanted) -> peers.add(new PeerBlocks(task, this, location, now, wanted, fallback)));
        Collections.shuffle(peers); // So that the reducers do not all start at the same peer.
        TransportBlocks source = new TransportBlocks(peers, task.context().taskMemoryManager());
        source.start();
        return source;
    }

    Buffers buffers() {
        return buffers;
    }

    /**
     * The shared connection to a peer. One that lacks a transport asked for by name is an {@link IllegalStateException}.
     *
     * @param knownSince when the caller learned of the location
     */
    PeerConnection connection(ReadTask task, BlockManagerId location, long knownSince)
            throws IOException, InterruptedException {
        Consumer<String> lastRoute = task.lastRoute(); // A connection may take longer than the task lives.
        PeerConnection shared = dialer.connection(location, () -> connect(lastRoute, location, knownSince));
        announce(route(shared.connection()), lastRoute);
        return shared;
    }

    private void announce(Route route, Consumer<String> lastRoute) {
        lastRoute.accept(route.text());
        if (route.warning() != null && !warned.getAndSet(true)) {
            LOG.warn(route.warning());
        }
    }

    private PeerConnection connect(Consumer<String> lastRoute, BlockManagerId location, long knownSince)
            throws IOException {
        Endpoint endpoint = listening().endpoint();
        if (endpoint == null) {
            throw new IOException(listening().whyNot());
        }
        PeerAddress address = directory.lookUp(location, knownSince);
        if (address.port() == 0) {
            throw new IOException(address.whyNotListening());
        }
        try {
            Connection connection = endpoint.connect(new InetSocketAddress(location.host(), address.port()));
            Route route = route(connection);
            announce(route, lastRoute);
            LOG.info("Chagres reaches executor {} by {}", location.executorId(), route.text());
            PeerConnection shared = Objects.requireNonNull(server).serve(connection);
            shared.introduce(env.executorId());
            return shared;
        } catch (KindUnavailableException e) {
            throw new IllegalStateException(
                    "Chagres cannot honour spark.chagres.transport=" + settings.transport() + ": " + e.getMessage(), e);
        }
    }

    Route route(Connection connection) {
        return Route.of(connection, settings.transport());
    }

    /** Notes that a peer's blocks now take Spark's fetcher, and returns that route. */
    Route failed(ReadTask task, BlockManagerId location, Exception cause) {
        String reason = String.valueOf(cause.getMessage());
        String route = "Spark's fetcher (executor " + location.executorId() + ": " + reason + ")";
        task.lastRoute().accept(route);
        if (cause instanceof Directory.DepartedException) {
            LOG.debug("Chagres leaves blocks to {}", route);
            return new Route("Spark's fetcher (" + reason + ")", null);
        }
        dialer.failed(location, cause);
        long now = System.nanoTime();
        long due = nextWarning.get();
        if (now - due >= 0 && nextWarning.compareAndSet(due, now + WARNING_INTERVAL_NANOS)) {
            LOG.warn("Chagres falls back to {}", route);
        } else {
            LOG.debug("Chagres falls back to {}", route);
        }
        return Route.fallback(reason);
    }

    /** Throws another thread's failure if it is unchecked, and otherwise returns it for the caller to throw. */
    static IOException rethrow(@Nullable Throwable failure) {
        return switch (failure) {
            case RuntimeException unchecked -> throw unchecked;
            case Error error -> throw error;
            case IOException checked -> checked;
            case null, default -> new IOException(failure);
        };
    }

    @Override
    public Usage usage() {
        Endpoint endpoint = listening().endpoint();
        return new Usage(
                budget.live(),
                budget.peak(),
                endpoint == null ? 0 : endpoint.pinnedBytes(),
                endpoint == null ? 0 : endpoint.peakPinnedBytes(),
                buffers.taken());
    }

    /** For the one thread that reports this executor's status. */
    @Override
    public List<String> findings() {
        if (rdmaFinding == null) {
            rdmaFinding = Rdma.finding(settings);
        }
        Listening now = listening();
        return List.of(
                rdmaFinding,
                now.endpoint() == null
                        ? "INFO port: closed, because " + now.whyNot()
                        : "OK port: " + now.endpoint().address().getPort());
    }

    @Override
    public void close() {
        close("it is shutting down");
    }

    /** Returns whether the endpoint was open. */
    private synchronized boolean close(String why) {
        Endpoint endpoint = listening().endpoint();
        listening = new Listening(null, why);
        if (endpoint != null) {
            endpoint.close();
        }
        return endpoint != null;
    }
}
