package io.chagres.tools.perf;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.tools.cli.Json;
import io.chagres.tools.network.ControlChannel;
import io.chagres.transport.Access;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.RemoteRegion;
import io.chagres.verbs.Opcode;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/** Connections of one kind of the transport. In a bandwidth test each has a thread for each direction. */
final class TransportBackend implements Backend {
    private static final int SECRET_BYTES = 16;

    private final Plan plan;
    private final ControlChannel control;
    private final Scope scope = Scope.openDetached("chagres", Budget.root());
    private final List<TransportLane> lanes = new ArrayList<>();
    private @Nullable Endpoint endpoint;

    /** Unconnected until {@link #connect}. */
    TransportBackend(Plan plan, ControlChannel control) {
        this.plan = plan;
        this.control = control;
    }

    void connect(boolean client) throws IOException {
        Endpoint.Builder builder = Endpoint.builder().kind(plan.transport()).timeout(control.timeout());
        if (client) {
            ByteBuffer offer = control.receive();
            InetSocketAddress server = new InetSocketAddress(control.peerAddress(), offer.getChar());
            Endpoint opened =
                    builder.secret(ControlChannel.bytes(offer, SECRET_BYTES)).open();
            endpoint = opened;
            while (lanes.size() < plan.queuePairs()) {
                addLane(opened.connect(server));
            }
        } else {
            byte[] secret = new byte[SECRET_BYTES];
            new SecureRandom().nextBytes(secret);
            Endpoint opened = builder.secret(secret)
                    .listen(new InetSocketAddress(control.localAddress(), 0))
                    .open();
            endpoint = opened;
            control.send(out -> out.putChar((char) opened.address().getPort()).put(secret));
            while (lanes.size() < plan.queuePairs()) {
                addLane(opened.accept(control.timeout()));
            }
        }
    }

    /** The connection and its region close with the endpoint. */
    private void addLane(Connection connection) throws IOException {
        MemorySegment buffer = scope.allocate(plan.bufferBytes(), 4096);
        MemorySegment note = scope.allocate(RemoteRegion.BYTES);
        connection.expose(buffer, Access.READ_WRITE).remote().writeTo(note);
        connection.send(note);
        connection.receive(note);
        lanes.add(new TransportLane(plan, connection, buffer, RemoteRegion.readFrom(note)));
    }

    @Override
    public Map<String, Object> settings() {
        return Json.object("peer", control.peerAddress().getHostAddress());
    }

    @Override
    public List<MemorySegment> buffers() {
        return lanes.stream().map(TransportLane::buffer).toList();
    }

    @Override
    public Path path() {
        return lanes.getFirst();
    }

    /** SENDs are timed at the receiver, because a send returns while its bytes are still in a buffer. */
    @Override
    public Measurement stream(Round round, boolean active) throws IOException {
        boolean sends = plan.test().opcode == Opcode.SEND;
        long start = System.nanoTime();
        List<Future<Long>> drivers = new ArrayList<>();
        List<Future<Long>> drains = new ArrayList<>();
        for (TransportLane lane : lanes) {
            if (active) {
                drivers.add(start(() -> lane.drive(round, start)));
            }
            if (sends && (plan.bidirectional() || !active)) {
                drains.add(start(() -> lane.drain(round)));
            }
        }
        long messages = sum(sends ? drains : drivers);
        Measurement ours = Measurement.ofBandwidth(messages, System.nanoTime() - start, 0);
        sum(drivers);
        ours.sendTo(control);
        return ours.plus(Measurement.receiveFrom(control));
    }

    private static Future<Long> start(Callable<Long> work) {
        FutureTask<Long> task = new FutureTask<>(work);
        Thread.ofPlatform().daemon().name("chagres-lane").start(task);
        return task;
    }

    private static long sum(List<Future<Long>> counts) throws IOException {
        long sum = 0;
        try {
            for (Future<Long> count : counts) {
                sum += count.get();
            }
            return sum;
        } catch (ExecutionException e) {
            if (e.getCause() instanceof IOException cause) {
                throw cause;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted");
        }
    }

    @Override
    public void close() {
        try (Scope _ = scope) {
            if (endpoint != null) {
                endpoint.close();
            }
        }
    }
}
