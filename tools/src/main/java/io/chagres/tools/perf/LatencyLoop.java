package io.chagres.tools.perf;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.chagres.tools.network.ControlChannel;
import io.chagres.tools.network.Payload;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.Arrays;

/** One round of a latency test, timed as perftest does: from each post to the next. */
final class LatencyLoop {
    private static final VarHandle BYTE = JAVA_BYTE.varHandle();

    /** A longer round keeps its latest samples. */
    private static final int MAX_SAMPLES = 1 << 20;

    private final PerfKind test;
    private final boolean check;
    private final Round round;
    private final long size;
    private final Backend.Path path;
    private final MemorySegment buffer;
    private final long out;
    private final long in;
    private final ControlChannel control;
    private final Watchdog watchdog;

    LatencyLoop(Plan plan, Round round, Backend backend, ControlChannel control, boolean sleeps) {
        this.round = round;
        this.control = control;
        test = plan.test();
        check = plan.check();
        size = round.size();
        path = backend.path();
        buffer = backend.buffers().getFirst();
        out = plan.out(0);
        in = plan.in(0);
        watchdog = new Watchdog(control, sleeps);
    }

    Measurement measure() throws IOException {
        long[] samples = new long[(int) Math.min(round.iterations(), MAX_SAMPLES)];
        long start = System.nanoTime();
        long last = start;
        long count = 0;
        do {
            exchange(count);
            long now = System.nanoTime();
            samples[(int) (count & (MAX_SAMPLES - 1))] = now - last;
            last = now;
            count++;
        } while (count < round.iterations() && (round.nanos() == 0 || last - start < round.nanos()));
        double scale = test.isPingPong() ? 0.5e-3 : 1e-3;
        long[] taken = Arrays.copyOf(samples, (int) Math.min(count, samples.length));
        double rate = count * 1e9 / Math.max(1, last - start);
        Measurement result = new Measurement(count, rate, rate, Measurement.Latency.of(taken, scale));
        result.sendTo(control);
        return result;
    }

    Measurement answer() throws IOException {
        for (long number = 0; test.isPingPong() && await(number, true); number++) {
            emit(number);
        }
        return Measurement.receiveFrom(control);
    }

    private void exchange(long number) throws IOException {
        if (test.isPingPong()) {
            emit(number);
            await(number, false);
        } else if (test == PerfKind.READ_LAT) {
            path.read(size);
            if (check) {
                Payload.check(buffer, in, size, 0);
            }
        } else {
            path.increment();
            if (check && buffer.get(JAVA_LONG, in) != number) {
                throw new IllegalStateException(
                        "data check: addition " + number + " found " + buffer.get(JAVA_LONG, in));
            }
        }
    }

    private void emit(long number) throws IOException {
        if (check) {
            Payload.fill(buffer, out, size, number);
        }
        if (test == PerfKind.SEND_LAT) {
            path.send(size);
        } else {
            buffer.set(JAVA_BYTE, out + size - 1, Payload.marker(number));
            path.write(size);
        }
    }

    /** False if the round is over instead. */
    private boolean await(long number, boolean mayEnd) throws IOException {
        watchdog.progress();
        while (!(test == PerfKind.SEND_LAT ? received(number) : written(number))) {
            if (mayEnd && control.hasMessage()) {
                return false;
            }
            watchdog.idle();
        }
        return true;
    }

    private boolean received(long number) throws IOException {
        long length = path.receive();
        if (length >= 0 && check) {
            Payload.checkLength(length, size);
            Payload.check(buffer, in, size, number);
        }
        return length >= 0;
    }

    private boolean written(long number) {
        if ((byte) BYTE.getAcquire(buffer, in + size - 1) != Payload.marker(number)) {
            path.idle();
            return false;
        }
        // Nothing promises that the last byte lands last, so the others get until the timeout.
        for (long start = check ? System.nanoTime() : 0; check && Payload.mismatch(buffer, in, size, number) >= 0; ) {
            VarHandle.acquireFence();
            if (System.nanoTime() - start > control.timeout().toNanos()) {
                Payload.check(buffer, in, size, number);
                break;
            }
        }
        return true;
    }
}
