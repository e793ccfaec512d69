package io.chagres.verbs;

import io.chagres.ffi.verbs.IbvPd;
import io.chagres.verbs.internal.Checks;
import io.chagres.verbs.internal.pinning.UnheldRegions;
import io.chagres.verbs.internal.sync.Resource;
import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * The regions and queue pairs that may be used together. A remote key is guessable and works from any
 * queue pair of its domain, so give each peer a domain of its own. Closing it closes its regions and queue
 * pairs. Any thread may call.
 */
public final class ProtectionDomain implements AutoCloseable {
    static {
        UnheldRegions.madeBy((domain, memory) -> {
            ProtectionDomain owner = (ProtectionDomain) domain;
            return owner.resource.call("register", () -> MemoryRegion.registerUnheld(owner, memory));
        });
    }

    private final Device device;
    private final IbvPd handle;
    private final Resource resource;

    ProtectionDomain(Device device) {
        String name = "a protection domain on " + device;
        IbvPd created = Failures.get("create " + name, () -> new IbvPd(device.context()));
        this.device = device;
        handle = created;
        resource = new Resource(name, () -> Failures.run("close " + name, created::deallocate));
        device.resource().adopt(resource);
    }

    public Device device() {
        return device;
    }

    /**
     * Pins memory that came from a {@link io.chagres.memory.Scope}, or a slice of it, on a thread that may
     * use it. With no access given, the region can only be the source of our own SENDs and WRITEs.
     *
     * @throws MemlockException if the process may pin no more
     * @throws IllegalArgumentException if the memory is empty, foreign or on the heap, or is read-only and
     *     the access writes
     */
    public MemoryRegion register(MemorySegment memory, Access... access) {
        return resource.call("register", () -> MemoryRegion.register(this, memory, List.of(access)));
    }

    /**
     * Creates a reliable connected queue pair, which takes receives at once and the rest once connected.
     * The two completion queues may be the same one.
     */
    public QueuePair createQueuePair(
            LocalPort port, CompletionQueue sends, CompletionQueue receives, QueuePairOptions options) {
        return new QueuePairPlan(this, port, sends, receives, null, options, false, 0).create();
    }

    /** Creates a reliable connected queue pair that takes its receives from a shared queue. */
    public QueuePair createQueuePair(
            LocalPort port, CompletionQueue sends, SharedReceiveQueue receives, QueuePairOptions options) {
        return new QueuePairPlan(this, port, sends, receives.completions(), receives, options, false, 0).create();
    }

    /**
     * Creates an unreliable datagram queue pair, which is ready at once. It takes the datagrams that carry
     * {@code queueKey}, and sends with {@link QueuePair#sendTo}.
     */
    public QueuePair createDatagramQueuePair(
            LocalPort port, CompletionQueue sends, CompletionQueue receives, QueuePairOptions options, int queueKey) {
        return new QueuePairPlan(this, port, sends, receives, null, options, true, queueKey).create();
    }

    /** Creates a queue of up to {@code depth} receives, of up to {@code maxBuffers} buffers each. */
    public SharedReceiveQueue createSharedReceiveQueue(CompletionQueue completions, int depth, int maxBuffers) {
        String operation = "createSharedReceiveQueue on " + device;
        if (!completions.device().equals(device)) {
            throw new IllegalArgumentException(
                    operation + ": the completion queue must come from the same Device object as the domain");
        }
        Checks.range(operation, "depth", depth, 1, device.limits().sharedDepth());
        Checks.range(operation, "maxBuffers", maxBuffers, 1, device.limits().sharedBuffers());
        return resource.call(
                operation,
                () -> completions
                        .resource()
                        .call(operation, () -> new SharedReceiveQueue(this, completions, depth, maxBuffers)));
    }

    IbvPd handle() {
        return handle;
    }

    Resource resource() {
        return resource;
    }

    @Override
    public void close() {
        resource.close();
    }

    @Override
    public String toString() {
        return resource.toString();
    }
}
