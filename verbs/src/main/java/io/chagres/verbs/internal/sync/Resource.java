package io.chagres.verbs.internal.sync;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * The life of one native object: it is destroyed once, after the calls in progress have returned and the
 * objects that depend on it are gone. Any thread may call.
 *
 * <p>This class's monitor is never held across a native call or while another is taken, and a closing
 * object waits only for its own calls and its children. So closes cannot deadlock.
 */
public final class Resource {
    private final String name;
    private final Runnable wakeCallers;
    private final Runnable destroy;
    private final Set<Resource> children = new LinkedHashSet<>();
    private final List<Resource> parents = new ArrayList<>();
    private int calls;
    private volatile boolean closing;
    private boolean destroyed;

    public Resource(String name, Runnable destroy) {
        this(name, () -> {}, destroy);
    }

    /** {@code wakeCallers} makes blocked calls notice {@link #isOpen}. */
    public Resource(String name, Runnable wakeCallers, Runnable destroy) {
        this.name = name;
        this.wakeCallers = wakeCallers;
        this.destroy = destroy;
    }

    public boolean isOpen() {
        return !closing;
    }

    public void checkOpen(String operation) {
        if (closing) {
            throw closed(operation);
        }
    }

    public IllegalStateException closed(String operation) {
        return new IllegalStateException(operation + ": " + name + " is closed");
    }

    /** Runs an action during which the object is not destroyed. */
    public <T> T call(String operation, Supplier<T> action) {
        if (!enter()) {
            throw closed(operation);
        }
        try {
            return action.get();
        } finally {
            exit();
        }
    }

    public void run(String operation, Runnable action) {
        if (!runIfOpen(action)) {
            throw closed(operation);
        }
    }

    public boolean runIfOpen(Runnable action) {
        if (!enter()) {
            return false;
        }
        try {
            action.run();
            return true;
        } finally {
            exit();
        }
    }

    private synchronized boolean enter() {
        if (closing) {
            return false;
        }
        calls++;
        return true;
    }

    private synchronized void exit() {
        if (--calls == 0) {
            notifyAll();
        }
    }

    /** Makes {@code child} close before this does. Call it inside {@link #call}. */
    public void adopt(Resource child) {
        synchronized (child) {
            child.parents.add(this);
        }
        synchronized (this) {
            children.add(child);
        }
    }

    /** Returns when the object is destroyed, whichever thread does it. */
    public void close() {
        synchronized (this) {
            if (closing) {
                await(() -> destroyed);
                return;
            }
            closing = true;
        }
        wakeCallers.run();
        List<Runnable> steps = new ArrayList<>();
        synchronized (this) {
            await(() -> calls == 0);
            children.forEach(child -> steps.add(child::close));
        }
        steps.addFirst(destroy);
        try {
            runAll(steps.reversed());
        } finally {
            finish();
        }
    }

    private static void runAll(List<Runnable> steps) {
        RuntimeException first = null;
        for (Runnable step : steps) {
            try {
                step.run();
            } catch (RuntimeException e) {
                if (first == null) {
                    first = e;
                } else {
                    first.addSuppressed(e);
                }
            }
        }
        if (first != null) {
            throw first;
        }
    }

    private void finish() {
        List<Resource> formerParents;
        synchronized (this) {
            destroyed = true;
            notifyAll();
            formerParents = List.copyOf(parents);
        }
        for (Resource parent : formerParents) {
            synchronized (parent) {
                parent.children.remove(this);
            }
        }
    }

    /** Ignores interrupts, because half a teardown is worse than the short wait. Holds the monitor. */
    private void await(BooleanSupplier condition) {
        boolean interrupted = false;
        while (!condition.getAsBoolean()) {
            try {
                wait();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public String toString() {
        return name;
    }
}
