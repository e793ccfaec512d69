package io.chagres.collectives;

import io.chagres.memory.internal.Log;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.TransportException;
import io.chagres.transport.TransportTimeoutException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.System.Logger.Level;
import java.lang.foreign.MemorySegment;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Meeting through rank 0: each rank tells it an address, and gets back all of them, or the reason why not. */
final class Rendezvous {
    private static final long LONGEST_PAUSE_MILLIS = 250;

    /** How often rank 0, while it waits for the rest, looks whether those who have come are still there. */
    private static final Duration ROLL_CALL = Duration.ofMillis(200);

    private record Caller(Hello hello, Connection connection) {}

    private Rendezvous() {}

    static List<InetSocketAddress> keep(Endpoint endpoint, int size, Duration timeout) throws IOException {
        Deadline deadline = Deadline.after(timeout);
        Map<Integer, InetSocketAddress> known = new HashMap<>(Map.of(0, endpoint.address()));
        List<Caller> callers = new ArrayList<>();
        while (known.size() < size) {
            Caller caller;
            try {
                caller = next(endpoint, deadline);
            } catch (TransportTimeoutException e) {
                checkPresent(callers);
                if (!deadline.left().isZero()) {
                    continue;
                }
                List<Integer> missing = IntStream.range(0, size)
                        .boxed()
                        .filter(rank -> !known.containsKey(rank))
                        .toList();
                String why = Names.ranks(missing) + " of " + size + " did not reach rank 0 at "
                        + Names.address(endpoint.address()) + " in time";
                throw new RankFailedException(missing.getFirst(), refuse(callers, why), e);
            }
            callers.add(caller);
            Hello hello = caller.hello();
            if (hello.size() != size) {
                throw new IllegalStateException(refuse(
                        callers,
                        "rank 0 counts " + size + " ranks, but rank " + hello.rank() + " counts " + hello.size()));
            }
            if (hello.address() == null) {
                throw new IllegalStateException(
                        refuse(callers, "rank " + hello.rank() + " joins by a list of addresses, but rank 0 has none"));
            }
            if (known.putIfAbsent(hello.rank(), hello.address()) != null) {
                throw new IllegalStateException(refuse(callers, "two processes claim to be rank " + hello.rank()));
            }
        }
        List<InetSocketAddress> addresses =
                IntStream.range(0, size).mapToObj(known::get).toList();
        ByteBuffer table = ByteBuffer.allocate(1 + size * Hello.ADDRESS_BYTES).put(Reply.ACCEPTED);
        addresses.forEach(address -> Hello.putAddress(table, address));
        tell(callers, MemorySegment.ofBuffer(table.flip()));
        return addresses;
    }

    /** Waits briefly for the next rank to call. A caller that is no rank is logged and dropped. */
    private static Caller next(Endpoint endpoint, Deadline deadline) throws IOException {
        while (true) {
            Duration left = deadline.left();
            Connection connection = endpoint.accept(left.compareTo(ROLL_CALL) < 0 ? left : ROLL_CALL);
            try {
                Hello hello = Hello.readFrom(connection, deadline.left());
                if (hello.group() == 0) {
                    return new Caller(hello, connection);
                }
                connection.send(Reply.of(Reply.OTHER_GROUP, "another group has its port"));
            } catch (TransportException e) {
                String message = "dropped " + Names.address(connection.peer()) + ": " + e.getMessage();
                Log.COLLECTIVES.log(Level.WARNING, message, null);
            }
            connection.close();
        }
    }

    private static void checkPresent(List<Caller> callers) throws IOException {
        for (Caller caller : callers) {
            if (!caller.connection().isOpen()) {
                int rank = caller.hello().rank();
                String why = "rank " + rank + " failed or left before all ranks had come";
                throw new RankFailedException(rank, refuse(callers, why), null);
            }
        }
    }

    private static String refuse(List<Caller> callers, String why) throws IOException {
        tell(callers, Reply.of(Reply.REFUSED, why));
        return "join: " + why;
    }

    private static void tell(List<Caller> callers, MemorySegment reply) throws IOException {
        for (Caller caller : callers) {
            try (Connection connection = caller.connection()) {
                connection.send(reply);
            } catch (TransportException e) {
                // The rest of the join finds a rank that has gone, and names it.
            }
        }
    }

    /** Until the deadline, a port on which nobody listens is tried again. */
    private static Connection reach(Endpoint endpoint, InetSocketAddress master, Deadline patience) throws IOException {
        for (long pause = 5; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
            try {
                return endpoint.connect(master);
            } catch (TransportException e) {
                if (!(e.getCause() instanceof ConnectException)
                        || patience.left().isZero()) {
                    throw e;
                }
            }
            try {
                Thread.sleep(pause);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("join: interrupted while waiting for " + Names.address(master));
            }
        }
    }

    static List<InetSocketAddress> ask(
            Endpoint endpoint, int rank, int size, InetSocketAddress master, Duration timeout) throws IOException {
        int tableBytes = 1 + size * Hello.ADDRESS_BYTES;
        ByteBuffer reply = ByteBuffer.allocate(Math.max(tableBytes, Reply.LONGEST_REASON));
        String start = "join: rank 0 (" + Names.address(master) + ") gave rank " + rank + " no addresses: ";
        try (Connection connection = reach(endpoint, master, Deadline.after(timeout))) {
            new Hello(Hello.Purpose.REGISTER, 0, rank, 0, size, endpoint.address()).sayOn(connection);
            // Rank 0 began to wait first, so this is long enough to hear from it who is missing.
            reply.limit((int) connection.receive(MemorySegment.ofBuffer(reply), timeout.plusSeconds(5)));
        } catch (TransportException e) {
            throw new RankFailedException(0, start + e.getMessage(), e);
        }
        if (!reply.hasRemaining() || reply.get() != Reply.ACCEPTED || reply.limit() != tableBytes) {
            throw new RankFailedException(0, start + Reply.reason(reply), null);
        }
        List<InetSocketAddress> addresses = new ArrayList<>();
        while (reply.hasRemaining()) {
            addresses.add(Hello.getAddress(reply));
        }
        addresses.set(0, master); // Rank 0 may listen on every interface.
        return addresses;
    }
}
