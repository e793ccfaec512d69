package io.chagres.tools.perf;

import io.chagres.verbs.MemoryRegion;
import io.chagres.verbs.Opcode;
import io.chagres.verbs.QueuePair;
import io.chagres.verbs.RemoteRegion;
import io.chagres.verbs.Signal;
import org.jspecify.annotations.Nullable;

/**
 * A connected queue pair with its buffer and the peer's.
 *
 * @param credits null where the device itself repeats a SEND that found no receive
 */
record VerbsLane(
        QueuePair pair,
        MemoryRegion region,
        RemoteRegion remote,
        @Nullable Credits credits) {
    /** Posts a SEND or WRITE from {@code local}, or a READ to it. */
    void post(Opcode opcode, long id, long local, long size, long remoteOffset, Signal signal) {
        boolean inline = size <= pair.options().inlineBytes();
        if (opcode == Opcode.READ) {
            pair.read(id, region, local, size, remote, remoteOffset, signal);
        } else if (opcode == Opcode.WRITE && inline) {
            pair.writeInline(id, region.segment(), local, size, remote, remoteOffset, signal);
        } else if (opcode == Opcode.WRITE) {
            pair.write(id, region, local, size, remote, remoteOffset, signal);
        } else if (inline) {
            pair.sendInline(id, region.segment(), local, size, signal);
        } else {
            pair.send(id, region, local, size, signal);
        }
    }

    /** A receive's id is its lane and slot. */
    static long receiveId(int lane, int slot) {
        return (long) lane << Integer.SIZE | slot;
    }
}
