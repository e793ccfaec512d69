package io.chagres.examples.first;

import io.chagres.memory.Scope;
import io.chagres.verbs.Access;
import io.chagres.verbs.CompletionQueue;
import io.chagres.verbs.Completions;
import io.chagres.verbs.Device;
import io.chagres.verbs.MemoryRegion;
import io.chagres.verbs.ProtectionDomain;
import io.chagres.verbs.QueuePair;
import io.chagres.verbs.QueuePairOptions;
import io.chagres.verbs.RdmaConnection;
import io.chagres.verbs.RdmaListener;
import io.chagres.verbs.Signal;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.TimeoutException;

/** Bounces N numbered messages between a client and a server over a reliable queue pair, and checks each. */
public final class PingPong {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final int BYTES = Long.BYTES;

    private PingPong() {}

    public static void main(String[] args) throws TimeoutException {
        if (args.length != 4
                || !args[0].matches("server|client")
                || !args[2].matches("\\d{1,5}")
                || !args[3].matches("\\d{1,9}")) {
            System.err.println("usage: PingPong server|client SERVER_ADDRESS PORT N");
            System.exit(2);
        }
        InetSocketAddress address = new InetSocketAddress(args[1], Integer.parseInt(args[2]));
        int count = Integer.parseInt(args[3]);
        if (args[0].equals("client")) {
            play(RdmaConnection.resolve(address, TIMEOUT), false, count);
        } else {
            try (RdmaListener listener = RdmaListener.listen(address)) {
                IO.println("listening");
                play(listener.next(TIMEOUT).orElseThrow(TimeoutException::new), true, count);
            }
        }
        IO.println(args[0] + ": " + count + " round trips, all correct");
    }

    private static void play(RdmaConnection connection, boolean server, int count) throws TimeoutException {
        try (connection;
                Scope scope = Scope.open();
                Device device = Device.open(connection.port().device())) {
            ProtectionDomain domain = device.createProtectionDomain();
            CompletionQueue sends = device.createCompletionQueue(128);
            CompletionQueue receives = device.createCompletionQueue(128);
            QueuePair pair = domain.createQueuePair(connection.port(), sends, receives, QueuePairOptions.defaults());
            MemoryRegion out = domain.register(scope.allocate(BYTES));
            MemoryRegion in = domain.register(scope.allocate(BYTES), Access.LOCAL_WRITE);
            Completions done = new Completions(1);

            pair.receive(0, in, 0, BYTES); // Before the peer can send.
            if (server) {
                connection.accept(pair, new byte[0], TIMEOUT);
            } else {
                connection.connect(pair, new byte[0], TIMEOUT);
            }

            // The client sends the even numbers and the server the odd ones.
            for (long number = 0; number < 2L * count; number++) {
                if (server == (number % 2 == 1)) {
                    out.segment().set(ValueLayout.JAVA_LONG, 0, number);
                    pair.send(number, out, 0, BYTES, Signal.ALWAYS);
                    await(sends, done);
                } else {
                    await(receives, done);
                    long got = in.segment().get(ValueLayout.JAVA_LONG, 0);
                    if (done.length(0) != BYTES || got != number) {
                        throw new IllegalStateException("expected " + number + ", got " + got);
                    }
                    pair.receive(number, in, 0, BYTES);
                }
            }
        }
    }

    private static void await(CompletionQueue queue, Completions done) throws TimeoutException {
        if (queue.poll(done, TIMEOUT) == 0) {
            throw new TimeoutException("no completion in " + TIMEOUT);
        }
        done.check(0);
    }
}
