package io.chagres.verbs;

import static io.chagres.verbs.Access.LOCAL_WRITE;
import static io.chagres.verbs.Access.REMOTE_READ;
import static io.chagres.verbs.Access.REMOTE_WRITE;
import static io.chagres.verbs.Signal.ALWAYS;
import static io.chagres.verbs.Signal.ON_ERROR;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Requests that the device or the peer fails, and queue pairs that we fail ourselves. */
class FailureTest extends OnDevice {
    private final End b = new End(SMALL);
    private final End a = new End(SMALL).connectedTo(b);

    @Test
    void aRevokedKeyFailsTheReadByNameAndEndsTheQueuePair() {
        MemoryRegion source = b.region(64, REMOTE_READ);
        fill(source.segment(), 1);
        RemoteRegion remote = source.remote();
        source.close();
        MemoryRegion target = a.region(64, LOCAL_WRITE);
        assertThat(a.pair.hasFailed()).isFalse();
        a.pair.read(41, target, 0, 64, remote, 0, ON_ERROR);
        VerbsException failure = a.failure();
        assertThat(failure)
                .isInstanceOf(PeerException.class)
                .hasMessageContainingAll("READ 41 on queue pair", "rxe0", "IBV_WC_REM_ACCESS_ERR", "check the key");
        assertThat(failure.error()).isEqualTo("REM_ACCESS_ERR");
        assertThat(a.pair.hasFailed()).isTrue();
        assertThat(target.segment().toArray(JAVA_BYTE)).containsOnly(0);
    }

    @Test
    void aRegionGrantsOnlyItsAccessItsRangeAndItsDomain() {
        MemoryRegion readable = b.region(64, REMOTE_READ);
        assertWriteRefused(a, readable.remote(), readable);

        End owner = new End(SMALL);
        MemoryRegion whole = owner.region(128, LOCAL_WRITE);
        RemoteRegion half = owner.domain
                .register(whole.segment().asSlice(0, 32), REMOTE_WRITE)
                .remote();
        assertWriteRefused(new End(SMALL).connectedTo(owner), new RemoteRegion(half.address(), 64, half.key()), whole);

        MemoryRegion elsewhere = b.region(64, REMOTE_WRITE);
        assertWriteRefused(new End(SMALL).connectedTo(new End(SMALL)), elsewhere.remote(), elsewhere);
    }

    private static void assertWriteRefused(End writer, RemoteRegion remote, MemoryRegion target) {
        MemoryRegion source = writer.region(64);
        fill(source.segment(), 2);
        writer.pair.write(0, source, 0, 64, remote, 0, ALWAYS);
        assertThat(writer.failure().error()).isEqualTo("REM_ACCESS_ERR");
        assertThat(target.segment().toArray(JAVA_BYTE)).containsOnly(0);
    }

    @Test
    void aSendWithNoReceiveFailsWhenItsRetriesAreLimited() {
        End sender = new End(SMALL.withRnrRetries(0)).connectedTo(new End(SMALL));
        sender.pair.send(0, sender.region(8), 0, 8, ALWAYS);
        assertThat(sender.failure()).hasMessageContainingAll("IBV_WC_RNR_RETRY_EXC_ERR", "post receives first");
    }

    @Test
    void aMessageLongerThanItsReceiveFailsBothSidesAndStaysInBounds() {
        MemoryRegion target = b.region(64, LOCAL_WRITE);
        MemoryRegion source = a.region(64);
        fill(source.segment(), 3);
        b.pair.receive(0, target, 0, 8);
        a.pair.send(0, source, 0, 64, ALWAYS);
        assertThat(b.failure()).hasMessageContaining("longer than");
        assertThat(a.failure()).isInstanceOf(PeerException.class);
        assertThat(target.segment().asSlice(8).toArray(JAVA_BYTE)).containsOnly(0);
    }

    @Test
    void aPeerThatIsGoneFailsTheRequestAfterTheRetries() {
        End gone = new End(SMALL);
        End sender = new End(SMALL.withAckTimeout(Duration.ofMillis(5)).withRetries(1)).connectedTo(gone);
        gone.pair.close();
        sender.pair.send(0, sender.region(8), 0, 8, ALWAYS);
        assertThat(sender.failure()).isInstanceOf(PeerException.class).hasMessageContaining("IBV_WC_RETRY_EXC_ERR");
    }

    @Test
    void abortMakesTheDeviceFlush() {
        MemoryRegion region = a.region(8, LOCAL_WRITE);
        a.pair.receive(1, region, 0, 8);
        a.pair.send(2, region, 0, 8, ALWAYS); // Stuck, because the peer has no receive.
        a.pair.abort();
        assertThat(a.pair.hasFailed()).isTrue();
        assertThat(a.take(2)).containsExactlyInAnyOrder(Done.flushed(1, Opcode.RECEIVE), Done.flushed(2, Opcode.SEND));
    }

    @Test
    void drainReportsEveryRequestExactlyOnce() {
        MemoryRegion region = a.region(8, LOCAL_WRITE);
        a.pair.write(0, region, 0, 8, b.region(8, REMOTE_WRITE).remote(), 0, ALWAYS);
        assertThat(a.queue.await(PATIENCE)).isTrue();
        a.pair.send(1, region, 0, 8, ON_ERROR);
        a.pair.send(2, region, 0, 8, ALWAYS);
        a.pair.receive(3, region, 0, 8);
        a.pair.abort();
        a.pair.receive(4, region, 0, 8); // Soft-RoCE never flushes this one.
        a.pair.drain();
        a.pair.close();

        Completions batch = new Completions(1);
        List<Done> all = a.take(5);
        assertThat(a.queue.poll(batch)).isZero();
        assertThat(all)
                .filteredOn(done -> done.opcode() != Opcode.RECEIVE)
                .containsExactly(
                        Done.ok(0, Opcode.WRITE, 8), Done.flushed(1, Opcode.SEND), Done.flushed(2, Opcode.SEND));
        assertThat(all)
                .filteredOn(done -> done.opcode() == Opcode.RECEIVE)
                .containsExactly(Done.flushed(3, Opcode.RECEIVE), Done.flushed(4, Opcode.RECEIVE));
        assertThatThrownBy(() -> a.pair.receive(5, region, 0, 8)).hasMessageEndingWith("is closed");
    }

    @Test
    void closeDropsItsOwnCompletionsAndKeepsTheNeighbours() {
        CompletionQueue shared = device.createCompletionQueue(32);
        MemoryRegion region = a.region(8, LOCAL_WRITE);
        QueuePair neighbour = a.domain.createQueuePair(PORT, shared, shared, SMALL);
        neighbour.receive(100, region, 0, 8);
        neighbour.abort();
        for (int round = 0; round < 3; round++) { // Each takes the room and the ids of the one before.
            QueuePair pair = a.domain.createQueuePair(PORT, shared, shared, SMALL);
            pair.receive(round, region, 0, 8);
            pair.close();
        }
        neighbour.drain();
        assertThat(take(shared, 1)).containsExactly(Done.flushed(100, Opcode.RECEIVE));
        assertThat(shared.poll(new Completions(1))).isZero();
    }
}
