package io.chagres.transport;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.SplittableRandom;

/** Recognisable contents for buffers. */
public final class Bytes {
    /** Prime, so that a piece that lands at the wrong offset shows. */
    private static final int PERIOD = 65_521;

    private Bytes() {}

    public static MemorySegment heap(long size) {
        return MemorySegment.ofArray(new byte[Math.toIntExact(size)]);
    }

    public static MemorySegment fill(MemorySegment segment, long seed) {
        byte[] pattern = new byte[(int) Math.min(PERIOD, segment.byteSize())];
        new SplittableRandom(seed).nextBytes(pattern);
        for (long at = 0; at < segment.byteSize(); at += PERIOD) {
            MemorySegment.copy(
                    pattern, 0, segment, ValueLayout.JAVA_BYTE, at, (int) Math.min(PERIOD, segment.byteSize() - at));
        }
        return segment;
    }

    public static void assertSame(MemorySegment actual, MemorySegment expected) {
        assertThat(actual.mismatch(expected))
                .as("first wrong byte of %d", expected.byteSize())
                .isEqualTo(-1);
    }

    public static void assertAll(MemorySegment actual, int value) {
        assertSame(actual, heap(actual.byteSize()).fill((byte) value));
    }
}
