package io.chagres.tools.perf;

import io.chagres.verbs.Opcode;
import java.util.Locale;

/** The measuring commands. */
public enum PerfKind {
    READ_BW(Opcode.READ, false),
    WRITE_BW(Opcode.WRITE, false),
    SEND_BW(Opcode.SEND, false),
    READ_LAT(Opcode.READ, true),
    WRITE_LAT(Opcode.WRITE, true),
    SEND_LAT(Opcode.SEND, true),
    ATOMIC_LAT(Opcode.FETCH_AND_ADD, true);

    final Opcode opcode;
    final boolean latency;

    PerfKind(Opcode opcode, boolean latency) {
        this.opcode = opcode;
        this.latency = latency;
    }

    /** Whether the server answers each message, so that the latency is half a round trip. */
    boolean isPingPong() {
        return this == WRITE_LAT || this == SEND_LAT;
    }

    String description() {
        return "Measures the " + (latency ? "latency" : "bandwidth") + " of " + opcode + ", as ib_"
                + name().toLowerCase(Locale.ROOT) + " does.";
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
