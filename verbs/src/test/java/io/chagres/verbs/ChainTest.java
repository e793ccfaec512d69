package io.chagres.verbs;

import static io.chagres.verbs.Access.LOCAL_WRITE;
import static io.chagres.verbs.Signal.ALWAYS;
import static io.chagres.verbs.Signal.ON_ERROR;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import java.lang.management.ManagementFactory;
import org.junit.jupiter.api.Test;

/** Chains, scatter-gather, immediates and atomics. */
class ChainTest extends OnDevice {
    private final End a = new End(SMALL.withMaxBuffers(3));
    private final End b = new End(SMALL.withMaxBuffers(3)).connectedTo(a);
    private final RequestChain chain = new RequestChain(9, 16);
    private final MemoryRegion letters = a.domain.register(scope.allocateFrom("abcdefghijklmnop"), LOCAL_WRITE);
    private final MemoryRegion theirs = b.region(64, Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC);

    @Test
    void aMessageIsGatheredAndScattered() {
        b.pair.post(chain.receive(1).buffer(theirs, 16, 2).buffer(theirs, 0, 0).buffer(theirs, 32, 16));
        a.pair.post(chain.clear()
                .send(2, ALWAYS)
                .buffer(letters, 10, 3)
                .buffer(letters, 0, 2)
                .buffer(letters, 5, 1));
        assertThat(b.take(1)).containsExactly(Done.ok(1, Opcode.RECEIVE, 6));
        assertThat(a.take(1)).containsExactly(Done.ok(2, Opcode.SEND, 6));
        assertThat(theirs.segment().getString(16)).isEqualTo("kl");
        assertThat(theirs.segment().getString(32)).isEqualTo("mabf");
    }

    @Test
    void aChainRunsInOrderAndReportsWhatWasAskedFor() {
        MemoryRegion back = a.region(16, LOCAL_WRITE);
        RemoteRegion remote = theirs.remote();
        a.pair.post(chain.write(1, remote, 0, ON_ERROR)
                .buffer(letters, 2, 2)
                .buffer(letters, 0, 2)
                .inline()
                .read(2, remote, 0, ON_ERROR)
                .buffer(back, 3, 1)
                .buffer(back, 0, 3)
                .write(3, remote, 32, ALWAYS)
                .buffer(back, 0, 4)
                .fenced());
        assertThat(a.take(1)).containsExactly(Done.ok(3, Opcode.WRITE, 4));
        assertThat(theirs.segment().getString(32)).isEqualTo("dabc");
        assertThat(a.pair.sendSpace()).isEqualTo(8);
    }

