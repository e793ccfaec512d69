package io.chagres.tools.perf;

import io.chagres.tools.network.ControlChannel;
import io.chagres.verbs.CompletionQueue;
import io.chagres.verbs.Completions;
import io.chagres.verbs.Opcode;
import io.chagres.verbs.Signal;
import java.io.IOException;
import java.time.Duration;

/** One message at a time over a queue pair. */
final class VerbsPath implements Backend.Path {
    /** The longest sleep between two looks at the peer. */
    static final Duration POLL_INTERVAL = Duration.ofMillis(50);

    private final VerbsLane lane;
    private final CompletionQueue queue;
    private final Completions done = new Completions(1);
    private final Watchdog watchdog;
    private final boolean sleeps;
    private final long out;
    private final long in;
    private final long maxSize;
    private long arrived = -1;
    private boolean finished;
    private boolean owesReceive;

    VerbsPath(Plan plan, VerbsLane lane, CompletionQueue queue, ControlChannel control, boolean sleeps) {
        this.lane = lane;
        this.queue = queue;
        this.sleeps = sleeps;
        watchdog = new Watchdog(control, sleeps);
        out = plan.out(0);
        in = plan.in(0);
        maxSize = plan.maxSize();
        owesReceive = plan.test() == PerfKind.SEND_LAT;
    }

    @Override
    public void send(long size) throws IOException {
        if (lane.pair().options().receiveDepth() == 1) {
            replenish(); // Otherwise the answer would find none.
        }
        makeRoom();
        lane.post(Opcode.SEND, 0, out, size, 0, Signal.ON_ERROR);
    }

    @Override
    public long receive() {
        replenish();
        if (arrived < 0) {
            poll();
        }
        long length = arrived;
        arrived = -1;
        return length;
    }

    /** Posts receives again. It runs after our answer was sent, so that it does not add to the measured time. */
    private void replenish() {
        if (owesReceive) {
            owesReceive = false;
            while (lane.pair().receiveSpace() > 0) {
                lane.pair().receive(0, lane.region(), in, maxSize);
            }
        }
    }

    @Override
    public void write(long size) throws IOException {
        makeRoom();
        lane.post(Opcode.WRITE, 0, out, size, in, Signal.ON_ERROR);
    }

    @Override
    public void read(long size) throws IOException {
        lane.post(Opcode.READ, 0, in, size, out, Signal.ALWAYS);
        finish();
    }

    @Override
    public void increment() throws IOException {
        lane.pair().fetchAndAdd(0, lane.region(), in, lane.remote(), in, 1, Signal.ALWAYS);
        finish();
    }

    @Override
    public void idle() {
        poll(); // A failed WRITE shows here.
    }

    private void makeRoom() throws IOException {
        watchdog.progress();
        while (lane.pair().sendSpace() == 0) {
            take(); // Unsignaled requests free their slots without an event, so this must not sleep.
            watchdog.idle();
        }
    }

    private void finish() throws IOException {
        watchdog.progress();
        finished = false;
        poll();
        while (!finished) {
            watchdog.idle();
            poll();
        }
    }

    private void poll() {
        if (!take() && sleeps) {
            queue.await(POLL_INTERVAL);
        }
    }

    private boolean take() {
        if (queue.poll(done) > 0) {
            done.check(0);
            if (done.opcode(0) == Opcode.RECEIVE) {
                arrived = done.length(0);
                owesReceive = true;
            } else {
                finished = true;
            }
        }
        return done.count() > 0;
    }
}
