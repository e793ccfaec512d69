package io.chagres.verbs.internal.pinning;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The kernel pins whole pages, which have 4 KiB on x86-64 and up to 64 KiB on aarch64. */
public final class Pages {
    private static final long USUAL_BYTES = 4096;
    private static final long AT_PAGESZ = 6;

    /** The size of a page on this host. */
    public static final long BYTES = read();

    private Pages() {}

    /** The bytes of the fewest pages that hold so many. */
    public static long roundUp(long bytes) {
        return Math.ceilDiv(bytes, BYTES) * BYTES;
    }

    /** The bytes of all pages that a segment touches. The kernel counts a page again for each registration. */
    public static long touchedBy(MemorySegment segment) {
        return roundUp(segment.address() % BYTES + segment.byteSize());
    }

    /** The auxiliary vector is a list of pairs of a key and a value. */
    private static long read() {
        try (InputStream in = new FileInputStream("/proc/self/auxv")) {
            ByteBuffer pairs = ByteBuffer.wrap(in.readAllBytes()).order(ByteOrder.nativeOrder());
            for (int at = 0; at + 2 * Long.BYTES <= pairs.limit(); at += 2 * Long.BYTES) {
                if (pairs.getLong(at) == AT_PAGESZ) {
                    return pairs.getLong(at + Long.BYTES);
                }
            }
            return USUAL_BYTES;
        } catch (IOException e) {
            return USUAL_BYTES; // The kernel still enforces its limit, and a refusal is handled.
        }
    }
}