    @Test
    void immediatesReachThePeersCompletions() {
        b.pair.post(chain.receive(1).buffer(theirs, 0, 8).receive(2).receive(3).buffer(theirs, 8, 8));
        a.pair.sendWithImmediate(4, letters, 0, 3, 0x01020304, ON_ERROR);
        a.pair.writeWithImmediate(5, letters, 3, 5, theirs.remote(), 32, -2, ON_ERROR);
        a.pair.send(6, letters, 0, 1, ON_ERROR);
        Completions one = new Completions(1);
        assertThat(next(b.queue, one).immediate(0)).isEqualTo(0x01020304);
        assertThat(one.opcode(0)).isEqualTo(Opcode.RECEIVE);
        assertThat(next(b.queue, one).immediate(0)).isEqualTo(-2);
        assertThat(one.opcode(0)).isEqualTo(Opcode.RECEIVE_OF_WRITE);
        assertThat(one.length(0)).isEqualTo(5);
        assertThat(theirs.segment().getString(32)).isEqualTo("defgh");
        assertThat(next(b.queue, one).hasImmediate(0)).isFalse();
        assertThatThrownBy(() -> one.immediate(0)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void atomicsChangeTheWordAndReturnTheOldValue() {
        MemoryRegion old = a.region(24, LOCAL_WRITE);
        theirs.segment().set(JAVA_LONG, 8, 1L << 40);
        a.pair.fetchAndAdd(1, old, 0, theirs.remote(), 8, -1, ON_ERROR);
        a.pair.compareAndSwap(2, old, 8, theirs.remote(), 8, 5, 6, ON_ERROR);
        a.pair.compareAndSwap(3, old, 16, theirs.remote(), 8, (1L << 40) - 1, 7, ALWAYS);
        assertThat(a.take(1)).containsExactly(Done.ok(3, Opcode.COMPARE_AND_SWAP, 8));
        assertThat(old.segment().toArray(JAVA_LONG)).containsExactly(1L << 40, (1L << 40) - 1, (1L << 40) - 1);
        assertThat(theirs.segment().get(JAVA_LONG, 8)).isEqualTo(7);

        assertThatThrownBy(() -> a.pair.fetchAndAdd(4, old, 0, theirs.remote(), 4, 1, ALWAYS))
                .hasMessageContaining("multiple of 8");
        a.pair.fetchAndAdd(5, old, 0, b.region(8, Access.REMOTE_WRITE).remote(), 0, 1, ALWAYS);
        assertThat(a.failure().error()).isEqualTo("REM_ACCESS_ERR");
    }

    @Test
    void oneWrongRequestPostsNoneAndHoldsNothing() {
        Budget watched = budget.child("watched", 1 << 20);
        RemoteRegion remote = theirs.remote();
        try (Scope own = Scope.openDetached("own", watched);
                MemoryRegion held = a.domain.register(own.allocateFrom("x".repeat(99)))) {
            Runnable first = () -> chain.clear().write(1, remote, 0, ALWAYS).buffer(held, 0, 8);
            first.run();
            assertRefused(chain.send(2, ALWAYS).buffer(held, 0, 1).buffer(held, 99, 2), "do not fit");
            first.run();
            assertRefused(chain.send(2, ALWAYS).buffer(held, 0, 65).inline(), "65 bytes are more than the 64");
            first.run();
            assertRefused(chain.read(2, remote, 0, ALWAYS).buffer(held, 0, 1), "without LOCAL_WRITE");
            first.run();
            assertRefused(chain.receive(2), "receives only, or none");
            first.run();
            assertRefused(chain.fetchAndAdd(2, remote, 0, 1, ALWAYS), "one buffer of 8 bytes");
            first.run();
            assertRefused(
                    chain.buffer(held, 0, 1).buffer(held, 0, 1).buffer(held, 0, 1), "4 buffers, and the queue takes 3");
            first.run();
            while (chain.size() < 9) {
                chain.send(2, ALWAYS);
            }
            assertRefused(chain, "of 8, and the chain has 9");
        }
        watched.close();
        a.pair.write(3, letters, 0, 1, remote, 63, ALWAYS);
        assertThat(a.take(1)).containsExactly(Done.ok(3, Opcode.WRITE, 1));
        assertThat(theirs.segment().get(JAVA_BYTE, 0)).isZero();
        int most = device.limits().buffers();
        assertThatThrownBy(() -> new End(SMALL.withMaxBuffers(most + 1)))
                .hasMessageContainingAll("maxBuffers " + (most + 1), "and " + most);
    }

    private void assertRefused(RequestChain wrong, String message) {
        assertThatThrownBy(() -> a.pair.post(wrong)).hasMessageContaining(message);
        assertThat(a.pair.sendSpace()).isEqualTo(8);
    }

    @Test
    void chainsAtomicsAndImmediatesAllocateNothing() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        RemoteRegion remote = theirs.remote();
        Completions one = new Completions(1);
        long allocated = -1;
        for (int pass = 0; pass < 4 && allocated != 0; pass++) { // The first ones link and compile.
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 200; i++) {
                b.pair.post(chain.clear().receive(i).buffer(theirs, 8, 8).buffer(theirs, 24, 8));
                a.pair.fetchAndAdd(i, letters, 8, remote, 0, 1, ON_ERROR);
                a.pair.post(chain.clear()
                        .send(i, ALWAYS)
                        .buffer(letters, 0, 4)
                        .buffer(letters, 0, 8)
                        .immediate(i));
                while (b.queue.poll(one) == 0) {
                    Thread.onSpinWait();
                }
                one.check(0);
                while (a.queue.poll(one) == 0) {
                    Thread.onSpinWait();
                }
                one.check(0);
            }
            allocated = threads.getCurrentThreadAllocatedBytes() - before;
        }
        assertThat(allocated).isZero();
    }
}
