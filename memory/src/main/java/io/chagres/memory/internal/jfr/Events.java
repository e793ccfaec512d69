package io.chagres.memory.internal.jfr;

import java.util.EnumMap;
import java.util.Map;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import org.jspecify.annotations.Nullable;

/** The event classes behind {@link Trace}. Their names and fields are public, in docs/memory.md. */
final class Events {
    /** One of each, to ask whether it is enabled. */
    private static final Map<Trace, Event> SAMPLES = new EnumMap<>(Trace.class);

    static {
        for (Trace kind : Trace.values()) {
            SAMPLES.put(kind, create(kind));
        }
    }

    private Events() {}

    static Trace.@Nullable Span begin(Trace kind) {
        Event sample = SAMPLES.get(kind);
        if (sample == null || !sample.isEnabled()) {
            return null;
        }
        Work event = create(kind);
        event.begin();
        return (operation, bytes, subject) -> {
            event.end();
            if (bytes >= kind.leastBytes && event.shouldCommit()) {
                event.operation = operation;
                event.bytes = bytes;
                event.subject = subject.toString();
                event.commit();
            }
        };
    }

    private static Work create(Trace kind) {
        return switch (kind) {
            case ALLOCATION -> new Allocation();
            case REGISTRATION -> new Registration();
            case TRANSFER -> new Transfer();
            case SPILL -> new Spill();
            case COLLECTIVE -> new Collective();
        };
    }

    @Category("Chagres")
    abstract static class Work extends Event {
        @Label("Operation")
        String operation = "";

        @Label("Size")
        @DataAmount
        long bytes;

        @Label("Subject")
        String subject = "";
    }

    @Name("io.chagres.Allocation")
    @Label("Native Allocation")
    @Description("A mebibyte or more, from the pool or the system")
    static final class Allocation extends Work {}

    @Name("io.chagres.Registration")
    @Label("RDMA Registration")
    @Description("Memory was pinned for a device")
    static final class Registration extends Work {}

    @Name("io.chagres.Transfer")
    @Label("Transfer")
    @Description("A message, read or write of 64 KiB or more")
    static final class Transfer extends Work {}

    @Name("io.chagres.Spill")
    @Label("Shuffle Spill")
    @Description("A writer or sorter moved its records to disk")
    static final class Spill extends Work {}

    @Name("io.chagres.Collective")
    @Label("Collective")
    @Description("One call on a group, with the wait for the other ranks")
    static final class Collective extends Work {}
}
