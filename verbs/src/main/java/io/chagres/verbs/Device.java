package io.chagres.verbs;

import io.chagres.ffi.verbs.IbvContext;
import io.chagres.memory.Budget;
import io.chagres.verbs.internal.Checks;
import io.chagres.verbs.internal.sync.Deadline;
import io.chagres.verbs.internal.sync.Resource;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** An open RDMA device. Closing it closes everything that was made from it. Any thread may call. */
public final class Device implements AutoCloseable {
    private final String name;
    private final IbvContext context;
    private final DeviceQueries queries;
    private final DeviceEvents events;
    private final Budget budget;
    private final Resource resource;

    private Device(String name, IbvContext context, Budget budget) {
        this.name = name;
        this.context = context;
        this.budget = budget;
        queries = new DeviceQueries(name, context);
        events = new DeviceEvents(context);
        Sleepers sleepers = events.sleepers();
        resource = new Resource("device " + name, sleepers::nudge, () -> {
            sleepers.close();
            Failures.run("close " + name, context::close);
        });
    }

    /**
     * Opens a device by name, usually {@link LocalPort#device}. Its queues are charged to the root budget.
     *
     * @throws VerbsUnavailableException if there is no such device
     */
    public static Device open(String name) {
        return open(name, Budget.root());
    }

    /** Like {@link #open(String)}, but charges this budget with an estimate of each queue's native memory. */
    public static Device open(String name, Budget budget) {
        Objects.requireNonNull(budget, "the budget is null");
        List<String> names = Verbs.deviceNames();
        if (!names.contains(name)) {
            throw new VerbsUnavailableException("open: there is no RDMA device '" + name + "'; there is " + names);
        }
        IbvContext context = Failures.get("open " + name, () -> IbvContext.open(name));
        try {
            return new Device(name, context, budget);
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

    /**
     * Waits for an event, such as a port going down. The kernel keeps events from the opening of the device
     * on, and nothing blocks if they are never read. With a zero timeout it only looks.
     *
     * @return nothing if the time ran out or the thread is interrupted
     * @throws IllegalStateException if the device is closed, before or during the wait
     */
    public Optional<AsyncEvent> nextEvent(Duration timeout) {
        return resource.call("nextEvent", () -> events.next(resource, Deadline.after(timeout)));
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

    Budget budget() {
        return budget;
    }

    DeviceEvents events() {
        return events;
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
