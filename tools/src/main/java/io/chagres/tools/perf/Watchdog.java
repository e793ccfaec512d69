package io.chagres.tools.perf;

import io.chagres.tools.network.ControlChannel;
import java.io.IOException;

/** Ends a polling loop whose peer is lost, or that gets nowhere. For one thread. */
final class Watchdog {
    private static final int SPINS_PER_LOOK = 1024;

    private final ControlChannel control;
    private final int interval;
    private int idle;
    private boolean timing;
    private long since;

    /** A loop that sleeps is looked at every time, and one that spins only now and then. */
    Watchdog(ControlChannel control, boolean sleeps) {
        this.control = control;
        interval = sleeps ? 1 : SPINS_PER_LOOK;
    }

    void progress() {
        idle = 0;
        timing = false;
    }

    void idle() throws IOException {
        if (++idle >= interval) {
            look();
        }
    }

    private void look() throws IOException {
        idle = 0;
        control.checkAlive();
        long now = System.nanoTime();
        if (!timing) {
            timing = true;
            since = now;
        } else if (now - since > control.timeout().toNanos()) {
            throw new IOException("nothing has arrived for " + control.timeout().toSeconds()
                    + " s. 'chagres doctor HOST' tells which step fails.");
        }
    }
}
