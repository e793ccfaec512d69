package io.chagres.verbs;

import io.chagres.ffi.verbs.RdmaCmId;
import io.chagres.ffi.verbs.VerbsLibrary;
import io.chagres.verbs.internal.sync.Deadline;
import io.chagres.verbs.internal.sync.Resource;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;

/** A connection manager id that any thread may call, wait on and close. */
final class CmEndpoint {
    private final RdmaCmId id;
    private final Sleepers sleepers = new Sleepers();
    private final Resource resource;

    /** {@code beforeDestroy} runs once, when no call is in progress. */
    CmEndpoint(String name, RdmaCmId id, Runnable beforeDestroy) {
        this.id = id;
        Sleepers waiting = sleepers;
        resource = new Resource(name, waiting::nudge, () -> {
            waiting.close();
            try {
                beforeDestroy.run();
            } finally {
                Failures.run("close " + name, id::destroy);
            }
        });
    }

    static RdmaCmId createId() {
        Verbs.requireLibrary();
        Verbs.require(VerbsLibrary.connectionManagerProblem());
        try {
            return Failures.get("open the connection manager", RdmaCmId::create);
        } catch (VerbsException e) {
            throw e.error().equals("EMFILE") ? e : new VerbsUnavailableException(String.valueOf(e.getMessage()));
        }
    }

    <T> T get(String operation, Function<RdmaCmId, T> call) {
        return resource.call(operation, () -> {
            synchronized (id) {
                return Failures.get("use " + resource, () -> call.apply(id));
            }
        });
    }

    void run(String operation, Consumer<RdmaCmId> call) {
        get(operation, locked -> {
            call.accept(locked);
            return locked;
        });
    }

    /** Gives each event to {@code handler} until {@code done}; false if the time ran out or on an interrupt. */
    boolean await(String operation, Deadline deadline, Consumer<RdmaCmId.Event> handler, BooleanSupplier done) {
        return resource.call(operation, () -> {
            try (Sleepers.Wait wait = sleepers.begin(deadline)) {
                while (!done.getAsBoolean()) {
                    if (handleOne(operation, handler)) {
                        sleepers.nudge(); // It may be the event that another thread waits for.
                    } else if (wait.isOver()) {
                        return done.getAsBoolean();
                    } else {
                        wait.sleep(id.descriptor());
                    }
                }
                return true;
            }
        });
    }

    private boolean handleOne(String operation, Consumer<RdmaCmId.Event> handler) {
        return get(operation, locked -> {
            RdmaCmId.Event event = locked.takeEvent();
            if (event != null) {
                handler.accept(event);
            }
            return event != null;
        });
    }

    Resource resource() {
        return resource;
    }
}
