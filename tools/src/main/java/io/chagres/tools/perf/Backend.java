package io.chagres.tools.perf;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;

/** The connected queue pairs or connections that a test measures, with their buffers. */
interface Backend extends AutoCloseable {
    /** One message at a time over the first of them, from and to the first slots. */
    interface Path {
        void send(long size) throws IOException;

        /** The length of the next message, or -1 if none came in a short while. */
        long receive() throws IOException;

        /** May return before the bytes have landed. */
        void write(long size) throws IOException;

        void read(long size) throws IOException;

        /** Adds 1 to the peer's first word, and leaves the old value in ours. */
        void increment() throws IOException;

        /** Called again and again while waiting for the peer's WRITE. */
        void idle();
    }

    /** What the report's heading shows. */
    Map<String, Object> settings();

    List<MemorySegment> buffers();

    Path path();

    /** Runs this side of a bandwidth round, tells the peer the result, and gives the sum of the two. */
    Measurement stream(Round round, boolean active) throws IOException;

    @Override
    void close();
}
