package io.chagres.verbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Budget;
import io.chagres.testing.Child;
import io.chagres.testing.Lab;
import java.io.File;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** With {@code -Dchagres.lab.full=true} these run 1,000 rounds and a million messages. */
class EnduranceTest extends OnDevice {
    private static final boolean FULL = Boolean.getBoolean("chagres.lab.full");
    private static final int DEPTH = 256;

    @Test
    void connectingAndClosingLeavesEverythingAtItsBaseline() throws Exception {
        try (RdmaListener listener = RdmaListener.listen(new InetSocketAddress(Lab.address(), 0))) {
            MemorySegment memory = scope.allocate(4096);
            rounds(listener, memory, 2);
            kernelObjects(); // The first child process starts a thread.
            String kernel = kernelObjects();
            List<Long> process = processCounts();
            rounds(listener, memory, FULL ? 1000 : 50);
            assertThat(processCounts()).isEqualTo(process);
            assertThat(kernelObjects()).isEqualTo(kernel).contains(" mr 0");
        }
    }

    private static String kernelObjects() {
        return Child.run(PATIENCE, List.of("rdma", "resource", "show", Lab.DEVICE))
                .ok();
    }

    private static List<Long> processCounts() {
        long threads = Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !thread.getName().startsWith("process reaper")) // It ends when idle.
                .count();
        return List.of(
                (long) new File("/proc/self/fd").list().length,
                threads,
                Memlock.pinned(),
                Budget.root().live());
    }

    private void rounds(RdmaListener listener, MemorySegment memory, int count) throws Exception {
        Background<Integer> server = new Background<>(() -> {
            for (int i = 0; i < count; i++) {
                End end = new End(SMALL);
                try (CompletionQueue _ = end.queue;
                        ProtectionDomain domain = end.domain;
                        RdmaConnection request = listener.next(PATIENCE).orElseThrow()) {
                    request.accept(
                            end.pair,
                            domain.register(memory, Access.REMOTE_READ).remote().toBytes(),
                            PATIENCE);
                    assertThat(request.awaitDisconnect(PATIENCE)).isTrue();
                }
            }
            return count;
        });
        for (int i = 0; i < count; i++) {
            End end = new End(SMALL);
            try (CompletionQueue _ = end.queue;
                    ProtectionDomain domain = end.domain;
                    RdmaConnection connection = RdmaConnection.resolve(Lab.address(), listener.address(), PATIENCE)) {
                connection.connect(end.pair, new byte[0], PATIENCE);
                RemoteRegion remote = RemoteRegion.fromBytes(Arrays.copyOf(connection.peerData(), RemoteRegion.BYTES));
                end.pair.read(i, domain.register(memory, Access.LOCAL_WRITE), 0, 8, remote, 8, Signal.ALWAYS);
                assertThat(end.take(1)).containsExactly(Done.ok(i, Opcode.READ, 8));
            }
        }
        assertThat(server.get()).isEqualTo(count);
        server.thread.join();
    }

    @Test
    void numberedMessagesArriveOnceEachAndInOrder() {
        long total = FULL ? 1_000_000 : 10_000;
        QueuePairOptions deep = SMALL.withSendDepth(DEPTH).withReceiveDepth(DEPTH);
        End from = new End(deep);
        End to = new End(deep).connectedTo(from);
        MemoryRegion outbox = from.region(8 * DEPTH);
        MemoryRegion inbox = to.region(8 * DEPTH, Access.LOCAL_WRITE);
        RequestChain sends = new RequestChain(DEPTH, DEPTH);
        Completions batch = new Completions(DEPTH);
        for (int slot = 0; slot < DEPTH; slot++) {
            to.pair.receive(slot, inbox, 8L * slot, 8);
        }
        long sent = 0;
        long received = 0;
        while (received < total) {
            for (int i = from.queue.poll(batch) - 1; i >= 0; i--) {
                batch.check(i);
            }
            sends.clear();
            for (; sent < total && sent - received < DEPTH && sends.size() < from.pair.sendSpace(); sent++) {
                outbox.segment().setAtIndex(JAVA_LONG, sent % DEPTH, sent);
                sends.send(sent, Signal.ON_ERROR)
                        .buffer(outbox, 8 * (sent % DEPTH), 8)
                        .inline();
            }
            from.pair.post(sends);
            for (int i = 0, count = sent > received ? next(to.queue, batch).count() : 0; i < count; i++) {
                batch.check(i);
                long number = inbox.segment().getAtIndex(JAVA_LONG, batch.id(i));
                if (number != received) {
                    throw new AssertionError("got message " + number + " in place of " + received);
                }
                received++;
                to.pair.receive(batch.id(i), inbox, 8 * batch.id(i), 8);
            }
        }
        assertThat(to.queue.poll(batch)).isZero();
    }
}
