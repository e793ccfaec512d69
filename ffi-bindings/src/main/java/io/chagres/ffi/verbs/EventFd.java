package io.chagres.ffi.verbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.chagres.ffi.generated.posix.pollfd;
import io.chagres.ffi.generated.posix.posix_h;
import io.chagres.ffi.generated.posix.timespec;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Sleeps on descriptors in a way that another thread can end. Any thread may signal, also after close. */
public final class EventFd {
    private static final long NANOS_PER_SECOND = 1_000_000_000;

    private final int descriptor;
    private boolean closed;

    public EventFd() {
        descriptor = Call.of("eventfd", posix_h.eventfd$address(), posix_h.eventfd$descriptor())
                .number(0, posix_h.EFD_CLOEXEC() | posix_h.EFD_NONBLOCK());
    }

    /** Ends the current {@link #poll} calls, and every later one until {@link #clear}. */
    public synchronized void signal() {
        if (!closed) {
            posix_h.eventfd_write(descriptor, 1); // Fails only if the count is full, and so signalled.
        }
    }

    public synchronized void clear() {
        if (!closed) {
            try (Arena arena = Arena.ofConfined()) {
                posix_h.eventfd_read(descriptor, arena.allocate(JAVA_LONG)); // Fails only if already clear.
            }
        }
    }

    /**
     * Sleeps until one of the descriptors is readable, this is signalled, the time is up or a POSIX signal
     * arrives. Tells which are readable or broken; the extra last element is for this object itself.
     */
    public boolean[] poll(int[] descriptors, long nanos) {
        int count = descriptors.length + 1;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment entries = pollfd.allocateArray(count, arena);
            for (int i = 0; i < count; i++) {
                MemorySegment entry = pollfd.asSlice(entries, i);
                pollfd.fd(entry, i < descriptors.length ? descriptors[i] : descriptor);
                pollfd.events(entry, (short) posix_h.POLLIN());
            }
            MemorySegment timeout = timespec.allocate(arena);
            timespec.tv_sec(timeout, Math.max(0, nanos) / NANOS_PER_SECOND);
            timespec.tv_nsec(timeout, Math.max(0, nanos) % NANOS_PER_SECOND);
            Call.of("ppoll", posix_h.ppoll$address(), posix_h.ppoll$descriptor())
                    .attempt(entries, (long) count, timeout, MemorySegment.NULL);
            boolean[] ready = new boolean[count];
            for (int i = 0; i < count; i++) {
                ready[i] = pollfd.revents(pollfd.asSlice(entries, i)) != 0;
            }
            return ready;
        }
    }

    /** No thread may be in {@link #poll}. */
    public synchronized void close() {
        if (!closed) {
            closed = true;
            posix_h.close(descriptor);
        }
    }
}
