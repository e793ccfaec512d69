package io.chagres.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Scope;
import io.chagres.testing.Child;
import io.chagres.testing.Lab;
import io.chagres.transport.internal.link.Wire;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongFunction;
import org.junit.jupiter.api.Test;

/** What every kind promises, for regions here and for the rest in the superclasses. A kind's test only says which it is. */
abstract class ConnectionContract extends ConcurrencyContract {
    @Test
    void readsAndWritesTouchOnlyTheirRangeInAnyMemory() throws Exception {
        Pair pair = pair();
        MemorySegment owned = allocate(300 * KIB);
        RemoteRegion region = remote(pair.server().expose(owned, Access.READ_WRITE));
        assertThat(region.byteSize()).isEqualTo(owned.byteSize());
        for (LongFunction<MemorySegment> memory : memories()) {
            for (int size : SIZES) {
                owned.fill((byte) 5);
                MemorySegment source = Bytes.fill(memory.apply(size), size);
                pair.client().write(region, 13, source.asReadOnly());
                MemorySegment guarded = memory.apply(size + 6).fill((byte) 7);
                pair.client().read(region, 13, guarded.asSlice(3, size));
                Bytes.assertSame(guarded.asSlice(3, size), source);
                Bytes.assertAll(guarded.asSlice(0, 3), 7);
                Bytes.assertAll(guarded.asSlice(3 + size), 7);
                Bytes.assertSame(owned.asSlice(13, size), source);
                Bytes.assertAll(owned.asSlice(0, 13), 5);
                Bytes.assertAll(owned.asSlice(13 + size, 64), 5);
            }
        }
        pair.client().read(remote(pair.server().expose(allocate(0), Access.READ_ONLY)), 0, allocate(0));
    }

    @Test
    void hugeRegionsOfConfinedScopesAreServedBehindAnUnreadMessage() throws Exception {
        Pair pair = pair();
        MemorySegment unread = allocate(HUGE);
        Task sender = Task.virtual(() -> pair.client().send(unread));
        try (Scope confined = Scope.open(data)) {
            MemorySegment owned = confined.allocate(HUGE);
            MemorySegment source = Bytes.fill(confined.allocate(HUGE), 4);
            MemorySegment copy = confined.allocate(HUGE);
            try (Region region = pair.server().expose(owned, Access.READ_WRITE)) {
                pair.client().write(remote(region), 0, source);
                pair.client().read(remote(region), 0, copy);
            }
            Bytes.assertSame(owned, source);
            Bytes.assertSame(copy, source);
        }
        assertThat(pair.server().receive(allocate(HUGE))).isEqualTo(HUGE);
        sender.join();
    }

