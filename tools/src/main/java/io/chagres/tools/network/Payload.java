package io.chagres.tools.network;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;

/** Bytes that depend on a message's number and their place in it, so that a lost, stale or moved one shows. */
public final class Payload {
    private Payload() {}

    /** A message's last byte. It is never 0, nor that of the message before. */
    public static byte marker(long number) {
        return (byte) (1 + number % 255);
    }

    private static long word(long number, long at) {
        long mixed = (number + 1) * 0x9e3779b97f4a7c15L + at * 0xbf58476d1ce4e5b9L;
        return mixed ^ (mixed >>> 29);
    }

    public static void fill(MemorySegment buffer, long offset, long size, long number) {
        long at = 0;
        for (; at + Long.BYTES < size; at += Long.BYTES) {
            buffer.set(JAVA_LONG_UNALIGNED, offset + at, word(number, at));
        }
        for (; at < size - 1; at++) {
            buffer.set(JAVA_BYTE, offset + at, (byte) word(number, at));
        }
        buffer.set(JAVA_BYTE, offset + at, marker(number));
    }

    /** About where the first wrong byte is; -1 if there is none. */
    public static long mismatch(MemorySegment buffer, long offset, long size, long number) {
        long at = 0;
        for (; at + Long.BYTES < size; at += Long.BYTES) {
            if (buffer.get(JAVA_LONG_UNALIGNED, offset + at) != word(number, at)) {
                return at;
            }
        }
        for (; at < size - 1; at++) {
            if (buffer.get(JAVA_BYTE, offset + at) != (byte) word(number, at)) {
                return at;
            }
        }
        return buffer.get(JAVA_BYTE, offset + at) == marker(number) ? -1 : at;
    }

    /** Also spoils the bytes, so that the next check cannot pass on them. */
    public static void check(MemorySegment buffer, long offset, long size, long number) {
        long at = mismatch(buffer, offset, size, number);
        if (at >= 0) {
            throw new IllegalStateException("data check: message " + number + " of " + size
                    + " bytes is wrong near byte " + at + ". Suspect the card, its firmware or the memory.");
        }
        buffer.asSlice(offset, size).fill((byte) 0);
    }

    public static void checkLength(long length, long size) {
        if (length != size) {
            throw new IllegalStateException("data check: a message has " + length + " bytes instead of " + size);
        }
    }
}
