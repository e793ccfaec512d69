package io.chagres.verbs;

import static io.chagres.verbs.Access.LOCAL_WRITE;
import static io.chagres.verbs.Access.REMOTE_READ;
import static io.chagres.verbs.Access.REMOTE_WRITE;
import static io.chagres.verbs.Signal.ALWAYS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import java.io.File;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

/** Closing things at the worst time. A crash here ends the guest's JVM, not the build's. */
class LifetimeTest extends OnDevice {
    @Test
    void aRegionKeepsItsMemoryWhenTheScopeCloses() {
        End b = new End(SMALL);
        End a = new End(SMALL).connectedTo(b);
        Budget watched = budget.child("watched", 1 << 20);
        MemoryRegion source;
        byte[] bytes;
        try (Scope brief = Scope.open(watched)) {
            source = b.domain.register(brief.allocate(4096), REMOTE_READ);
            bytes = fill(source.segment(), 1);
        }
        assertThatIllegalStateException().isThrownBy(() -> source.segment().get(JAVA_BYTE, 0));
        MemoryRegion target = a.region(4096, LOCAL_WRITE); // It would be the same block, had that been pooled.
        a.pair.read(0, target, 0, 4096, source.remote(), 0, ALWAYS);
        assertThat(a.take(1)).containsExactly(Done.ok(0, Opcode.READ, 4096));
        assertThat(target.segment().toArray(JAVA_BYTE)).isEqualTo(bytes);
        assertThat(watched.live()).isEqualTo(4096);
        source.close();
        assertThat(watched.live()).isZero();
    }

    @Test
    void anUnfinishedRequestKeepsItsMemoryWhenTheRegionClosesToo() {
        End b = new End(SMALL);
        End a = new End(SMALL).connectedTo(b);
        Budget watched = budget.child("watched", 1 << 20);
        try (Scope brief = Scope.open(watched);
                MemoryRegion target = b.domain.register(brief.allocate(4096), LOCAL_WRITE)) {
            b.pair.receive(0, target, 0, 4096);
        }
        assertThat(watched.live()).isEqualTo(4096);
        a.pair.send(0, a.region(8), 0, 8, ALWAYS);
        assertThat(b.take(1).getFirst().status()).isIn(CompletionStatus.LOC_PROT_ERR, CompletionStatus.LOC_QP_OP_ERR);
        assertThat(watched.live()).isZero();
    }

    @Test
    void aClosedRegionIsHeldByItsUnfinishedRequestsOnEveryQueueAndByNoOthers() {
        End b = new End(SMALL);
        End a = new End(SMALL).connectedTo(b);
        CompletionQueue other = device.createCompletionQueue(8);
        SharedReceiveQueue shared = b.domain.createSharedReceiveQueue(other, 4, 2);
        MemoryRegion lasting = b.region(64, LOCAL_WRITE);
        MemoryRegion source = a.region(8);
        Budget watched = budget.child("watched", 1 << 20);
        try (Scope brief = Scope.open(watched);
                MemoryRegion finished = b.domain.register(brief.allocate(4096), LOCAL_WRITE);
                MemoryRegion unfinished = b.domain.register(brief.allocate(8192), LOCAL_WRITE)) {
            for (int id = 0; id < 11; id++) { // Every slot of the ring has been used.
                b.pair.receive(id, finished, 0, 8);
                a.pair.send(id, source, 0, 8, ALWAYS);
                assertThat(b.take(1)).containsExactly(Done.ok(id, Opcode.RECEIVE, 8));
                a.take(1);
            }
            b.pair.receive(11, lasting, 0, 8);
            b.pair.receive(12, unfinished, 0, 8);
            b.pair.receive(13, unfinished, 8, 8);
            shared.post(new RequestChain(1, 2).receive(14).buffer(lasting, 8, 8).buffer(unfinished, 16, 8));
        }
        assertThat(watched.live()).isEqualTo(8192);
        b.pair.drain();
        assertThat(watched.live()).isEqualTo(8192);
        shared.close();
        assertThat(watched.live()).isZero();
    }

