package io.chagres.tools.perf;

import io.chagres.tools.network.ControlChannel;
import io.chagres.tools.network.Payload;
import io.chagres.verbs.CompletionQueue;
import io.chagres.verbs.Completions;
import io.chagres.verbs.Opcode;
import io.chagres.verbs.Signal;
import java.io.IOException;
import java.util.List;
import java.util.Objects;

/** One round of a bandwidth test: keeps every send queue full, and every receive queue. */
final class VerbsStream {
    /** As perftest does by default, small messages are signaled only this often. */
    private static final int SIGNAL_EVERY = 100;

    private static final long SMALL_BYTES = 8192;

    private final Plan plan;
    private final Round round;
    private final Opcode opcode;
    private final long size;
    private final VerbsLane[] lanes;
    private final CompletionQueue queue;
    private final ControlChannel control;
    private final boolean paced;
    private final boolean sleeps;
    private final Watchdog watchdog;
    private final Completions done = new Completions(16);
    private final int slots;
    private final int window;
    private final int batch;

    // For each lane. Messages are posted in batches whose last one is signaled.
    private final long[] posted;
    private final long[] completed;
    private final long[] received;

    private long allPosted;
    private long allCompleted;
    private long allReceived;

    VerbsStream(
            Plan plan,
            Round round,
            List<VerbsLane> lanes,
            CompletionQueue queue,
            ControlChannel control,
            boolean sleeps) {
        this.plan = plan;
        this.round = round;
        this.lanes = lanes.toArray(VerbsLane[]::new);
        this.queue = queue;
        this.control = control;
        paced = lanes.getFirst().credits() != null;
        this.sleeps = sleeps && !paced; // A credit arrives with no event.
        opcode = plan.test().opcode;
        size = round.size();
        watchdog = new Watchdog(control, this.sleeps);
        slots = plan.slots();
        window = plan.check() ? slots : plan.sendDepth();
        batch = plan.check() || paced || size > SMALL_BYTES ? 1 : Math.clamp(window / 2, 1, SIGNAL_EVERY);
        posted = new long[lanes.size()];
        completed = new long[lanes.size()];
        received = new long[lanes.size()];
    }

    Measurement run(boolean active) throws IOException {
        Measurement ours = active ? drive() : Measurement.NONE;
        ours.sendTo(control);
        while (opcode == Opcode.SEND && !control.hasMessage()) {
            poll();
        }
        Measurement theirs = Measurement.receiveFrom(control);
        while (opcode == Opcode.SEND && allReceived < theirs.messages()) {
            poll();
        }
        if (opcode == Opcode.SEND && allReceived != theirs.messages()) {
            throw new IllegalStateException(
                    "data check: " + theirs.messages() + " messages were sent and " + allReceived + " arrived");
        }
        return ours.plus(theirs);
    }

    private Measurement drive() throws IOException {
        long start = System.nanoTime();
        long stretchStart = start;
        long stretchBase = 0;
        long stretch = 2L * window * lanes.length;
        double peak = 0;
        boolean posting = true;
        while (posting || allCompleted < allPosted) {
            if (posting) {
                posting = fill();
            }
            if (poll()) {
                long now = System.nanoTime();
                posting &= round.nanos() == 0 || now - start < round.nanos();
                if (allCompleted - stretchBase >= stretch) {
                    peak = Math.max(peak, (allCompleted - stretchBase) * 1e9 / Math.max(1, now - stretchStart));
                    stretchStart = now;
                    stretchBase = allCompleted;
                }
            }
        }
        return Measurement.ofBandwidth(allCompleted, System.nanoTime() - start, peak);
    }

    /** False once every lane has posted all its messages. */
    private boolean fill() {
        boolean more = false;
        for (int lane = 0; lane < lanes.length; lane++) {
            Credits credits = lanes[lane].credits();
            while (posted[lane] < round.iterations()
                    && posted[lane] - completed[lane] + batch <= window
                    && (credits == null || credits.take())) {
                int count = (int) Math.min(batch, round.iterations() - posted[lane]);
                for (int i = 1; i <= count; i++) {
                    post(lane, (long) lane << Integer.SIZE | count, i == count ? Signal.ALWAYS : Signal.ON_ERROR);
                }
                allPosted += count;
            }
            more |= posted[lane] < round.iterations();
        }
        return more;
    }

    private void post(int lane, long id, Signal signal) {
        VerbsLane to = lanes[lane];
        long number = posted[lane]++;
        int slot = slots == 1 ? 0 : (int) (number % slots);
        if (opcode == Opcode.READ) {
            to.post(opcode, id, plan.in(slot), size, plan.out(slot), signal);
            return;
        }
        if (plan.check()) {
            Payload.fill(to.region().segment(), plan.out(slot), size, number);
        }
        to.post(opcode, id, plan.out(slot), size, plan.in(slot), plan.readsBack() ? Signal.ON_ERROR : signal);
        if (plan.readsBack()) {
            to.post(Opcode.READ, id, plan.echo(slot), size, plan.in(slot), signal);
        }
    }

    private boolean poll() throws IOException {
        int count = queue.poll(done);
        for (int i = 0; i < count; i++) {
            done.check(i);
            long id = done.id(i);
            if (done.opcode(i) == Opcode.RECEIVE) {
                onReceive((int) (id >>> Integer.SIZE), (int) id, done.length(i));
            } else {
                onCompletion((int) (id >>> Integer.SIZE), (int) id);
            }
        }
        for (int lane = 0; paced && lane < lanes.length; lane++) {
            Objects.requireNonNull(lanes[lane].credits()).tell();
        }
        if (count > 0) {
            watchdog.progress();
            return true;
        }
        watchdog.idle();
        if (sleeps) {
            queue.await(VerbsPath.POLL_INTERVAL);
        }
        return false;
    }

    private void onCompletion(int lane, int messages) {
        if (plan.check() && opcode != Opcode.SEND) {
            int slot = (int) (completed[lane] % slots);
            boolean read = opcode == Opcode.READ;
            Payload.check(
                    lanes[lane].region().segment(),
                    read ? plan.in(slot) : plan.echo(slot),
                    size,
                    read ? slot : completed[lane]);
        }
        completed[lane] += messages;
        allCompleted += messages;
    }

    private void onReceive(int lane, int slot, long length) {
        VerbsLane from = lanes[lane];
        Payload.checkLength(length, size);
        if (plan.check()) {
            Payload.check(from.region().segment(), plan.in(slot), size, received[lane]);
        }
        received[lane]++;
        allReceived++;
        from.pair().receive(VerbsLane.receiveId(lane, slot), from.region(), plan.in(slot), plan.maxSize());
        if (from.credits() != null) {
            from.credits().reposted();
        }
    }
}
