package io.chagres.verbs;

import static io.chagres.verbs.Access.LOCAL_WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.junit.jupiter.api.Test;

class WaitTest extends OnDevice {
    private final End b = new End(SMALL);
    private final End a = new End(SMALL).connectedTo(b);

    /** Gives {@code to} one completion, and {@code from} none. */
    private static void deliver(End from, End to) {
        to.pair.receive(9, to.region(1, LOCAL_WRITE), 0, 1);
        from.pair.sendInline(0, MemorySegment.NULL, 0, 0, Signal.ON_ERROR);
    }

    @Test
    void aCompletionEndsTheWaitEachTime() throws Exception {
        for (int i = 0; i < 3; i++) {
            Background<Boolean> waiter =
                    new Background<>(() -> b.queue.await(ChronoUnit.FOREVER.getDuration())).asleep();
            deliver(a, b);
            assertThat(waiter.get()).isTrue();
            assertThat(b.queue.await(Duration.ZERO)).as("waiting takes nothing").isTrue();
            assertThat(b.take(1)).containsExactly(Done.ok(9, Opcode.RECEIVE, 0));
        }
    }

    @Test
    void anIdleWaitLastsItsTimeWithoutSpinningOnStaleSignals() {
        assertThat(b.queue.poll(new Completions(1), Duration.ofMillis(5))).isZero();
        assertThat(b.queue.await(Duration.ofSeconds(-1))).isFalse(); // Arms, so the delivery leaves an event.
        deliver(a, b);
        b.take(1);
        b.queue.await(Duration.ofMillis(10));
        long processor = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        long start = System.nanoTime();
        boolean ready = b.queue.await(Duration.ofSeconds(1));
        long elapsed = System.nanoTime() - start;
        long used = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - processor;
        assertThat(ready).isFalse();
        assertThat(elapsed).isGreaterThanOrEqualTo(1_000_000_000);
        assertThat(used).isLessThan(elapsed / 2);
    }

    @Test
    void wakeupEndsEveryWaitOrElseTheNext() throws Exception {
        Background<Boolean> first = new Background<>(() -> b.queue.await(PATIENCE)).asleep();
        Background<Boolean> second = new Background<>(() -> b.queue.await(PATIENCE)).asleep();
        b.queue.wakeup();
        assertThat(first.get()).isFalse();
        assertThat(second.get()).isFalse();

        b.queue.wakeup();
        assertThat(new Background<>(() -> b.queue.await(PATIENCE)).get()).isFalse();
    }

    @Test
    void anInterruptEndsTheWaitAndStaysSet() throws Exception {
        Background<Boolean> waiter = new Background<>(() -> !b.queue.await(PATIENCE) && Thread.interrupted()).asleep();
        waiter.thread.interrupt();
        assertThat(waiter.get()).isTrue();
        deliver(a, b);
        assertThat(b.take(1)).hasSize(1);
    }

    @Test
    void drainAndCloseEndTheWait() throws Exception {
        b.pair.abort();
        b.pair.receive(1, b.region(1, LOCAL_WRITE), 0, 1); // No event will come from the device.
        Background<Boolean> drained = new Background<>(() -> b.queue.await(PATIENCE)).asleep();
        b.pair.drain();
        assertThat(drained.get()).isTrue();

        Background<Boolean> closed = new Background<>(() -> a.queue.await(PATIENCE)).asleep();
        device.close();
        assertThatThrownBy(closed::get).hasCauseInstanceOf(IllegalStateException.class);
    }

    @Test
    void aSelectorNamesTheQueuesThatAreReady() throws Exception {
        End d = new End(SMALL);
        End c = new End(SMALL).connectedTo(d);
        try (CompletionSelector selector = new CompletionSelector()) {
            selector.add(b.queue);
            selector.add(c.queue);
            assertThat(selector.select(Duration.ofMillis(5))).isEmpty();

            Background<List<CompletionQueue>> waiter = new Background<>(() -> selector.select(PATIENCE)).asleep();
            c.queue.await(Duration.ofMillis(1));
            selector.add(d.queue);
            deliver(c, d);
            assertThat(waiter.get()).containsExactly(d.queue);

            deliver(a, b);
            assertThat(b.queue.await(PATIENCE)).isTrue();
            assertThat(selector.select(PATIENCE)).containsExactly(b.queue, d.queue);
            selector.remove(b.queue);
            d.take(1);

            waiter = new Background<>(() -> selector.select(PATIENCE)).asleep();
            c.queue.close();
            selector.wakeup();
            assertThat(waiter.get()).isEmpty();

            waiter = new Background<>(() -> selector.select(PATIENCE)).asleep();
            selector.close();
            assertThatThrownBy(waiter::get).hasCauseInstanceOf(IllegalStateException.class);
        }
    }
}
