package io.chagres.transport.internal.shm;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.transport.Bytes;
import io.chagres.transport.internal.link.Wire;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** Both ends of a ring on one thread, in a seeded order. */
final class ShmRingTest {
    private static final int SIZE = ShmLink.SMALLEST_RING;

    private final MemorySegment counters = Arena.ofAuto().allocate(ShmRing.COUNTER_BYTES, 64);
    private final MemorySegment memory = Arena.ofAuto().allocate(ShmRing.bytes(SIZE), 64);
    private final SplittableRandom random = new SplittableRandom(4);

    private long length(long left) {
        return Math.min(left, 1 + random.nextInt(random.nextBoolean() ? 70 : 5000));
    }

    private void pump(MemorySegment source, MemorySegment copy, Runnable meddler) throws ProtocolException {
        ShmRing writer = new ShmRing(0, counters.fill((byte) 0), memory.fill((byte) 0), SIZE);
        ShmRing reader = new ShmRing(0, counters, memory, SIZE);
        long written = 0;
        long read = 0;
        for (long step = 0; read < copy.byteSize() && step < copy.byteSize() / 20; step++) {
            meddler.run();
            for (int i = random.nextInt(40); i > 0 && written < source.byteSize(); i--) {
                written += writer.write(source, written, length(source.byteSize() - written));
            }
            if (writer.holdsBytes() && random.nextBoolean()) {
                writer.publish(0);
            }
            for (int i = random.nextInt(40); i > 0 && read < copy.byteSize() && reader.isReadable(); i--) {
                if (reader.holdsAddress()) {
                    throw new ProtocolException("an address");
                }
                read += reader.read(copy, read, length(copy.byteSize() - read));
            }
        }
    }

    @Test
    void bytesComeOutAsTheyWentIn() throws ProtocolException {
        MemorySegment source = Bytes.fill(Bytes.heap(8 << 20), 1);
        MemorySegment copy = Bytes.heap(source.byteSize());
        pump(source, copy, () -> {});
        Bytes.assertSame(copy, source);
    }

    @Test
    void aShortMessageIsTakenWholeOrLeftForThePlainRead() throws ProtocolException {
        ShmRing writer = new ShmRing(0, counters, memory, SIZE);
        ShmRing reader = new ShmRing(0, counters, memory, SIZE);
        MemorySegment source = Bytes.fill(Bytes.heap(49), 1);
        MemorySegment copy = Bytes.heap(64);
        assertThat(writer.writeMessage(source, 0, 49)).isFalse();
        for (int length = 0; length <= 48; length++) {
            assertThat(writer.writeMessage(source, 0, length) && reader.isReadable())
                    .isTrue();
            assertThat(reader.readMessage(copy, 0, length - 1)).isEqualTo(-1);
            assertThat(reader.readMessage(copy, 0, length)).isEqualTo(length);
            Bytes.assertSame(copy.asSlice(0, length), source.asSlice(0, length));
        }
        assertThat(writer.writeMessage(source, 0, 5) && reader.isReadable()).isTrue();
        assertThat(reader.read(copy, 0, 64)).isEqualTo(13);
        assertThat(copy.get(Wire.LONG, 0)).isEqualTo(5);
    }

    @Test
    void aPeerThatScribblesOnTheRingBreaksOnlyTheProtocol() {
        MemorySegment source = Bytes.heap(100_000);
        int refused = 0;
        for (int round = 0; round < 500; round++) {
            try {
                pump(source, Bytes.heap(source.byteSize()), () -> {
                    boolean cell = random.nextInt(8) > 0;
                    long at = random.nextInt(8) + (cell ? SIZE + 64L * random.nextInt(32) : 0);
                    (cell ? memory : counters).set(Wire.BYTE, at, (byte) random.nextInt());
                });
            } catch (ProtocolException e) {
                refused++;
            }
        }
        assertThat(refused).isGreaterThan(100);
    }
}
