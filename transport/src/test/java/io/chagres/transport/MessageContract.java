package io.chagres.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Scope;
import io.chagres.transport.internal.link.Wire;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The half of {@link ConnectionContract} that is about messages. */
abstract class MessageContract extends Fixture {
    /** Around every size at which some kind changes its ways. */
    static final int[] SIZES = {0, 1, 1012, 1013, 4096, 4097, 6145, 16 * KIB - 1, 16 * KIB, 256 * KIB + 1};

    /** More than any lane buffers, and than one request or the default pinned budget covers. */
    static final int HUGE = 12 * MIB + 3;

    abstract Kind kind();

    /** Short enough to wait out, and long enough for a handshake. */
    abstract Duration shortTimeout();

    @Override
    Endpoint.Builder builder() {
        return super.builder().kind(kind());
    }

    final List<LongFunction<MemorySegment>> memories() {
        return List.of(this::allocate, Bytes::heap, Arena.ofAuto()::allocate);
    }

    @Test
    void describesItself() throws IOException {
        Endpoint server = listening(builder());
        Pair pair = connect(builder(), server);
        assertThat(pair.client().kind())
                .isEqualTo(kind())
                .isEqualTo(pair.server().kind());
        assertThat(pair.client().reason()).isEqualTo(kind() + " was asked for");
        assertThat(pair.client().peer()).isEqualTo(server.address());
        assertThat(pair.client().isOpen()).isTrue();
    }

    @Test
    void messagesArriveWholeAndInOrderInAnyMemory() throws Exception {
        Pair pair = pair();
        List<LongFunction<MemorySegment>> memories = memories();
        for (int i = 0; i < memories.size(); i++) {
            LongFunction<MemorySegment> from = memories.get(i);
            Task sender = Task.platform(() -> {
                for (int size : SIZES) {
                    pair.client().send(Bytes.fill(from.apply(size), size).asReadOnly());
                }
            });
            for (int size : SIZES) {
                MemorySegment guarded =
                        memories.get((i + 1) % 3).apply(size + 11).fill((byte) 7);
                assertThat(pair.server().receive(guarded.asSlice(3))).isEqualTo(size);
                Bytes.assertSame(guarded.asSlice(3, size), Bytes.fill(Bytes.heap(size), size));
                Bytes.assertAll(guarded.asSlice(0, 3), 7);
                Bytes.assertAll(guarded.asSlice(3 + size), 7);
            }
            sender.join();
        }
    }

    @Test
    void aRangeOfAFileIsAMessage(@TempDir Path folder) throws Exception {
        Pair pair = pair();
        MemorySegment bytes = filled(600 * KIB, 8);
        int[] lengths = {0, 5, 5000, 300 * KIB};
        try (FileChannel file = FileChannel.open(Files.write(folder.resolve("file"), bytes.toArray(Wire.BYTE)))) {
            assertThatThrownBy(() -> pair.client().send(file, 1, 600 * KIB)).isInstanceOf(EOFException.class);
            assertThatThrownBy(() -> pair.client().send(file, -1, 1)).isInstanceOf(IllegalArgumentException.class);
            Task sender = Task.platform(() -> {
                for (int length : lengths) {
                    pair.client().send(file, 7, length);
                }
            });
            MemorySegment buffer = allocate(600 * KIB);
            for (int length : lengths) {
                assertThat(pair.server().receive(buffer)).isEqualTo(length);
                Bytes.assertSame(buffer.asSlice(0, length), bytes.asSlice(7, length));
            }
            sender.join();
            assertThat(file.position()).isZero();
        }
    }

    @Test
    void aFileThatIsCutOffWhileItIsSentClosesTheConnection(@TempDir Path folder) throws Exception {
        Pair pair = pair();
        try (RandomAccessFile file = new RandomAccessFile(folder.resolve("file").toFile(), "rw")) {
            file.setLength(4L * HUGE);
            Task sender = Task.platform(() -> pair.client().send(file.getChannel(), 0, 4L * HUGE));
            assertThatThrownBy(() -> pair.server().receive(Bytes.heap(1))).isInstanceOf(MessageTooLongException.class);
            file.setLength(1);
            assertThatThrownBy(() -> pair.server().receive(allocate(4L * HUGE))).isInstanceOf(TransportException.class);
            assertThat(sender.failure()).isInstanceOf(TransportException.class).hasMessageContaining("file");
            assertThat(pair.client().isOpen()).isFalse();
        }
    }

    @Test
    void aLongMessageThatWasReceivedHasBeenSentThoughItsReceiverClosesAtOnce() throws Exception {
        Pair pair = pair();
        Task sender = Task.virtual(() -> pair.client().send(filled(600 * KIB, 9)));
        pair.server().receive(allocate(600 * KIB));
        pair.server().close();
        sender.join();
    }

    @Test
    void hugeMessagesCrossBothWaysAtOnce() throws Exception {
        Pair pair = pair();
        MemorySegment message = filled(HUGE, 1);
        List<Task> tasks = new ArrayList<>();
        for (Connection side : List.of(pair.client(), pair.server())) {
            tasks.add(Task.virtual(() -> side.send(message)));
            tasks.add(Task.platform(() -> {
                try (Scope confined = Scope.open(data)) {
                    MemorySegment buffer = confined.allocate(HUGE);
                    assertThat(side.receive(buffer)).isEqualTo(HUGE);
                    Bytes.assertSame(buffer, message);
                }
            }));
        }
        for (Task task : tasks) {
            task.join();
        }
    }

