package io.chagres.verbs;

import io.chagres.ffi.verbs.IbvSrq;
import io.chagres.memory.Budget;
import io.chagres.verbs.internal.Checks;
import io.chagres.verbs.internal.pinning.QueueBytes;
import io.chagres.verbs.internal.sync.Resource;

/**
 * Receives that several queue pairs of one domain draw from. They complete on one completion queue, in any
 * order, and each completion names the queue pair that took it. Closing a queue pair leaves the receives
 * here, but for one that it had begun to fill, which some devices give back only when this closes. Closing
 * this closes its queue pairs and drops the receives. Any thread may call.
 */
public final class SharedReceiveQueue implements AutoCloseable {
    private final ProtectionDomain domain;
    private final CompletionQueue completions;
    private final WorkQueue queue;
    private final Budget.Reservation charge;
    private final IbvSrq handle;
    private final Resource resource;
    private final Receiver receiver;

    /** The caller keeps the domain and the completion queue open meanwhile. */
    SharedReceiveQueue(ProtectionDomain domain, CompletionQueue completions, int depth, int buffers) {
        Device device = domain.device();
        String name = "a shared receive queue of " + depth + " on " + device;
        this.domain = domain;
        this.completions = completions;
        queue = new WorkQueue(null, completions, depth, buffers);
        long bytes = QueueBytes.sharedReceives(depth, buffers);
        charge = device.budget().reserve(bytes);
        try {
            completions.attach(queue);
            handle = Failures.pinning("create " + name, 2 * bytes, () -> new IbvSrq(domain.handle(), depth, buffers));
        } catch (RuntimeException e) {
            completions.detach(queue);
            charge.close();
            throw e;
        }
        resource = new Resource(name, this::destroy);
        receiver = new Receiver(domain, resource, queue, handle::postReceives);
        device.events().name(handle.identity(), this);
        domain.resource().adopt(resource);
        completions.resource().adopt(resource);
    }

    /** How many more receives can be posted now. */
    public int space() {
        return queue.space();
    }

    /** Offers a buffer for a SEND to any of the queue pairs. */
    public void receive(long id, MemoryRegion target, long offset, long length) {
        receiver.receive(id, target, offset, length);
    }

    /** Posts a chain of receives, as {@link QueuePair#post} does. */
    public void post(RequestChain chain) {
        synchronized (chain) {
            receiver.post(chain);
        }
    }

    /** Asks for one {@link AsyncEvent.Type#SRQ_LIMIT_REACHED} when fewer receives than this are left. */
    public void warnBelow(int receives) {
        Checks.range("warnBelow", "receives", receives, 1, queue.depth());
        resource.run("warnBelow", () -> Failures.run("set the limit of " + this, () -> handle.armLimit(receives)));
    }

    ProtectionDomain domain() {
        return domain;
    }

    CompletionQueue completions() {
        return completions;
    }

    IbvSrq handle() {
        return handle;
    }

    Resource resource() {
        return resource;
    }

    private void destroy() {
        receiver.stop();
        domain.device().events().forget(handle.identity());
        Failures.run("close " + this, handle::destroy);
        charge.close();
        completions.detach(queue);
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
