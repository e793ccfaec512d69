package io.chagres.onnx.internal.runtime;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/**
 * The thread that stops runs, since their own threads are in native code. It looks at them in turns, so that starting a run
 * costs one read, and it ends when nothing has run for a while.
 */
final class Watchdog {
    private static final long TURN_NANOS = 10_000_000;
    private static final int IDLE_TURNS = 100;

    private static final Set<RunSlot> SLOTS = ConcurrentHashMap.newKeySet();
    private static final AtomicBoolean WATCHING = new AtomicBoolean();

    private Watchdog() {}

    static void add(RunSlot slot) {
        SLOTS.add(slot);
    }

    static void remove(RunSlot slot) {
        SLOTS.remove(slot);
    }

    /** Call it after a slot has become busy. */
    static void wake() {
        if (!WATCHING.get() && WATCHING.compareAndSet(false, true)) {
            try {
                Thread.ofPlatform()
                        .name("chagres-onnx-watchdog")
                        .daemon()
                        .inheritInheritableThreadLocals(false)
                        .start(Watchdog::watch);
            } catch (RuntimeException | Error e) {
                WATCHING.set(false);
                throw e;
            }
        }
    }

    private static void watch() {
        do {
            for (int idle = 0; idle < IDLE_TURNS; idle = inspectAll() ? 0 : idle + 1) {
                LockSupport.parkNanos(TURN_NANOS);
            }
            WATCHING.set(false);
            // A run that began just now may have seen this thread still on watch.
        } while (inspectAll() && WATCHING.compareAndSet(false, true));
    }

    private static boolean inspectAll() {
        boolean busy = false;
        for (RunSlot slot : SLOTS) {
            busy |= slot.inspect();
        }
        return busy;
    }
}
