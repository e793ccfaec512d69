package io.chagres.transport.internal.link;

import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/** How numbers travel: little-endian, at any alignment. */
public final class Wire {
    public static final ValueLayout.OfByte BYTE = ValueLayout.JAVA_BYTE;
    public static final ValueLayout.OfInt INT = ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
    public static final ValueLayout.OfLong LONG = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);

    private Wire() {}

    /** Whether a range lies within {@code size} bytes, whatever the numbers are. */
    public static boolean within(long offset, long length, long size) {
        return offset >= 0 && length >= 0 && offset <= size && length <= size - offset;
    }
}
