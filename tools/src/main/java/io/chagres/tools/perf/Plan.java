package io.chagres.tools.perf;

import io.chagres.tools.cli.Subcommand;
import io.chagres.tools.network.ControlChannel;
import io.chagres.transport.Kind;
import io.chagres.verbs.Opcode;
import java.nio.ByteBuffer;

/**
 * What the client asks of both sides. It is checked when made, so it may come from the network.
 *
 * <p>Each queue pair or connection has one buffer, in areas of equal slots: messages leave from {@link #out},
 * arrive {@link #in}, and a checked WRITE is read back to {@link #echo}.
 *
 * @param inline -1 leaves it to the device
 */
record Plan(
        PerfKind test,
        Kind transport,
        long maxSize,
        int queuePairs,
        int sendDepth,
        int receiveDepth,
        int inline,
        boolean bidirectional,
        boolean connectionManager,
        boolean check) {
    static final long MAX_SIZE = 1L << 31;

    /** Checked messages each need a slot; this keeps three areas within the usual memlock limit. */
    private static final long CHECKED_AREA_BYTES = 2 << 20;

    Plan {
        Subcommand.range("--size", maxSize, 1, MAX_SIZE);
        Subcommand.range("--qp", queuePairs, 1, 1024);
        Subcommand.range("--tx-depth", sendDepth, 1, 15000);
        Subcommand.range("--rx-depth", receiveDepth, 1, 16384);
        Subcommand.range("--inline_size", inline, -1, 65536);
        refuse(test.latency && (bidirectional || queuePairs > 1), "-b and -q are for the bandwidth tests");
        refuse(inline > 0 && test.opcode != Opcode.SEND && test.opcode != Opcode.WRITE, "-I is for SEND and WRITE");
        refuse(test == PerfKind.ATOMIC_LAT && maxSize != Long.BYTES, "an atomic operation always has 8 bytes");
        refuse(transport != Kind.VERBS && test == PerfKind.ATOMIC_LAT, "--transport " + transport + " has no atomics");
        refuse(transport != Kind.VERBS && connectionManager, "-R needs --transport verbs");
    }

    private static void refuse(boolean wrong, String message) {
        if (wrong) {
            throw new IllegalArgumentException(message);
        }
    }

    void writeTo(ByteBuffer out) {
        ControlChannel.putText(out, transport.name());
        out.putLong(maxSize)
                .putInt(queuePairs)
                .putInt(sendDepth)
                .putInt(receiveDepth)
                .putInt(inline);
        out.put((byte) (bidirectional ? 1 : 0))
                .put((byte) (connectionManager ? 1 : 0))
                .put((byte) (check ? 1 : 0));
    }

    static Plan readFrom(PerfKind test, ByteBuffer in) {
        return new Plan(
                test,
                Kind.valueOf(ControlChannel.text(in)),
                in.getLong(),
                in.getInt(),
                in.getInt(),
                in.getInt(),
                in.getInt(),
                in.get() != 0,
                in.get() != 0,
                in.get() != 0);
    }

    long slotBytes() {
        return (maxSize + 63) & -64;
    }

    /** As in perftest, unchecked messages all use one slot. */
    int slots() {
        return check && !test.latency && transport == Kind.VERBS
                ? Math.clamp(CHECKED_AREA_BYTES / slotBytes(), 1, Math.min(sendDepth, receiveDepth))
                : 1;
    }

    boolean readsBack() {
        return check && test == PerfKind.WRITE_BW;
    }

    long bufferBytes() {
        return (readsBack() ? 3L : 2L) * slots() * slotBytes();
    }

    long out(int slot) {
        return slot * slotBytes();
    }

    long in(int slot) {
        return out(slots() + slot);
    }

    long echo(int slot) {
        return out(2 * slots() + slot);
    }
}
