package io.chagres.transport;

import io.chagres.ffi.NativeMemory;
import io.chagres.memory.Budget;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The {@code shm} kind: four rings in one mapping, after a page that holds a token and their counters. */
final class ShmLink implements Link {
    static final int SMALLEST_RING = 8 << 10;

    /** Larger ones no longer stay in a core's cache. */
    static final int LARGEST_RING = 256 << 10;

    static final int RINGS = 4;
    private static final int PAGE = 4096;

    private final NativeMemory memory;
    private final Budget.Reservation charge;
    private final Doorbell doorbell;
    private final ShmLane messages;
    private final ShmLane control;

    ShmLink(NativeMemory memory, Budget.Reservation charge, int ring, boolean client, Doorbell doorbell) {
        this.memory = memory;
        this.charge = charge;
        this.doorbell = doorbell;
        int ours = client ? 0 : 1;
        messages = new ShmLane(ring(ours, ring), ring(1 - ours, ring), doorbell);
        control = new ShmLane(ring(2 + ours, ring), ring(3 - ours, ring), doorbell);
        doorbell.listen();
    }

    /** All of a connection's shared memory. */
    static long bytes(int ring) {
        return PAGE + RINGS * ShmRing.bytes(ring);
    }

    private ShmRing ring(int number, int size) {
        MemorySegment all = memory.unguarded();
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
        charge.close();
    }
}
