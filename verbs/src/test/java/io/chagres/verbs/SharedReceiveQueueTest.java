package io.chagres.verbs;

import static io.chagres.verbs.Signal.ALWAYS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.MemorySegment;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class SharedReceiveQueueTest extends OnDevice {
    private final ProtectionDomain domain = device.createProtectionDomain();
    private final CompletionQueue queue = device.createCompletionQueue(32);
    private final SharedReceiveQueue shared = domain.createSharedReceiveQueue(queue, 3, 2);
    private final MemoryRegion slots = domain.register(scope.allocate(24), Access.LOCAL_WRITE);
    private final End[] clients = {new End(SMALL), new End(SMALL)};
    private final QueuePair[] served = {serve(clients[0]), serve(clients[1])};

    private QueuePair serve(End client) {
        QueuePair pair = domain.createQueuePair(PORT, queue, shared, SMALL);
        pair.connect(client.pair.address());
        client.pair.connect(pair.address());
        return pair;
    }

    private void send(int client, long value) {
        clients[client].pair.sendInline(0, MemorySegment.ofArray(new long[] {value}), 0, 8, ALWAYS);
        assertThat(clients[client].take(1)).containsExactly(Done.ok(0, Opcode.SEND, 8));
    }

    @Test
    void eachCompletionNamesItsBufferAndTheQueuePairThatTookIt() {
        shared.post(new RequestChain(2, 3)
                .receive(0)
                .buffer(slots, 0, 3)
                .buffer(slots, 3, 5)
                .receive(1)
                .buffer(slots, 8, 8));
        shared.receive(2, slots, 16, 8);
        assertThatThrownBy(() -> shared.receive(3, slots, 0, 8)).hasMessageContaining("already has 3");
        Completions one = new Completions(1);
        for (int i = 0; i < 20; i++) {
            send(i % 2, 1000 + i);
            long slot = next(queue, one).id(0);
            assertThat(one.queuePair(0)).isSameAs(served[i % 2]);
            assertThat(slots.segment().get(JAVA_LONG, 8 * slot)).isEqualTo(1000 + i);
            assertThat(shared.space()).isEqualTo(1);
            shared.receive(slot, slots, 8 * slot, 8);
        }
    }

    @Test
    void closingAQueuePairLosesNoReceiveAndClosingTheQueueClosesTheRest() {
        shared.receive(0, slots, 0, 8);
        shared.receive(1, slots, 8, 8);
        shared.receive(2, slots, 16, 8);
        send(0, 5);
        assertThat(queue.await(PATIENCE)).isTrue();
        served[0].close();
        send(1, 6);
        assertThat(take(queue, 2)).containsExactly(Done.ok(0, Opcode.RECEIVE, 8), Done.ok(1, Opcode.RECEIVE, 8));
        assertThatThrownBy(() -> served[1].receive(0, slots, 0, 8)).hasMessageContaining("post them there");
        shared.close();
        assertThatThrownBy(served[1]::hasFailed).hasMessageContaining("is closed");
        assertThatThrownBy(() -> shared.receive(0, slots, 0, 8)).hasMessageContaining("is closed");
    }

    @Test
    void runningLowIsAnEvent() {
        shared.receive(0, slots, 0, 8);
        shared.receive(1, slots, 8, 8);
        shared.warnBelow(2);
        send(0, 1);
        AsyncEvent event;
        do {
            event = device.nextEvent(PATIENCE).orElseThrow();
        } while (event.type() == AsyncEvent.Type.COMM_EST);
        assertThat(event).isEqualTo(new AsyncEvent(AsyncEvent.Type.SRQ_LIMIT_REACHED, 0, Optional.of(shared)));
    }

    @Test
    void sizesBeyondTheDeviceAreRefused() {
        int most = device.limits().sharedDepth();
        assertThatThrownBy(() -> domain.createSharedReceiveQueue(queue, most + 1, 1))
                .hasMessageContainingAll("" + most, "" + (most + 1));
        assertThatThrownBy(() -> clients[0].domain.createQueuePair(PORT, queue, shared, SMALL))
                .hasMessageContaining("another protection domain");
    }
}