    @Test
    void aSegmentThatWasUsedBeforeIsRefusedOnceClosedAndOnOtherThreads() throws Exception {
        Pair pair = pair();
        RemoteRegion region = remote(pair.server().expose(allocate(KIB), Access.READ_WRITE));
        MemorySegment local;
        try (Scope confined = Scope.open(data)) {
            local = confined.allocate(KIB);
            pair.client().read(region, 0, local);
            Task.virtual(() -> assertThatThrownBy(() -> pair.client().read(region, 0, local))
                            .isInstanceOf(IllegalStateException.class))
                    .join();
        }
        assertThatThrownBy(() -> pair.client().read(region, 0, local)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void manyReadersShareOneServer() throws Exception {
        Endpoint server = listening(builder());
        MemorySegment owned = filled(MIB, 5);
        List<Task> readers = new ArrayList<>();
        for (int c = 0; c < 3; c++) {
            Pair pair = connect(builder(), server);
            RemoteRegion region = remote(pair.server().expose(owned, Access.READ_ONLY));
            // The first connection has more callers than it may have requests.
            for (int r = 0; r < (c == 0 ? Frame.MAX_REQUESTS + 8 : 2); r++) {
                long offset = r * 10_007L;
                readers.add(Task.virtual(() -> {
                    MemorySegment copy = allocate(100 * KIB);
                    pair.client().read(region, offset, copy);
                    Bytes.assertSame(copy, owned.asSlice(offset, copy.byteSize()));
                }));
            }
        }
        for (Task reader : readers) {
            reader.join();
        }
    }

    @Test
    void anExposedRegionOutlivesItsScope() throws Exception {
        Pair pair = pair();
        Region region;
        try (Scope confined = Scope.open(data)) {
            region = pair.server().expose(Bytes.fill(confined.allocate(64 * KIB), 6), Access.READ_ONLY);
        }
        MemorySegment copy = Bytes.heap(64 * KIB);
        pair.client().read(remote(region), 0, copy);
        Bytes.assertSame(copy, Bytes.fill(Bytes.heap(64 * KIB), 6));
        assertThat(data.live()).isPositive();
        region.close();
        region.close();
        assertThat(data.live()).isZero();
    }

    @Test
    void aRevokedRegionIsRefused() throws Exception {
        for (int size : new int[] {KIB, HUGE}) {
            Pair pair = pair();
            Region region = pair.server().expose(allocate(size), Access.READ_ONLY);
            region.close();
            assertThatThrownBy(() -> pair.client().read(remote(region), 0, allocate(KIB)))
                    .isInstanceOf(RegionRefusedException.class)
                    .hasMessageContaining(":" + pair.client().peer().getPort());
        }
    }

    @Test
    void theOwnerRefusesWhatTheCallersOwnChecksWouldHave() throws Exception {
        Endpoint server = listening(builder());
        MemorySegment owned = allocate(2 * KIB).fill((byte) 5);
        for (Access exposed : List.of(Access.READ_ONLY, Access.WRITE_ONLY, Access.READ_WRITE)) {
            Pair pair = connect(builder(), server);
            RemoteRegion real = remote(pair.server().expose(owned.asSlice(0, KIB), exposed));
            RemoteRegion altered = new RemoteRegion(real.owner, real.id, 2 * KIB, Access.READ_WRITE, real.target);
            MemorySegment local = allocate(16);
            assertThatThrownBy(() -> {
                        switch (exposed) {
                            case READ_ONLY -> pair.client().write(altered, 0, local);
                            case WRITE_ONLY -> pair.client().read(altered, 0, local);
                            case READ_WRITE -> pair.client().write(altered, KIB - 8, local);
                        }
                    })
                    .isInstanceOf(RegionRefusedException.class);
            Bytes.assertAll(owned, 5);
            Bytes.assertAll(local, 0);
        }
    }

    @Test
    void anotherPeersRegionIsRefused() throws Exception {
        Endpoint server = listening(builder());
        Pair first = connect(builder(), server);
        Pair second = connect(builder(), server);
        RemoteRegion own = remote(second.server().expose(allocate(0), Access.READ_ONLY));
        first.server().expose(allocate(0), Access.READ_ONLY).close();
        RemoteRegion others = remote(first.server().expose(filled(KIB, 7), Access.READ_ONLY));
        MemorySegment local = allocate(KIB);
        assertThatThrownBy(() -> second.client().read(others, 0, local))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("on this connection");
        RemoteRegion relabelled = new RemoteRegion(own.owner, others.id, KIB, Access.READ_ONLY, others.target);
        assertThatThrownBy(() -> second.client().read(relabelled, 0, local)).isInstanceOf(RegionRefusedException.class);
        Bytes.assertAll(local, 0);
    }

    @Test
    void revokingDuringAWriteStopsItAtOnce() throws Exception {
        Pair pair = pair();
        MemorySegment owned = allocate(HUGE);
        MemorySegment ones = allocate(HUGE).fill((byte) 1);
        Region region = pair.server().expose(owned, Access.WRITE_ONLY);
        Task writer = Task.platform(() -> {
            while (true) {
                pair.client().write(remote(region), 0, ones);
            }
        });
        Task.eventually("the write begins", () -> owned.get(Wire.BYTE, 0) == 1);
        region.close();
        owned.fill((byte) 2);
        assertThat(writer.failure()).isInstanceOf(RegionRefusedException.class);
        Bytes.assertAll(owned, 2);
    }

    @Test
    void anInterruptedReadLeavesItsDestinationAlone() throws Exception {
        Pair pair = pair();
        RemoteRegion region = remote(pair.server().expose(allocate(HUGE).fill((byte) 1), Access.READ_ONLY));
        MemorySegment destination = allocate(HUGE);
        Task reader = Task.virtual(() -> {
            try {
                while (true) {
                    pair.client().read(region, 0, destination);
                }
            } finally {
                destination.fill((byte) 2);
            }
        });
        Task.eventually("the read begins", () -> destination.get(Wire.BYTE, 0) == 1);
        reader.thread.interrupt();
        assertThat(reader.failure()).isInstanceOf(InterruptedIOException.class);
        Thread.sleep(100);
        Bytes.assertAll(destination, 2);
    }

    @Test
    void misuseIsNamedAndCostsNothing() throws Exception {
        Pair pair = pair();
        Connection client = pair.client();
        MemorySegment buffer = allocate(16);
        RemoteRegion region = remote(pair.server().expose(buffer, Access.READ_ONLY));
        assertThatThrownBy(() -> client.read(region, 1, buffer))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage("read: 16 bytes at offset 1 lie outside region 1 (16 bytes, READ_ONLY)");
        for (long offset : new long[] {-1, Long.MAX_VALUE}) {
            assertThatThrownBy(() -> client.read(region, offset, buffer)).isInstanceOf(IllegalArgumentException.class);
        }
        assertThatThrownBy(() -> client.write(region, 0, buffer)).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> client.receive(buffer.asReadOnly())).hasMessageContaining("read-only");
        assertThatThrownBy(() -> client.expose(buffer.asReadOnly(), Access.READ_WRITE))
                .hasMessageContaining("read-only");
        assertThatThrownBy(() -> client.expose(Bytes.heap(1), Access.READ_ONLY)).hasMessageContaining("Scope");
        assertThatThrownBy(() -> client.receive(buffer, Duration.ofSeconds(-1))).hasMessageContaining("negative");
        MemorySegment gone;
        try (Scope confined = Scope.open(data)) {
            gone = confined.allocate(8);
            assertThat(Task.platform(() -> client.send(gone)).failure()).isInstanceOf(IllegalStateException.class);
        }
        assertThatThrownBy(() -> client.send(gone)).isInstanceOf(IllegalStateException.class);
        client.read(region, 0, allocate(16));
    }

    @Test
    void anIdleConnectionUsesNoProcessor() throws Exception {
        Pair pair = pair();
        pair.client().read(remote(pair.server().expose(allocate(8), Access.READ_ONLY)), 0, allocate(8));
        Task receiver =
                Task.platform(() -> pair.server().receive(Bytes.heap(0))).parked();
        List<Thread> threads = Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith("chagres-") || thread.equals(receiver.thread))
                .toList();
        assertThat(threads).hasSizeGreaterThan(2).allMatch(Thread::isDaemon);
        long[] before = {-1};
        Task.eventually("no thread runs for 200 ms", () -> {
            LockSupport.parkNanos(200_000_000);
            long last = before[0];
            before[0] = threads.stream()
                    .mapToLong(thread -> ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.threadId()))
                    .sum();
            return before[0] == last;
        });
        pair.client().send(Bytes.heap(0));
        receiver.join();
    }

    @Test
    void anotherProcessIsReadUnattendedAndItsDeathIsSeen() throws Exception {
        Endpoint server = listening(builder());
        String port = String.valueOf(server.address().getPort());

        try (Child child = Child.start(Lab.java(List.of("-Xmx64m"), OwnerProcess.class, kind().name(), port))) {
            Connection owner = server.accept(Task.PATIENCE);
            MemorySegment note = allocate(RemoteRegion.BYTES);
            owner.receive(note);
            RemoteRegion region = RemoteRegion.readFrom(note);
            MemorySegment copy = allocate(OwnerProcess.SIZE);
            owner.read(region, 0, copy);
            Bytes.assertSame(copy, filled(OwnerProcess.SIZE, OwnerProcess.SEED));

            List<Task> pending = List.of(
                    Task.virtual(() -> owner.receive(note)).parked(),
                    Task.platform(() -> owner.send(allocate(4L * HUGE))).parked(),
                    Task.platform(() -> {
                        while (true) {
                            owner.read(region, 0, copy);
                        }
                    }));
            child.process().destroyForcibly();
            for (Task task : pending) {
                assertThat(task.failure())
                        .isInstanceOf(TransportException.class)
                        .isNotInstanceOf(TransportTimeoutException.class)
                        .hasMessageContaining(":" + owner.peer().getPort());
            }
        }
        assertThat(connect(builder(), server).server().isOpen()).isTrue();
    }
}
