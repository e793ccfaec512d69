package io.chagres.benchmarks.transport;

import com.sun.management.ThreadMXBean;
import io.chagres.memory.Scope;
import io.chagres.transport.Access;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.Kind;
import io.chagres.transport.RemoteRegion;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.function.DoubleUnaryOperator;

/** One of the two processes of {@link TransportSuite}. It does what {@code tag_lat} and {@code tag_bw} do. */
final class PingPong {
    static final int BLOCK = 1 << 20;

    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final int WARM_BATCHES = 60;

    private final Connection peer;
    private final boolean first;
    private final MemorySegment word;
    private final MemorySegment block;

    private interface Batch {
        void run(int count) throws IOException;
    }

    private PingPong(Connection peer, boolean first, Scope scope) {
        this.peer = peer;
        this.first = first;
        word = scope.allocate(8);
        block = scope.allocate(BLOCK).fill((byte) (first ? 1 : 2));
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        boolean first = arguments[0].equals("0");
        InetSocketAddress address =
                new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[2]));
        Endpoint.Builder builder = Endpoint.builder().kind(Kind.valueOf(arguments[3]));
        try (Endpoint endpoint = (first ? builder.listen(address) : builder).open();
                Connection peer =
                        first ? endpoint.accept(Duration.ofMinutes(1)) : Processes.connect(endpoint, address);
                Scope scope = Scope.open()) {
            new PingPong(peer, first, scope).run(Integer.parseInt(arguments[4]), Integer.parseInt(arguments[5]));
        }
    }

    private void run(int trips, int blocks) throws IOException, InterruptedException {
        measure("latency", trips, this::bounce, nanos -> nanos / 2 / 1e3);
        measure("bandwidth", blocks, this::stream, nanos -> BLOCK / nanos);
        if (block.mismatch(MemorySegment.ofArray(new byte[BLOCK]).fill((byte) 1)) >= 0) {
            throw new IllegalStateException("the block did not arrive intact");
        }
        MemorySegment note = MemorySegment.ofArray(new byte[RemoteRegion.BYTES]);
        if (first) {
            peer.receive(note);
            RemoteRegion region = RemoteRegion.readFrom(note);
            measure("read", blocks / 2, count -> pull(region, count), nanos -> BLOCK / nanos);
            peer.send(word);
        } else {
            peer.expose(block, Access.READ_ONLY).remote().writeTo(note);
            peer.send(note);
            peer.receive(word);
        }
    }

    /** Both processes spin, so the warm-up pauses to leave the compiler a core. */
    private void measure(String name, int count, Batch batch, DoubleUnaryOperator unit)
            throws IOException, InterruptedException {
        for (int i = 0; i < WARM_BATCHES; i++) {
            batch.run(Math.max(1, count / WARM_BATCHES));
            Thread.sleep(5);
        }
        batch.run(count / 20);
        long garbage = THREADS.getCurrentThreadAllocatedBytes();
        long start = System.nanoTime();
        batch.run(count);
        double nanos = (double) (System.nanoTime() - start) / count;
        garbage = THREADS.getCurrentThreadAllocatedBytes() - garbage;
        if (first) {
            System.out.println("figure " + name + " " + unit.applyAsDouble(nanos));
            System.out.println("figure " + name + "Garbage " + (double) garbage / count);
        }
    }

    private void bounce(int count) throws IOException {
        for (int i = 0; i < count; i++) {
            if (first) {
                peer.send(word);
            }
            peer.receive(word);
            if (!first) {
                peer.send(word);
            }
        }
    }

    private void stream(int count) throws IOException {
        for (int i = 0; i < count; i++) {
            if (first) {
                peer.send(block);
            } else {
                peer.receive(block);
            }
        }
        bounce(1);
    }

    private void pull(RemoteRegion region, int count) throws IOException {
        for (int i = 0; i < count; i++) {
            peer.read(region, 0, block);
        }
    }
}
