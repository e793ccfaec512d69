package io.chagres.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Scope;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

/** The part of {@link ConnectionContract} that is about one thread's doing several things at once. */
abstract class ConcurrencyContract extends MessageContract {
    @Test
    void aRingOfExchangesNeverHoldsItselfUp() throws Exception {
        Endpoint server = listening(builder());
        List<Pair> ring = List.of(connect(builder(), server), connect(builder(), server), connect(builder(), server));
        List<Task> tasks = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            int rank = i;
            Connection to = ring.get(rank).client();
            Connection from = ring.get((rank + 2) % 3).server();
            Task.Body body = () -> {
                for (int size : new int[] {0, 9, 5000, 300 * KIB, HUGE / 2}) {
                    MemorySegment buffer = memories().get(rank).apply(size + 5);
                    MemorySegment message = Bytes.fill(memories().get(2 - rank).apply(size + 3), rank);
                    assertThat(to.exchange(message, 3, size, from, buffer, 5, size))
                            .isEqualTo(size);
                    Bytes.assertSame(
                            buffer.asSlice(5), filled(size + 3, (rank + 2) % 3).asSlice(3));
                }
            };
            tasks.add(rank == 0 ? Task.virtual(body) : Task.platform(body));
        }
        for (Task task : tasks) {
            task.join();
        }
    }

    @Test
    void anExchangeNamesTheSourceThatFailsWhileItSends() throws Exception {
        Pair deaf = pair();
        Pair source = pair();
        MemorySegment huge = allocate(4L * HUGE);
        Task task = Task.platform(() -> deaf.client().exchange(huge, source.client(), allocate(8)))
                .parked();
        source.server().close();
        assertThat(task.failure())
                .isExactlyInstanceOf(TransportException.class)
                .hasMessageContaining(":" + source.client().peer().getPort());
        assertThat(deaf.client().isOpen()).isFalse();
    }

    @Test
    void asynchronousMessagesKeepTheOrderOfTheCallsAndOutliveTheirScope() throws Exception {
        Pair pair = pair();
        List<CompletableFuture<?>> sends = new ArrayList<>();
        try (Scope confined = Scope.open(data)) {
            for (int size : SIZES) {
                sends.add(pair.client().sendAsync(Bytes.fill(confined.allocate(size), size)));
            }
        }
        Task last = Task.platform(() -> pair.client().send(filled(3, 3)));
        List<MemorySegment> buffers = new ArrayList<>();
        List<CompletableFuture<Long>> receives = new ArrayList<>();
        for (int size : SIZES) {
            buffers.add(memories().get(size % 3).apply(size));
            receives.add(pair.server().receiveAsync(buffers.getLast()));
        }
        assertThat(pair.server().receive(allocate(8))).isEqualTo(3);
        last.join();
        for (int i = 0; i < SIZES.length; i++) {
            sends.get(i).get();
            assertThat(receives.get(i).get()).isEqualTo(SIZES[i]);
            Bytes.assertSame(buffers.get(i), filled(SIZES[i], SIZES[i]));
        }
    }

    @Test
    void asynchronousReadsAndWritesRunTogether() throws Exception {
        Pair pair = pair();
        Region region = pair.server().expose(allocate(40 * KIB), Access.READ_WRITE);
        MemorySegment source = filled(40 * KIB, 1);
        MemorySegment copy = allocate(40 * KIB);
        List<CompletableFuture<?>> calls = new ArrayList<>();
        for (long at = 0; at < source.byteSize(); at += KIB) {
            long offset = at;
            calls.add(pair.client()
                    .writeAsync(remote(region), offset, source.asSlice(offset, KIB))
                    .thenCompose(_ -> pair.client().readAsync(remote(region), offset, copy.asSlice(offset, KIB))));
        }
        CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new)).get();
        Bytes.assertSame(copy, source);
        region.close();
        assertThatThrownBy(pair.client().readAsync(remote(region), 0, copy)::get)
                .hasCauseInstanceOf(RegionRefusedException.class);
    }

    @Test
    void aFutureThatIsCancelledOrTimesOutHasLetGoOfItsBuffer() throws Exception {
        Pair pair = pair();
        CompletableFuture<Long> running;
        CompletableFuture<Long> queued;
        try (Scope confined = Scope.open(data)) {
            running = pair.server().receiveAsync(confined.allocate(8));
            queued = pair.server().receiveAsync(confined.allocate(8));
        }
        assertThat(queued.cancel(false)).isTrue();
        assertThat(data.live()).isPositive();
        assertThatThrownBy(running.orTimeout(20, TimeUnit.MILLISECONDS)::get)
                .hasCauseInstanceOf(TimeoutException.class);
        assertThat(data.live()).isZero();
        pair.client().send(Bytes.heap(5));
        assertThat(pair.server().receive(Bytes.heap(8))).isEqualTo(5);

        CompletableFuture<?> send;
        try (Scope confined = Scope.open(data)) {
            send = pair.client().sendAsync(confined.allocateUninitialized(4L * HUGE));
        }
        assertThatThrownBy(() -> pair.server().receive(Bytes.heap(8))).isInstanceOf(MessageTooLongException.class);
        assertThat(send.cancel(false)).isTrue();
        assertThat(data.live()).isZero();
        assertThat(pair.client().isOpen()).isFalse();
    }

    @Test
    void asynchronousCallsAreBoundedAndFailAtClose() throws Exception {
        Pair pair = pair();
        Connection client = pair.client();
        try (Arena foreign = Arena.ofConfined()) {
            assertThatThrownBy(() -> client.sendAsync(foreign.allocate(8))).hasMessageContaining("confined");
        }
        assertThatThrownBy(() -> client.send(Bytes.heap(8), 4, 5)).hasMessageContaining("outside a segment of 8");
        List<CompletableFuture<Long>> calls = new ArrayList<>();
        for (int i = 0; i < Calls.MOST; i++) {
            calls.add(client.receiveAsync(Bytes.heap(8)));
        }
        assertThatThrownBy(() -> client.receiveAsync(Bytes.heap(8))).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> client.receive(Bytes.heap(8), Duration.ZERO))
                .isInstanceOf(TransportTimeoutException.class);
        client.close();
        for (CompletableFuture<Long> call : calls) {
            assertThatThrownBy(call::get).hasCauseInstanceOf(TransportException.class);
        }
    }
}
