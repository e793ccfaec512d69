package io.chagres.tests.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.MemorySnapshot;
import io.chagres.memory.Scope;
import io.chagres.testing.Lab;
import io.chagres.verbs.Access;
import io.chagres.verbs.AddressHandle;
import io.chagres.verbs.AsyncEvent;
import io.chagres.verbs.CompletionQueue;
import io.chagres.verbs.Completions;
import io.chagres.verbs.Device;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.MemoryRegion;
import io.chagres.verbs.PortSelector;
import io.chagres.verbs.ProtectionDomain;
import io.chagres.verbs.QueuePair;
import io.chagres.verbs.QueuePairAddress;
import io.chagres.verbs.QueuePairOptions;
import io.chagres.verbs.RdmaConnection;
import io.chagres.verbs.RdmaListener;
import io.chagres.verbs.RemoteRegion;
import io.chagres.verbs.RequestChain;
import io.chagres.verbs.SharedReceiveQueue;
import io.chagres.verbs.Signal;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;

/** The docs' fragments on verbs, word for word, and what they say of pinned memory. It runs in the lab. */
final class VerbsPages {
    private final Duration timeout = Duration.ofSeconds(60);
    private final QueuePairOptions options = QueuePairOptions.defaults().withMaxBuffers(2);
    private final LocalPort port = PortSelector.any().choose();
    private final Device device = Device.open(port.device());
    private final ProtectionDomain domain = device.createProtectionDomain();
    private final CompletionQueue queue = device.createCompletionQueue(4096);

    void main() throws Exception {
        try (Scope scope = Scope.open();
                device;
                RdmaListener listener = RdmaListener.listen(new InetSocketAddress(Lab.address(), 0))) {
            MemoryRegion source = domain.register(scope.allocate(4096).fill((byte) 7));
            MemoryRegion target;
            try (Recording recording = new Recording()) {
                recording.start();
                target = domain.register(scope.allocate(8192), Access.REMOTE_WRITE);
                recording.dump(Path.of("pins.jfr"));
            }
            assertThat(RecordingFile.readAllEvents(Path.of("pins.jfr")))
                    .filteredOn(event -> event.getEventType().getName().equals("io.chagres.Registration"))
                    .map(event -> event.getLong("bytes"))
                    .containsExactly(8192L);
            assertThat(MemorySnapshot.take().root().pinned()).isEqualTo(4096 + 8192);

            CompletableFuture<QueuePair> server = CompletableFuture.supplyAsync(() -> serve(listener, new byte[1]));
            QueuePair client = connect(listener.address(), new byte[1]);
            server.get().receive(3, target, 0, 0);
            chain(client, target.remote(), source, source, 100);
            awaitCompletions(2);
            assertThat(target.segment().mismatch(source.segment())).isEqualTo(164);

            share(target, 1);
            QueuePair other = domain.createDatagramQueuePair(port, queue, queue, options, 2);
            other.receive(4, target, 0, 4096);
            datagram(1, other.address(), 2, source, 10);
            awaitCompletions(2);
            assertThat(event(Duration.ZERO)).isEmpty();
        }
        assertThat(MemorySnapshot.take().root().pinned()).isZero();
        System.out.println("done");
    }

    private void awaitCompletions(int count) {
        Completions done = new Completions(1);
        for (int i = 0; i < count; i++) {
            assertThat(queue.poll(done, timeout)).isOne();
            done.check(0);
        }
    }

    private QueuePair connect(InetSocketAddress serverAddress, byte[] hello) {
        RdmaConnection connection = RdmaConnection.resolve(serverAddress, timeout);
        QueuePair pair = domain.createQueuePair(connection.port(), queue, queue, options);
        connection.connect(pair, hello, timeout);
        return pair;
    }

    private QueuePair serve(RdmaListener listener, byte[] reply) {
        RdmaConnection request = listener.next(timeout).orElseThrow();
        QueuePair pair = domain.createQueuePair(request.port(), queue, queue, options);
        request.accept(pair, reply, timeout);
        return pair;
    }

    private static void chain(QueuePair pair, RemoteRegion theirs, MemoryRegion header, MemoryRegion body, int size) {
        RequestChain chain = new RequestChain(2, 2);
        pair.post(chain.clear()
                .write(1, theirs, 0, Signal.ON_ERROR)
                .buffer(header, 0, 64)
                .buffer(body, 0, size)
                .send(2, Signal.ALWAYS)
                .immediate(size));
    }

    private void share(MemoryRegion buffers, int slot) {
        SharedReceiveQueue shared = domain.createSharedReceiveQueue(queue, 1024, 1);
        QueuePair pair = domain.createQueuePair(port, queue, shared, options);
        shared.receive(slot, buffers, slot * 4096L, 4096);
        shared.warnBelow(64);
        assertThat(shared.space()).isEqualTo(1023);
        pair.close();
    }

    private void datagram(int myKey, QueuePairAddress peerAddress, int peerKey, MemoryRegion region, int length) {
        QueuePair datagrams = domain.createDatagramQueuePair(port, queue, queue, options, myKey);
        AddressHandle peer = datagrams.createAddressHandle(peerAddress, peerKey);
        datagrams.sendTo(1, region, 0, length, peer, Signal.ALWAYS);
    }

    private Optional<AsyncEvent> event(Duration timeout) {
        Optional<AsyncEvent> event = device.nextEvent(timeout);
        return event.filter(seen -> seen.port() > 0);
    }
}
