package io.chagres.verbs;

import static io.chagres.verbs.Access.LOCAL_WRITE;
import static io.chagres.verbs.Access.REMOTE_READ;
import static io.chagres.verbs.Access.REMOTE_WRITE;
import static io.chagres.verbs.Signal.ALWAYS;
import static io.chagres.verbs.Signal.ON_ERROR;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.chagres.testing.Lab;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class TransferTest extends OnDevice {
    /** Around the MTU of 1024, and many packets. */
    private static final int[] LENGTHS = {0, 1, 1023, 1024, 1025, 100_003};

    private static final int SIZE = 100_100;

    private final End b = new End(SMALL);
    private final End a = new End(SMALL).connectedTo(b);

    /** The target must hold the source's bytes from 3 on at 5, and zeros all round. */
    private static void assertMoved(byte[] source, MemoryRegion target, int length) {
        byte[] expected = new byte[SIZE];
        System.arraycopy(source, 3, expected, 5, length);
        assertThat(target.segment().mismatch(MemorySegment.ofArray(expected))).isEqualTo(-1);
        target.segment().fill((byte) 0);
    }

    @Test
    void sendFillsTheReceiveAndTheDriverCountsIt() {
        MemoryRegion source = a.region(SIZE);
        MemoryRegion target = b.region(SIZE, LOCAL_WRITE);
        byte[] bytes = fill(source.segment(), 1);
        long before = Lab.counters().get("rdma_recvs");
        for (int length : LENGTHS) {
            b.pair.receive(Long.MIN_VALUE, target, 5, SIZE - 5);
            a.pair.send(-1, source, 3, length, ALWAYS);
            assertThat(a.take(1)).containsExactly(Done.ok(-1, Opcode.SEND, length));
            assertThat(b.take(1)).containsExactly(Done.ok(Long.MIN_VALUE, Opcode.RECEIVE, length));
            assertMoved(bytes, target, length);
        }
        assertThat(device.counters(1).get("rdma_recvs") - before).isEqualTo(LENGTHS.length);
    }

    @Test
    void writeFillsThePeersRegion() {
        MemoryRegion source = a.region(SIZE);
        MemoryRegion target = b.region(SIZE, REMOTE_WRITE);
        byte[] bytes = fill(source.segment(), 2);
        for (int length : LENGTHS) {
            a.pair.write(7, source, 3, length, target.remote(), 5, ALWAYS);
            assertThat(a.take(1)).containsExactly(Done.ok(7, Opcode.WRITE, length));
            assertMoved(bytes, target, length);
        }
        assertThat(b.queue.poll(new Completions(1))).isZero();
    }

    @Test
    void readPullsFromAReadOnlyRegion() {
        MemorySegment memory = scope.allocate(SIZE);
        byte[] bytes = fill(memory, 3);
        RemoteRegion source =
                b.domain.register(memory.asReadOnly(), REMOTE_READ).remote();
        MemoryRegion target = a.region(SIZE, LOCAL_WRITE);
        for (int length : LENGTHS) {
            a.pair.read(8, target, 5, length, source.slice(1, SIZE - 1), 2, ALWAYS);
            assertThat(a.take(1)).containsExactly(Done.ok(8, Opcode.READ, length));
            assertMoved(bytes, target, length);
        }
    }

    @Test
    void inlinePostsCopyHeapBytesAtOnce() {
        MemorySegment heap = MemorySegment.ofArray(new byte[67]);
        MemoryRegion target = b.region(SIZE, REMOTE_WRITE);
        byte[] bytes = fill(heap, 4);
        a.pair.sendInline(1, heap, 3, 64, ALWAYS); // It waits for the receive, long after the bytes change.
        byte[] others = fill(heap, 5);
        b.pair.receive(2, target, 5, 64);
        assertThat(a.take(1)).containsExactly(Done.ok(1, Opcode.SEND, 64));
        assertMoved(bytes, target, 64);

        a.pair.writeInline(3, heap, 3, 17, target.remote(), 5, ALWAYS);
        assertThat(a.take(1)).containsExactly(Done.ok(3, Opcode.WRITE, 17));
        assertMoved(others, target, 17);
    }

    @Test
    void unsignaledPostsReportNothingAndNeverWedgeTheQueue() {
        for (int depth : new int[] {1, 2, 7}) {
            End reader = new End(SMALL);
            End writer = new End(SMALL.withSendDepth(depth)).connectedTo(reader);
            MemoryRegion target = reader.region(41, REMOTE_WRITE);
            MemoryRegion source = writer.region(41);
            byte[] bytes = fill(source.segment(), depth);
            Completions batch = new Completions(4);
            for (int i = 0; i <= 40; i++) {
                while (writer.pair.sendSpace() == 0) {
                    assertThat(writer.queue.await(PATIENCE)).isTrue();
                    assertThat(writer.queue.poll(batch)).isZero();
                }
                writer.pair.write(i, source, i, 1, target.remote(), i, i < 40 ? ON_ERROR : ALWAYS);
            }
            assertThat(writer.take(1)).containsExactly(Done.ok(40, Opcode.WRITE, 1));
            assertThat(writer.pair.sendSpace()).isEqualTo(depth);
            assertThat(target.segment().toArray(JAVA_BYTE)).isEqualTo(bytes);
        }
    }

    @Test
    void numberedMessagesCrossThreadsInOrder() throws Exception {
        int count = 2000;
        MemoryRegion slots = b.region(8 * Long.BYTES, LOCAL_WRITE);
        Background<Integer> receiver = new Background<>(() -> {
            Completions batch = new Completions(3);
            int received = 0;
            for (int slot = 0; slot < 8; slot++) {
                b.pair.receive(slot, slots, slot * 8L, 8);
            }
            while (received < count) {
                next(b.queue, batch);
                for (int i = 0; i < batch.count(); i++, received++) {
                    batch.check(i);
                    assertThat(slots.segment().getAtIndex(JAVA_LONG, batch.id(i)))
                            .isEqualTo(received);
                    b.pair.receive(batch.id(i), slots, batch.id(i) * 8, 8);
                }
            }
            return received;
        });
        Completions batch = new Completions(8);
        for (long i = 0; i < count; i++) {
            while (a.pair.sendSpace() == 0) {
                assertThat(a.queue.await(PATIENCE)).isTrue();
                assertThat(a.queue.poll(batch)).isZero();
            }
            a.pair.sendInline(i, MemorySegment.ofArray(new long[] {i}), 0, 8, ON_ERROR);
        }
        assertThat(receiver.get()).isEqualTo(count);
    }

    @Test
    void queuePairsShareSeparateSendAndReceiveQueues() {
        CompletionQueue sends = device.createCompletionQueue(16);
        CompletionQueue receives = device.createCompletionQueue(16);
        List<QueuePair> pairs = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            pairs.add(a.domain.createQueuePair(PORT, sends, receives, SMALL));
        }
        pairs.get(0).connect(pairs.get(1).address());
        pairs.get(1).connect(pairs.get(0).address());
        MemoryRegion region = a.region(16, LOCAL_WRITE);
        Completions batch = new Completions(100);
        for (int i = 0; i < 2; i++) {
            pairs.get(1 - i).receive(0, region, 8, 8);
            pairs.get(i).send(0, region, 0, 8, ALWAYS);
            assertThat(next(sends, batch).queuePair(0)).isSameAs(pairs.get(i));
            assertThat(next(receives, batch).queuePair(0)).isSameAs(pairs.get(1 - i));
        }
    }

    @Test
    void postingAndPollingAllocateNothing() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        MemoryRegion ours = a.region(64, LOCAL_WRITE);
        MemoryRegion theirs = b.region(64, REMOTE_READ, REMOTE_WRITE);
        RemoteRegion remote = theirs.remote();
        MemorySegment heap = MemorySegment.ofArray(new byte[8]);
        Completions batch = new Completions(8);
        long least = Long.MAX_VALUE;
        // The JDK links and specializes method handles during the first rounds.
        for (int round = 0; round < 10 && least > 0; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 100; i++) {
                b.pair.receive(0, theirs, 0, 8);
                b.pair.receive(0, theirs, 8, 8);
                a.pair.send(1, ours, 0, 8, ON_ERROR);
                a.pair.sendInline(2, heap, 0, 8, ON_ERROR);
                a.pair.write(3, ours, 0, 8, remote, 16, ON_ERROR);
                a.pair.writeInline(4, heap, 0, 8, remote, 24, ON_ERROR);
                a.pair.read(5, ours, 8, 8, remote, 32, ALWAYS);
                spin(a.queue, batch, 1);
                spin(b.queue, batch, 2);
            }
            least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
        }
        assertThat(least).isZero();
    }

    private static void spin(CompletionQueue queue, Completions batch, int count) {
        for (int seen = 0; seen < count; seen += batch.count()) {
            for (int i = queue.poll(batch) - 1; i >= 0; i--) {
                batch.check(i);
            }
        }
    }
}
