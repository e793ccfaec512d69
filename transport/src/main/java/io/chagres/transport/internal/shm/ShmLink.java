package io.chagres.transport.internal.shm;

import io.chagres.ffi.NativeMemory;
import io.chagres.ffi.shm.ProcessReader;
import io.chagres.ffi.shm.SharedFile;
import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.transport.internal.link.Device;
import io.chagres.transport.internal.link.Lane;
import io.chagres.transport.internal.link.Link;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The {@code shm} kind: four rings in one mapping, after a page that holds a token and their counters. */
final class ShmLink implements Link {
    static final int SMALLEST_RING = 8 << 10;

    /** Larger ones no longer stay in a core's cache. */
    static final int LARGEST_RING = 256 << 10;

    static final int RINGS = 4;
    private static final int PAGE = 4096;

    private final Memory memory;
    private final Doorbell doorbell;
    private final ShmPull messages;
    private final ShmLane control;

    /** What a link holds, from before the handshake has ended. */
    static final class Memory {
        final MemorySegment shared;

        /** This process's own, because the kernel writes wherever it says. */
        final MemorySegment scratch;

        private final NativeMemory mapping;
        private final Budget.Reservation charge;
        private final Scope scope;

        Memory(SharedFile file, long size, Budget budget) throws IOException {
            charge = budget.reserve(size);
            scope = Scope.openDetached("shm connection", budget);
            try {
                scratch = scope.allocate(ProcessReader.SCRATCH_BYTES);
                mapping = file.map();
            } catch (IOException | RuntimeException e) {
                scope.close();
                charge.close();
                throw e;
            }
            shared = mapping.unguarded();
        }

        void free() {
            mapping.free();
            scope.close();
            charge.close();
        }
    }

    ShmLink(
            Memory memory,
            int ring,
            boolean client,
            Doorbell doorbell,
            @Nullable ProcessReader peer,
            boolean peerPulls) {
        this.memory = memory;
        this.doorbell = doorbell;
        int ours = client ? 0 : 1;
        messages = new ShmPull(ring(ours, ring), ring(1 - ours, ring), doorbell, peer, peerPulls);
        control = new ShmLane(ring(2 + ours, ring), ring(3 - ours, ring), doorbell);
        doorbell.listen();
    }

    /** All of a connection's shared memory. */
    static long bytes(int ring) {
        return PAGE + RINGS * ShmRing.bytes(ring);
    }

    private ShmRing ring(int number, int size) {
        MemorySegment all = memory.shared;
        return new ShmRing(
                number,
                all.asSlice((1L + number) * ShmRing.COUNTER_BYTES, ShmRing.COUNTER_BYTES),
                all.asSlice(PAGE + number * ShmRing.bytes(size), ShmRing.bytes(size)),
                size);
    }

    @Override
    public Lane messages() {
        return messages;
    }

    @Override
    public Lane control() {
        return control;
    }

    @Override
    public @Nullable Device device() {
        return null;
    }

    @Override
    public void abort() {
        doorbell.close();
    }

    @Override
    public void free() {
        memory.free();
    }
}
