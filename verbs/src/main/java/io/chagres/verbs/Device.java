package io.chagres.verbs;

import io.chagres.ffi.verbs.IbvContext;
import java.util.List;
import java.util.Map;

/** An open RDMA device. Closing it closes everything that was made from it. Any thread may call. */
public final class Device implements AutoCloseable {
    private final String name;
    private final IbvContext context;
    private final DeviceQueries queries;
    private final Resource resource;

    private Device(String name, IbvContext context, DeviceQueries queries) {
        this.name = name;
        this.context = context;
        this.queries = queries;
        this.resource = new Resource("device " + name, () -> Failures.run("close " + name, context::close));
    }

    /**
     * Opens a device by name, usually {@link LocalPort#device}.
     *
     * @throws VerbsUnavailableException if there is no such device
     */
    public static Device open(String name) {
        List<String> names = Verbs.deviceNames();
        if (!names.contains(name)) {
            throw new VerbsUnavailableException("open: there is no RDMA device '" + name + "'; there is " + names);
        }
        IbvContext context = Failures.get("open " + name, () -> IbvContext.open(name));
        try {
            return new Device(name, context, new DeviceQueries(name, context));
        } catch (RuntimeException e) {
            Failures.run("close " + name, context::close);
            throw e;
        }
    }

    public String name() {
        return name;
    }

    public DeviceInfo.Limits limits() {
        return queries.limits();
    }

    /** The ports and GID tables as they are now. */
    public DeviceInfo info() {
        return resource.call("info", queries::info);
    }

    /** A port's standard and driver counters by name, sorted. The kernel may serve readings 10 ms old. */
    public Map<String, Long> counters(int port) {
        return resource.call("counters", () -> queries.counters(port));
    }

    public ProtectionDomain createProtectionDomain() {
        return resource.call("createProtectionDomain", () -> new ProtectionDomain(this));
    }

    /**
     * Creates a completion queue. The capacity must cover the depths of all the queues that will report to
     * it, because after an error every request completes.
     */
    public CompletionQueue createCompletionQueue(int capacity) {
        Checks.range("createCompletionQueue on " + name, "capacity", capacity, 1, limits().completions());
        return resource.call("createCompletionQueue", () -> new CompletionQueue(this, capacity));
    }

    IbvContext context() {
        return context;
    }

    DeviceQueries queries() {
        return queries;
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
        return name;
    }
}
