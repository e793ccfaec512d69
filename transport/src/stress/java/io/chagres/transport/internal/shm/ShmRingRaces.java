package io.chagres.transport.internal.shm;

import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Expect;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.JJ_Result;
import org.openjdk.jcstress.infra.results.J_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** The two ends of a ring, on two threads. */
public final class ShmRingRaces {
    private ShmRingRaces() {}

    /** A ring of four cache lines. */
    static final class Ends {
        static final int SIZE = 256;

        private final MemorySegment counters = MemorySegment.ofArray(new long[ShmRing.COUNTER_BYTES / 8]);
        private final MemorySegment memory = MemorySegment.ofArray(new long[(int) ShmRing.bytes(SIZE) / 8]);
        final ShmRing writer = new ShmRing(0, counters, memory, SIZE);
        final ShmRing reader = new ShmRing(0, counters, memory, SIZE);

        /** Writes a line that ends with a value, and returns whether there was room. */
        boolean write(long value) {
            try {
                return writer.write(MemorySegment.ofArray(new long[] {0, 0, 0, 0, 0, 0, 0, value}), 0, 64) > 0;
            } catch (ProtocolException e) {
                throw new UncheckedIOException(e);
            }
        }

        /** The value of the next line, or -1 if there is none. */
        long read() {
            try {
                long[] line = {0, 0, 0, 0, 0, 0, 0, -1};
                if (reader.isReadable()) {
                    reader.read(MemorySegment.ofArray(line), 0, 64);
                }
                return line[7];
            } catch (ProtocolException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"-1", "7"},
            expect = Expect.ACCEPTABLE,
            desc = "A cell is seen with its bytes, or not at all.")
    public static class Publishing {
        private final Ends ring = new Ends();

        @Actor
        public void writer() {
            ring.write(7);
        }

        @Actor
        public void reader(J_Result result) {
            result.r1 = ring.read();
        }
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"1, 0", "1, 1"},
            expect = Expect.ACCEPTABLE,
            desc = "A line is overwritten only once it is read.")
    public static class Reusing {
        private final Ends ring = new Ends();

        public Reusing() {
            for (int line = 1; line <= 4; line++) {
                ring.write(line);
            }
        }

        @Actor
        public void reader(JJ_Result result) {
            result.r1 = ring.read();
        }

        @Actor
        public void writer(JJ_Result result) {
            result.r2 = ring.write(5) ? 1 : 0;
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "false, false", expect = Expect.FORBIDDEN, desc = "The reader sleeps on bytes, and nobody wakes it.")
    @Outcome(expect = Expect.ACCEPTABLE, desc = "The reader sees the bytes, or the writer sees the sleeper.")
    public static class Sleeping {
        private final Ends ring = new Ends();

        @Actor
        public void reader(ZZ_Result result) {
            ring.reader.sleep(ShmRing.READER);
            result.r1 = ring.read() == 7;
        }

        @Actor
        public void writer(ZZ_Result result) {
            ring.write(7);
            result.r2 = ring.writer.claimSleeper(ShmRing.READER);
        }
    }
}
