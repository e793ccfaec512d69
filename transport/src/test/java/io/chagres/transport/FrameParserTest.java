package io.chagres.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.transport.internal.handshake.Negotiation;
import io.chagres.transport.internal.link.LinkKind;
import io.chagres.transport.internal.link.Poller;
import io.chagres.transport.internal.link.Settings;
import io.chagres.transport.internal.link.Wire;
import io.chagres.verbs.QueuePairOptions;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** What an authenticated peer that sends nonsense can do: end its own connection, and no more. */
final class FrameParserTest extends Fixture {
    private static final long SEED = Long.getLong("chagres.test.seed", 1);
    private static final long[] EDGES = {0, 1, -1, 64, 65, Integer.MAX_VALUE, Long.MAX_VALUE, Long.MIN_VALUE};
    private static final RemoteRegion THEIRS = new RemoteRegion(2, 1, 64, Access.READ_WRITE, null);

    private final Poller poller = closeLater(new Poller());

    FrameParserTest() throws IOException {}

    /** Not started, so only the test's own calls make it read. */
    private Connection over(ScriptedLink link, Duration timeout) {
        Settings settings =
                new Settings(LinkKind.TCP, null, timeout.toNanos(), budget, null, QueuePairOptions.defaults(), NOWHERE);
        return new Connection(
                new Negotiation.Outcome(LinkKind.TCP, "", link, 1, 2), LOOPBACK, poller, settings, _ -> {});
    }

