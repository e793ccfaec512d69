package io.chagres.transport.internal.verbs;

import io.chagres.memory.internal.Log;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.Deque;

/** Undoes a set-up, last step first. A step that fails is logged, and the rest still run. For one thread at a time. */
final class Teardown implements Runnable {
    private final Deque<Runnable> steps = new ArrayDeque<>();

    void add(Runnable step) {
        steps.push(step);
    }

    @Override
    public void run() {
        while (!steps.isEmpty()) {
            try {
                steps.pop().run();
            } catch (RuntimeException e) {
                Log.TRANSPORT.log(Level.ERROR, "could not free part of an RDMA connection", e);
            }
        }
    }
}
