package io.chagres.verbs;

import io.chagres.ffi.verbs.IbvContext;
import io.chagres.ffi.verbs.IbvEvents;
import io.chagres.verbs.internal.sync.Deadline;
import io.chagres.verbs.internal.sync.Resource;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Waits for a device's asynchronous events, and finds the objects that they are about. Any thread may call. */
final class DeviceEvents {
    private final IbvEvents events;
    private final Sleepers sleepers = new Sleepers();
    private final Map<Long, AutoCloseable> sources = new ConcurrentHashMap<>();

    DeviceEvents(IbvContext context) {
        events = Failures.get("watch a device's events", () -> new IbvEvents(context));
    }

    void name(long identity, AutoCloseable source) {
        sources.put(identity, source);
    }

    /** Call it before the object is destroyed, after which C may reuse its address. */
    void forget(long identity) {
        sources.remove(identity);
    }

    Optional<AsyncEvent> next(Resource device, Deadline deadline) {
        try (Sleepers.Wait wait = sleepers.begin(deadline)) {
            while (true) {
                device.checkOpen("nextEvent");
                Optional<AsyncEvent> event = Failures.get("read an event of " + device, () -> events.take(this::read));
                if (event.isPresent() || wait.isOver()) {
                    return event;
                }
                wait.sleep(events.descriptor());
            }
        }
    }

    private AsyncEvent read(int code, int port, long identity) {
        AsyncEvent.Type[] types = AsyncEvent.Type.values();
        AsyncEvent.Type type = code >= 0 && code < types.length ? types[code] : AsyncEvent.Type.OTHER;
        return switch (type) {
            case PORT_ACTIVE, PORT_ERR, LID_CHANGE, PKEY_CHANGE, SM_CHANGE, CLIENT_REREGISTER, GID_CHANGE ->
                new AsyncEvent(type, port, Optional.empty());
            case DEVICE_FATAL, OTHER -> new AsyncEvent(type, 0, Optional.empty());
            default -> new AsyncEvent(type, 0, Optional.ofNullable(sources.get(identity)));
        };
    }

    Sleepers sleepers() {
        return sleepers;
    }
}
