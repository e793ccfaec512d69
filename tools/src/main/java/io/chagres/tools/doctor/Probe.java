package io.chagres.tools.doctor;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.tools.network.Payload;
import io.chagres.verbs.Access;
import io.chagres.verbs.CompletionQueue;
import io.chagres.verbs.Completions;
import io.chagres.verbs.Device;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.MemoryRegion;
import io.chagres.verbs.ProtectionDomain;
import io.chagres.verbs.QueuePair;
import io.chagres.verbs.QueuePairAddress;
import io.chagres.verbs.QueuePairOptions;
import io.chagres.verbs.RemoteRegion;
import io.chagres.verbs.Signal;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;

/** One end of the doctor's test between two ports. For one thread. */
final class Probe implements AutoCloseable {
    /** Four packets of the largest MTU. */
    static final int BYTES = 16 << 10;

    private static final Pattern ERROR_COUNTERS =
            Pattern.compile("retry|retrans|timeout|seq_err|out_of_seq|duplicate|rnr|discard|rcv_errors");

    private final Scope scope;
    private final Device device;
    private final int port;
    private final CompletionQueue queue;
    private final QueuePair pair;

    /** Ours to send from and read back to, and after that the peer's to write to. */
    private final MemoryRegion region;

    private final Map<String, Long> before;

    Probe(LocalPort local, QueuePairOptions options) {
        port = local.port().number();
        device = Device.open(local.device());
        scope = Scope.openDetached("doctor", Budget.root());
        try {
            ProtectionDomain domain = device.createProtectionDomain();
            queue = device.createCompletionQueue(4);
            pair = domain.createQueuePair(
                    local, queue, queue, options.withSendDepth(2).withReceiveDepth(2));
            region = domain.register(scope.allocate(2 * BYTES), Access.REMOTE_READ, Access.REMOTE_WRITE);
            pair.receive(0, region, BYTES, BYTES);
            before = device.counters(port);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    QueuePair pair() {
        return pair;
    }

    RemoteRegion remote() {
        return region.remote().slice(BYTES, BYTES);
    }

    void connect(QueuePairAddress peer) {
        pair.connect(peer);
    }

    void send(Duration timeout) throws IOException {
        pair.send(1, region, 0, Long.BYTES, Signal.ALWAYS);
        finish("a SEND of 8 bytes", timeout);
    }

    void write(RemoteRegion target, Duration timeout) throws IOException {
        Payload.fill(region.segment(), 0, BYTES, 1);
        pair.write(1, region, 0, BYTES, target, 0, Signal.ALWAYS);
        finish("a WRITE in packets of " + pair.mtu() + " bytes", timeout);
    }

    void readBack(RemoteRegion source, Duration timeout) throws IOException {
        region.segment().asSlice(0, BYTES).fill((byte) 0);
        pair.read(1, region, 0, BYTES, source, 0, Signal.ALWAYS);
        finish("a READ in packets of " + pair.mtu() + " bytes", timeout);
        Payload.check(region.segment(), 0, BYTES, 1);
    }

    private void finish(String what, Duration timeout) throws IOException {
        Completions done = new Completions(1);
        while (queue.poll(done) == 0 || done.id(0) == 0) { // The receive is the peer's business.
            if (done.count() == 0 && !queue.await(timeout)) {
                throw new IOException(what + " got no answer in " + timeout.toSeconds() + " s");
            }
        }
        done.check(0);
    }

    /** The port's counters of repeats and losses that have risen. They count other programs' traffic too. */
    Map<String, Long> errorCounters() {
        LockSupport.parkNanos(Duration.ofMillis(20).toNanos()); // The kernel serves readings that are 10 ms old.
        Map<String, Long> risen = new TreeMap<>();
        device.counters(port).forEach((name, now) -> {
            long change = now - before.getOrDefault(name, now);
            if (change > 0 && ERROR_COUNTERS.matcher(name).find()) {
                risen.put(name, change);
            }
        });
        return risen;
    }

    @Override
    public void close() {
        try (Scope _ = scope) {
            device.close();
        }
    }
}