    @Test
    void concurrentSendersKeepTheirOwnOrder() throws Exception {
        Pair pair = pair();
        int senders = 4;
        int each = 150;
        List<Task> tasks = new ArrayList<>();
        for (int s = 0; s < senders; s++) {
            int sender = s;
            Task.Body body = () -> {
                for (int i = 0; i < each; i++) {
                    MemorySegment message = Bytes.fill(Bytes.heap(4 + i * 37L), i);
                    message.set(Wire.INT, 0, sender);
                    pair.client().send(message);
                }
            };
            tasks.add(s % 2 == 0 ? Task.virtual(body) : Task.platform(body));
        }
        int[] next = new int[senders];
        MemorySegment buffer = allocate(8 * KIB);
        for (int count = 0; count < senders * each; count++) {
            long length = pair.server().receive(buffer);
            int i = next[buffer.get(Wire.INT, 0)]++;
            Bytes.assertSame(
                    buffer.asSlice(4, length - 4),
                    Bytes.fill(Bytes.heap(4 + i * 37L), i).asSlice(4));
        }
        for (Task task : tasks) {
            task.join();
        }
    }

    @Test
    void aMessageThatIsTooLongWaitsForALargerBuffer() throws Exception {
        Pair pair = pair();
        for (int size : new int[] {100, 100 * KIB}) {
            MemorySegment message = filled(size, 2);
            Task sender = Task.platform(() -> pair.client().send(message));
            assertThatThrownBy(() -> pair.server().receive(allocate(99)))
                    .isInstanceOfSatisfying(
                            MessageTooLongException.class,
                            e -> assertThat(e.length()).isEqualTo(size))
                    .hasMessageContainingAll(size + " bytes", "holds 99");
            MemorySegment buffer = allocate(size);
            pair.server().receive(buffer);
            Bytes.assertSame(buffer, message);
            sender.join();
        }
    }

    @Test
    void aReceiveThatTimesOutOrIsInterruptedBeforeAnyByteCostsNothing() throws Exception {
        Pair pair = pair();
        MemorySegment buffer = allocate(8);
        for (Duration timeout : List.of(Duration.ZERO, Duration.ofMillis(30))) {
            assertThatThrownBy(() -> pair.client().receive(buffer, timeout))
                    .isInstanceOf(TransportTimeoutException.class)
                    .hasMessageContaining(":" + pair.client().peer().getPort());
        }
        Task.Body interrupted = () -> {
            assertThatThrownBy(() -> pair.client().receive(buffer)).isInstanceOf(InterruptedIOException.class);
            assertThat(Thread.currentThread().isInterrupted()).isTrue();
            assertThatThrownBy(() -> pair.client().send(buffer)).isInstanceOf(InterruptedIOException.class);
        };
        for (boolean virtual : new boolean[] {false, true}) {
            Task task = virtual ? Task.virtual(interrupted) : Task.platform(interrupted);
            task.parked().thread.interrupt();
            task.join();
        }
        pair.server().send(filled(8, 3));
        assertThat(pair.client().receive(buffer)).isEqualTo(8);
    }

    @Test
    void aSendThatNobodyReceivesTimesOutAndCloses() throws Exception {
        pair(); // The first handshake in a JVM loads classes, and needs more time than this one has.
        Pair pair = connect(builder().timeout(shortTimeout()), listening(builder()));
        assertThatThrownBy(() -> pair.client().send(allocate(4L * HUGE)))
                .isInstanceOf(TransportTimeoutException.class)
                .hasMessageContaining("now closed");
        assertThat(pair.client().isOpen()).isFalse();
        assertThatThrownBy(() -> pair.server().receive(allocate(4L * HUGE))).isInstanceOf(TransportException.class);
    }

    @Test
    void anInterruptedSendGivesItsBufferBack() throws Exception {
        Pair pair = pair();
        Task sender = Task.platform(() -> {
            try (Scope confined = Scope.open(data)) {
                pair.client().send(confined.allocateUninitialized(4L * HUGE));
            }
        });
        sender.parked().thread.interrupt();
        assertThat(sender.failure()).isInstanceOf(InterruptedIOException.class);
        assertThat(data.live()).isZero();
        assertThat(pair.client().isOpen()).isFalse();
    }

    @Test
    void closeWakesEveryCallerAndFreesEverything() throws Exception {
        Pair pair = pair();
        MemorySegment huge = allocate(4L * HUGE);
        List<Task> blocked = List.of(
                Task.virtual(() -> pair.client().receive(Bytes.heap(1))).parked(),
                Task.platform(() -> pair.client().receive(Bytes.heap(1))).parked(),
                Task.platform(() -> pair.client().send(huge)).parked(),
                Task.virtual(() -> pair.client().send(huge)).parked());
        pair.client().close();
        for (Task task : blocked) {
            assertThat(task.failure())
                    .isExactlyInstanceOf(TransportException.class)
                    .hasMessageContaining("closed on this side");
        }
        pair.server().close();
        assertThat(budget.live()).isZero();
        assertThatThrownBy(() -> pair.client().expose(huge, Access.READ_ONLY)).isInstanceOf(TransportException.class);
    }

    @Test
    void messagesSentBeforeACloseStillArrive() throws Exception {
        Pair pair = pair();
        for (int i = 0; i < 3; i++) {
            pair.client().send(filled(100, i));
        }
        pair.client().close();
        Task.eventually("the close is seen", () -> !pair.server().isOpen());
        MemorySegment buffer = allocate(100);
        assertThatThrownBy(() -> pair.server().send(buffer)).isInstanceOf(TransportException.class);
        for (int i = 0; i < 3; i++) {
            pair.server().receive(buffer);
            Bytes.assertSame(buffer, filled(100, i));
        }
        assertThatThrownBy(() -> pair.server().receive(buffer))
                .isExactlyInstanceOf(TransportException.class)
                .hasMessageContaining(":" + pair.server().peer().getPort());
    }
}