    private static byte[] frames(Frame... frames) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (Frame frame : frames) {
            boolean payload = frame.type() == Frame.WRITE || frame.type() == Frame.DATA;
            byte[] encoded = new byte[Frame.BYTES + (payload ? (int) frame.length() : 0)];
            Arrays.fill(encoded, (byte) 9);
            frame.writeTo(MemorySegment.ofArray(encoded));
            bytes.writeBytes(encoded);
        }
        return bytes.toByteArray();
    }

    private static byte[] mutate(byte[] valid, SplittableRandom random) {
        byte[] bytes = valid.clone();
        for (int count = random.nextInt(4); count > 0; count--) {
            int at = random.nextInt(bytes.length);
            switch (random.nextInt(4)) {
                case 0 -> bytes[at] = (byte) random.nextInt(9);
                case 1 -> bytes[at] ^= (byte) (1 << random.nextInt(8));
                case 2 -> MemorySegment.ofArray(bytes).set(Wire.LONG, at & -8, EDGES[random.nextInt(EDGES.length)]);
                default -> System.arraycopy(valid, random.nextInt(valid.length / 8) * 8, bytes, at & -8, 8);
            }
        }
        return random.nextInt(10) == 0 ? Arrays.copyOf(bytes, random.nextInt(bytes.length)) : bytes;
    }

    @Test
    void mutatedControlFramesStayInsideWhatWasExposed() throws IOException {
        byte[] valid = frames(
                new Frame(Frame.READ, 0, 0, 1, 8, 56),
                new Frame(Frame.WRITE, 0, 0, 2, 32, 32),
                new Frame(Frame.WRITE, 0, 0, 1, 0, 8),
                new Frame(Frame.LEASE, Access.READ_ONLY.code, 0, 1, 0, 64),
                new Frame(Frame.RELEASE, 0, 5, 1, 0, 0),
                new Frame(Frame.ATTACH, 0, 0, 1, 0, 0),
                new Frame(Frame.DATA, 0, 0, 0, 0, 64),
                Frame.reply(Frame.OK));
        MemorySegment memory = allocate(7 * 64);
        SplittableRandom random = new SplittableRandom(SEED);
        Set<String> outcomes = new HashSet<>();
        for (int round = 0; round < 5000; round++) {
            memory.fill((byte) 0);
            try (Connection connection =
                    over(new ScriptedLink(new byte[0], mutate(valid, random), round), Task.PATIENCE)) {
                connection.expose(memory.asSlice(64, 64), Access.READ_ONLY);
                connection.expose(memory.asSlice(3 * 64, 64), Access.READ_WRITE);
                connection.read(THEIRS, 0, memory.asSlice(5 * 64, 64));
                outcomes.add("read");
            } catch (TransportException e) {
                outcomes.add(e.getMessage().replaceAll("-?\\d+", ""));
            }
            for (int guard : new int[] {0, 1, 2, 4, 6}) {
                Bytes.assertAll(memory.asSlice(guard * 64L, 64), 0);
            }
        }
        assertThat(outcomes).contains("read").hasSizeGreaterThan(7);
        assertThat(budget.peak()).isZero();
    }

    @Test
    void mutatedMessagesStayInsideTheBuffer() throws IOException {
        MemorySegment stream = Bytes.heap(8 + 24 + 8 + 8 + 64);
        stream.set(Wire.LONG, 0, 24);
        stream.set(Wire.LONG, 40, 64);
        byte[] valid = stream.toArray(Wire.BYTE);

        MemorySegment memory = allocate(3 * 64);
        SplittableRandom random = new SplittableRandom(SEED);
        Set<Long> lengths = new HashSet<>();
        for (int round = 0; round < 5000; round++) {
            try (Connection connection =
                    over(new ScriptedLink(mutate(valid, random), new byte[0], round), Task.PATIENCE)) {
                assertThatThrownBy(
                                () -> {
                                    while (true) {
                                        lengths.add(connection.receive(memory.asSlice(64, 64)));
                                    }
                                },
                                "seed %d, round %d",
                                SEED,
                                round)
                        .isInstanceOf(TransportException.class);
            }
            Bytes.assertAll(memory.asSlice(0, 64), 0);
            Bytes.assertAll(memory.asSlice(128), 0);
        }
        assertThat(lengths).contains(0L, 24L, 64L).allMatch(length -> length >= 0 && length <= 64);
        assertThat(budget.peak()).isLessThan(KIB);
    }

    @Test
    void aPeerThatAsksAndNeverListensIsDropped() throws Exception {
        Frame[] requests = new Frame[Frame.MAX_REQUESTS + 1];
        Arrays.fill(requests, new Frame(Frame.READ, 0, 0, 1, 0, 64));
        ScriptedLink link = new ScriptedLink(new byte[0], frames(requests), 0);
        link.control.deaf = true;
        try (Connection connection = over(link, Task.PATIENCE)) {
            connection.start();
            Task.eventually("it is dropped", () -> !connection.isOpen());
            assertThatThrownBy(() -> connection.send(allocate(0))).hasMessageContaining("more than 32 requests");
        }
    }

    @Test
    void aReplyCannotFreeABufferThatIsStillQueued() {
        ScriptedLink link = new ScriptedLink(new byte[0], frames(Frame.reply(Frame.OK)), 0);
        link.control.deaf = true;
        try (Connection connection = over(link, Task.PATIENCE)) {
            assertThatThrownBy(() -> connection.write(THEIRS, 0, allocate(64)))
                    .hasMessageContaining("broke the protocol");
        }
    }

    @Test
    void aPeerThatFreezesHalfWayCostsItsConnection() {
        byte[] halfMessage = {64, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3};
        for (boolean read : new boolean[] {false, true}) {
            ScriptedLink link = new ScriptedLink(halfMessage, new byte[0], 0);
            link.messages.frozen = true;
            link.control.frozen = true;
            try (Connection connection = over(link, Duration.ofMillis(30))) {
                assertThatThrownBy(() -> {
                            if (read) {
                                connection.read(THEIRS, 0, allocate(64));
                            } else {
                                connection.receive(allocate(64));
                            }
                        })
                        .isInstanceOf(TransportTimeoutException.class)
                        .hasMessageContainingAll("30 ms", "now closed");
                assertThat(connection.isOpen()).isFalse();
            }
        }
    }
}
