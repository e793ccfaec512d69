package io.chagres.ffi.verbs;

import io.chagres.ffi.generated.verbs.ibv_async_event;
import io.chagres.ffi.generated.verbs.ibv_context;
import io.chagres.ffi.generated.verbs.verbs_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Optional;

/** The asynchronous events of an open device. Any thread may call. */
public final class IbvEvents {
    /** Copies an event. Its {@code ibv_event_type} tells whether the port or the identity is defined. */
    public interface Reader<T> {
        T read(int type, int port, long identity);
    }

    private final IbvContext context;
    private final int descriptor;

    public IbvEvents(IbvContext context) {
        this.context = context;
        descriptor = ibv_context.async_fd(context.pointer());
        Descriptors.makeNonBlocking(descriptor);
    }

    /** Readable when {@link #take} has something. */
    public int descriptor() {
        return descriptor;
    }

    /** Takes an event, if there is one. Its object's destroy call waits until the reader has returned. */
    public <T> Optional<T> take(Reader<T> reader) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment event = ibv_async_event.allocate(arena);
            if (!Call.of(
                            "ibv_get_async_event",
                            verbs_h.ibv_get_async_event$address(),
                            verbs_h.ibv_get_async_event$descriptor())
                    .attempt(context.pointer(), event)) {
                return Optional.empty();
            }
            try {
                MemorySegment element = ibv_async_event.element(event);
                return Optional.of(reader.read(
                        ibv_async_event.event_type(event),
                        ibv_async_event.element.port_num(element),
                        ibv_async_event.element.qp(element).address()));
            } finally {
                verbs_h.ibv_ack_async_event(event);
            }
        }
    }
}
