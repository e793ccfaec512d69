package io.chagres.tools.perf;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.chagres.verbs.MemoryRegion;
import io.chagres.verbs.QueuePair;
import io.chagres.verbs.RemoteRegion;
import io.chagres.verbs.Signal;
import java.lang.invoke.VarHandle;

/**
 * Keeps a sender from outrunning the peer's receives, which on iWARP ends the connection. The receiver counts groups of
 * reposted receives in one byte, which cannot be read half written, and WRITEs it to the sender. For one thread.
 */
final class Credits {
    static final int BYTES = 2;
    private static final long OURS = 0;
    private static final long THEIRS = 1;

    private final QueuePair pair;
    private final MemoryRegion counts;
    private final RemoteRegion peer;
    private final int group;
    private long allowed;
    private byte seen;
    private long untold;

    /** Both sides start with that many receives. */
    Credits(QueuePair pair, MemoryRegion counts, RemoteRegion peer, int receives) {
        this.pair = pair;
        this.counts = counts;
        this.peer = peer;
        this.group = Math.ceilDiv(receives, 4);
        this.allowed = receives;
    }

    /** Uses one up, if a SEND may be posted now. */
    boolean take() {
        VarHandle.acquireFence();
        byte now = counts.segment().get(JAVA_BYTE, THEIRS);
        allowed += (long) Byte.toUnsignedInt((byte) (now - seen)) * group;
        seen = now;
        if (allowed == 0 || pair.sendSpace() == 0) {
            return false;
        }
        allowed--;
        return true;
    }

    void reposted() {
        untold++;
    }

    /** Tells the peer of whole groups, if the send queue has room. */
    void tell() {
        if (untold >= group && pair.sendSpace() > 0) {
            counts.segment().set(JAVA_BYTE, OURS, (byte) (counts.segment().get(JAVA_BYTE, OURS) + untold / group));
            untold %= group;
            pair.write(0, counts, OURS, 1, peer, THEIRS, Signal.ON_ERROR);
        }
    }
}
