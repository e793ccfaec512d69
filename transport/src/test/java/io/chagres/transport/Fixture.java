package io.chagres.transport;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Endpoints and memory for one test, which fails if it leaks a byte or a background thread logs an error. */
abstract class Fixture {
    static final byte[] SECRET = "sixteen or more bytes".getBytes(StandardCharsets.UTF_8);
    static final InetSocketAddress LOOPBACK = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    /** As the folder of shared memory, it leaves an endpoint without. */
    static final Path NOWHERE = Path.of("/absent");

    static final int KIB = 1 << 10;
    static final int MIB = 1 << 20;

    private static final Logger LOGGER = Logger.getLogger("io.chagres.transport");

    /** For the endpoints' own memory. */
    final Budget budget = Budget.root().child("endpoints", 256 * MIB);

    /** For the test's buffers. */
    final Budget data = Budget.root().child("data", Budget.root().limit());

    final List<LogRecord> logged = new CopyOnWriteArrayList<>();

    private final Scope scope = Scope.openDetached("test", data);
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();
    private final Handler handler = new Handler() {
        @Override
        public void publish(LogRecord record) {
            logged.add(record);
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
    };

    record Pair(Connection client, Connection server) {}

    @BeforeEach
    final void watchLog() {
        LOGGER.setUseParentHandlers(false);
        LOGGER.addHandler(handler);
    }

    @AfterEach
    final void checkNothingIsLeft() throws Exception {
        try {
            while (!resources.isEmpty()) {
                resources.pop().close();
            }
        } finally {
            LOGGER.removeHandler(handler);
        }
        for (LogRecord record : logged) {
            if (record.getLevel().equals(Level.SEVERE)) {
                Assertions.fail(record.getMessage(), record.getThrown());
            }
        }
        scope.close();
        data.close();
        budget.close();
        checkNothingIsPinned();
    }

    void checkNothingIsPinned() {}

    Endpoint.Builder builder() {
        return Endpoint.builder().secret(SECRET).budget(budget).timeout(Task.PATIENCE);
    }

    final <T extends AutoCloseable> T closeLater(T resource) {
        resources.push(resource);
        return resource;
    }

    final Endpoint listening(Endpoint.Builder builder) throws IOException {
        return closeLater(builder.listen(LOOPBACK).open());
    }

    final Pair connect(Endpoint.Builder client, Endpoint server) throws IOException {
        return new Pair(closeLater(client.open()).connect(server.address()), server.accept(Task.PATIENCE));
    }

    final Pair pair() throws IOException {
        return connect(builder(), listening(builder()));
    }

    final MemorySegment allocate(long size) {
        return scope.allocate(size);
    }

    final MemorySegment filled(long size, long seed) {
        return Bytes.fill(allocate(size), seed);
    }

    /** The region as its peer would decode it from a message. */
    static RemoteRegion remote(Region region) {
        MemorySegment bytes = Bytes.heap(RemoteRegion.BYTES);
        region.remote().writeTo(bytes);
        return RemoteRegion.readFrom(bytes);
    }
}
