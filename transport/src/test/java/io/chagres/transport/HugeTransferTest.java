package io.chagres.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.transport.internal.link.Wire;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Lengths and offsets past 32 bits. Of the source, only the pages that hold a mark are ever written. */
@Tag("matrix")
final class HugeTransferTest extends Fixture {
    private static final long SIZE = (4L << 30) + 4099;

    @ParameterizedTest
    @EnumSource(names = {"SHM", "TCP"})
    void overFourGibibytesCrossInBoundedMemory(Kind kind) throws Exception {
        Pair pair = connect(builder().kind(kind), listening(builder()));
        MemorySegment source = allocate(SIZE);
        MemorySegment copy = allocate(SIZE);
        for (long at = SIZE - 8; at >= 0; at -= 255L * MIB) {
            source.set(Wire.LONG, at, at);
        }
        Task sender = Task.platform(() -> pair.client().send(source));
        assertThat(pair.server().receive(copy)).isEqualTo(SIZE);
        sender.join();
        Bytes.assertSame(copy, source);

        copy.fill((byte) 1);
        pair.client().read(remote(pair.server().expose(source, Access.READ_ONLY)), 0, copy);
        Bytes.assertSame(copy, source);
        copy.fill((byte) 1);
        pair.client().write(remote(pair.server().expose(copy, Access.WRITE_ONLY)), 0, source);
        Bytes.assertSame(copy, source);
        assertThat(budget.peak()).isLessThan(3L * MIB);
    }
}