    @Test
    void everythingRefusesOnceItsDeviceIsClosed() {
        End a = new End(SMALL).connectedTo(new End(SMALL));
        MemoryRegion region = a.region(8, REMOTE_WRITE);
        device.close();
        List<Runnable> calls = List.of(
                device::info,
                device::createProtectionDomain,
                () -> device.counters(1),
                () -> device.createCompletionQueue(1),
                () -> a.region(8),
                () -> a.domain.createQueuePair(PORT, a.queue, a.queue, SMALL),
                () -> a.queue.poll(new Completions(1)),
                () -> a.queue.await(PATIENCE),
                () -> a.pair.send(0, region, 0, 8, ALWAYS),
                () -> a.pair.receive(0, region, 0, 8),
                () -> a.pair.connect(a.pair.address()),
                a.pair::mtu,
                region::remote);
        for (Runnable call : calls) {
            assertThatIllegalStateException().isThrownBy(call::run).withMessageEndingWith("is closed");
        }
        a.pair.abort();
        a.pair.drain();
        a.queue.wakeup();
    }

    @Test
    void closingInAnyOrderFromManyThreadsUnderTrafficLeavesNothing() throws Exception {
        closeUnderTraffic(0);
        int descriptors = openDescriptors();
        for (int seed = 1; seed <= 40; seed++) {
            closeUnderTraffic(seed);
            assertThat(budget.live()).as("bytes after seed " + seed).isZero();
        }
        assertThat(openDescriptors()).isEqualTo(descriptors);
    }

    private void closeUnderTraffic(int seed) throws Exception {
        Device own = Device.open(PORT.device());
        Scope memory = Scope.openDetached("traffic", budget);
        ProtectionDomain domain = own.createProtectionDomain();
        CompletionQueue queue = own.createCompletionQueue(32);
        CompletionSelector selector = new CompletionSelector();
        selector.add(queue);
        QueuePair one = domain.createQueuePair(PORT, queue, queue, SMALL);
        QueuePair two = domain.createQueuePair(PORT, queue, queue, SMALL);
        one.connect(two.address());
        two.connect(one.address());
        MemoryRegion region = domain.register(memory.allocate(8192), REMOTE_READ, REMOTE_WRITE);
        RemoteRegion remote = region.remote();
        Completions polled = new Completions(4);
        Completions awaited = new Completions(4);
        CountDownLatch busy = new CountDownLatch(1);

        List<Background<Boolean>> threads = new ArrayList<>();
        threads.add(untilClosed(() -> {
            if (one.sendSpace() >= 2 && two.receiveSpace() > 0) {
                two.receive(0, region, 0, 2048);
                one.send(1, region, 2048, 2048, Signal.ON_ERROR);
                one.read(2, region, 4096, 2048, remote, 6144, ALWAYS);
            }
            queue.poll(polled);
            busy.countDown();
        }));
        threads.add(untilClosed(() -> {
            queue.await(PATIENCE);
            queue.poll(awaited);
        }));
        threads.add(untilClosed(() -> selector.select(PATIENCE)));
        busy.await();

        Random random = new Random(seed);
        for (int closer = 0; closer < 2; closer++) {
            List<AutoCloseable> order =
                    new ArrayList<>(List.of(own, memory, domain, queue, selector, one, two, two::drain, region));
            Collections.shuffle(order, random);
            threads.add(new Background<>(() -> {
                for (AutoCloseable next : order) {
                    next.close();
                }
                return true;
            }));
        }
        for (Background<Boolean> thread : threads) {
            assertThat(thread.get()).as("seed " + seed).isTrue();
        }
    }

    private static Background<Boolean> untilClosed(Runnable step) {
        return new Background<>(() -> {
            try {
                while (true) {
                    step.run();
                }
            } catch (IllegalStateException e) {
                assertThat(e).hasMessageEndingWith("is closed");
            } catch (VerbsException e) {
                assertThat(e).hasMessageStartingWith("ibv_post_"); // A driver may refuse once the pair has failed.
            }
            return true;
        });
    }

    @Test
    void noThreadIsStarted() {
        List<Thread> before = List.copyOf(Thread.getAllStackTraces().keySet());
        End a = new End(SMALL).connectedTo(new End(SMALL));
        a.queue.await(Duration.ofMillis(1));
        assertThat(Thread.getAllStackTraces().keySet()).isSubsetOf(before);
    }

    static int openDescriptors() {
        return new File("/proc/self/fd").list().length;
    }
}
