package io.chagres.verbs;

import io.chagres.ffi.verbs.NativeCallException;
import io.chagres.memory.internal.Sizes;
import io.chagres.verbs.internal.sync.Resource;
import java.util.function.Supplier;

/** Turns a failed C call into an error that says what was attempted and what to do. */
final class Failures {
    /** A range that is not aligned pins a page more at each end, and pages are 64 KiB at most. */
    private static final long PAGE_SLACK = 2 * 65536;

    private Failures() {}

    /** {@code attempt} completes "cannot ...". */
    static <T> T get(String attempt, Supplier<T> call) {
        try {
            return call.get();
        } catch (NativeCallException e) {
            throw explain(attempt, e);
        }
    }

    static void run(String attempt, Runnable call) {
        try {
            call.run();
        } catch (NativeCallException e) {
            throw explain(attempt, e);
        }
    }

    /** For a call that pins about {@code bytes}. */
    static <T> T pinning(String attempt, long bytes, Supplier<T> call) {
        try {
            return call.get();
        } catch (NativeCallException e) {
            if (e.errno().equals("ENOMEM") || e.errno().equals("EPERM")) {
                long limit = Memlock.limit();
                long pinned = Memlock.pinned();
                if (bytes + PAGE_SLACK > limit - pinned) {
                    throw new MemlockException(
                            e.errno(),
                            e.call() + ": cannot " + attempt + ": the memlock limit is " + Sizes.format(limit)
                                    + " and " + Sizes.format(pinned) + " is in use. Raise it (ulimit -l; Docker:"
                                    + " --ulimit memlock=-1) or pin less (in Spark, lower spark.chagres.pinnedMemory).");
                }
            }
            throw explain(attempt, e);
        }
    }

    static VerbsException refused(Resource queue, int accepted, int count, NativeCallException e) {
        String which = count == 1 ? "a request" : "the last " + (count - accepted) + " of " + count + " requests";
        return explain("post " + which + " to " + queue, e);
    }

    static VerbsException explain(String attempt, NativeCallException e) {
        String message = (e.call() + ": cannot " + attempt + ": " + e.errno() + ". " + remedy(e)).strip();
        return switch (e.errno()) {
            case "ETIMEDOUT", "ENETUNREACH", "EHOSTUNREACH", "ECONNREFUSED", "ECONNRESET" ->
                new PeerException(e.errno(), message);
            default -> new VerbsException(e.call(), e.errno(), message);
        };
    }

    private static String remedy(NativeCallException e) {
        return switch (e.errno()) {
            case "EACCES", "EPERM" ->
                "This user needs to read and write /dev/infiniband/* (Docker: --device /dev/infiniband).";
            case "ENOSYS" -> "The kernel has no RDMA support loaded (modprobe ib_uverbs).";
            case "ENODEV", "ENOENT" ->
                switch (e.call()) {
                    case "rdma_create_event_channel" ->
                        "It needs an RDMA device and /dev/infiniband/rdma_cm (modprobe rdma_ucm).";
                    case "rdma_bind_addr", "rdma_resolve_addr" -> "No RDMA device serves that address (rdma link).";
                    default -> "The device is absent or hidden (rdma link; Docker: --device /dev/infiniband).";
                };
            case "EMFILE", "ENFILE" -> "There are too many open files (ulimit -n).";
            case "ENOMEM", "ENOSPC" -> "The device or the kernel has run out of room; close what is unused.";
            case "EFAULT" -> "The kernel cannot pin this memory, as with many mapped files; copy it to a Scope.";
            case "EADDRINUSE" -> "Another listener has that port; choose another, or 0 for any.";
            case "EADDRNOTAVAIL" -> "That is not an address of this host.";
            case "ETIMEDOUT", "ENETUNREACH", "EHOSTUNREACH" ->
                "There is no route from this GID to the peer's; choose a port on the peer's subnet.";
            case "EINVAL", "EOPNOTSUPP" ->
                e.call().equals("ibv_create_qp")
                        ? "The device refuses these sizes; lower the depths, the buffers or the inline bytes."
                        : "The device refuses a value, or the call in this state.";
            case "EIO" -> "The device has failed or was removed (dmesg).";
            default -> "";
        };
    }
}
