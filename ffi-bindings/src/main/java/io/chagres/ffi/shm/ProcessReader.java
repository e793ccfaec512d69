package io.chagres.ffi.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.chagres.ffi.generated.shm.iovec;
import io.chagres.ffi.generated.shm.shm_h;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/**
 * Copies out of another process's memory, where the system allows it. Process numbers are reused, so each copy also
 * fetches a mark that only the right process has. One thread at a time may call.
 */
public final class ProcessReader {
    public static final int MARK_BYTES = 32;

    /** Two lists of two ranges, and room for the mark. */
    public static final int SCRATCH_BYTES = 4 * 16 + MARK_BYTES;

    private final int process;
    private final MemorySegment mark;
    private final MemorySegment local;
    private final MemorySegment remote;
    private final MemorySegment seen;

    /** The other process holds {@code mark} at {@code markAddress}. The scratch memory is native, and outlives this. */
    public ProcessReader(int process, long markAddress, MemorySegment mark, MemorySegment scratch) {
        this.process = process;
        this.mark = mark;
        local = scratch.asSlice(0, 2 * iovec.sizeof());
        remote = scratch.asSlice(2 * iovec.sizeof(), 2 * iovec.sizeof());
        seen = scratch.asSlice(4 * iovec.sizeof(), MARK_BYTES);
        set(local, 1, seen.address(), MARK_BYTES);
        set(remote, 1, markAddress, MARK_BYTES);
    }

    private static void set(MemorySegment list, int index, long address, long length) {
        list.set(JAVA_LONG, index * iovec.sizeof() + iovec.iov_base$offset(), address);
        list.set(JAVA_LONG, index * iovec.sizeof() + iovec.iov_len$offset(), length);
    }

    /** Whether the process can be read at all. */
    public boolean works() {
        return read(0, seen, 0, 0);
    }

    /**
     * Fills a range of native memory, which the caller keeps alive. Returns false if the process has gone, may not be read
     * or has no such memory; the range's contents are then unspecified.
     */
    public boolean read(long address, MemorySegment destination, long offset, long length) {
        Objects.checkFromIndexSize(offset, length, destination.byteSize());
        if (!destination.isNative()
                || destination.isReadOnly()
                || !destination.scope().isAlive()) {
            throw new IllegalArgumentException(
                    "process_vm_readv: the destination is not live, writable, native memory");
        }
        set(local, 0, destination.address() + offset, length);
        set(remote, 0, address, length);
        return shm_h.process_vm_readv(process, local, 2, remote, 2, 0) == length + MARK_BYTES
                && seen.mismatch(mark) < 0;
    }
}
