package io.chagres.collectives;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.TransportException;
import io.chagres.transport.TransportTimeoutException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Meeting through rank 0: each rank tells it an address, and gets back all of them, or the reason why not. */
final class Registry {
    private static final byte TABLE = 0;
    private static final byte REFUSAL = 1;
    private static final int LONGEST_REFUSAL = 1024;

    private Registry() {}

    static List<InetSocketAddress> keep(Endpoint endpoint, int size, Duration timeout) throws IOException {
        Deadline deadline = Deadline.after(timeout);
        Map<Integer, InetSocketAddress> known = new HashMap<>(Map.of(0, endpoint.address()));
        List<Connection> callers = new ArrayList<>();
        while (known.size() < size) {
            Hello.Heard heard;
            try {
                heard = Hello.next(endpoint, deadline);
            } catch (TransportTimeoutException e) {
                List<Integer> missing = IntStream.range(0, size)
                        .boxed()
                        .filter(rank -> !known.containsKey(rank))
                        .toList();
                String why = Names.ranks(missing) + " of " + size + " did not reach rank 0 at "
                        + Names.address(endpoint.address()) + " in time";
                throw new RankFailedException(missing.getFirst(), refuse(callers, why), e);
            }
            callers.add(heard.connection());
            Hello hello = heard.hello();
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
        ByteBuffer table = ByteBuffer.allocate(1 + size * Hello.ADDRESS_BYTES).put(TABLE);
        addresses.forEach(address -> Hello.putAddress(table, address));
        tell(callers, table);
        return addresses;
    }

    private static String refuse(List<Connection> callers, String why) throws IOException {
        byte[] text = why.getBytes(UTF_8);
        tell(
                callers,
                ByteBuffer.allocate(1 + LONGEST_REFUSAL)
                        .put(REFUSAL)
                        .put(text, 0, Math.min(text.length, LONGEST_REFUSAL)));
        return "join: " + why;
    }

    private static void tell(List<Connection> callers, ByteBuffer reply) throws IOException {
        MemorySegment message = MemorySegment.ofBuffer(reply.flip());
        for (Connection caller : callers) {
            try (caller) {
                caller.send(message);
            } catch (TransportException e) {
                // The barrier that ends the join finds a rank that has gone, and names it.
            }
        }
    }

    static List<InetSocketAddress> ask(
            Endpoint endpoint, int rank, int size, InetSocketAddress master, Duration timeout) throws IOException {
        int tableBytes = 1 + size * Hello.ADDRESS_BYTES;
        ByteBuffer reply = ByteBuffer.allocate(Math.max(tableBytes, 1 + LONGEST_REFUSAL));
        String start = "join: rank 0 (" + Names.address(master) + ") gave rank " + rank + " no addresses: ";
        Hello hello = new Hello(rank, size, endpoint.address());
        try (Connection connection = hello.sayTo(endpoint, master, Deadline.after(timeout))) {
            // Rank 0 began to wait first, so this is long enough to hear from it who is missing.
            reply.limit((int) connection.receive(MemorySegment.ofBuffer(reply), timeout.plusSeconds(5)));
        } catch (TransportException e) {
            throw new RankFailedException(0, start + e.getMessage(), e);
        }
        if (!reply.hasRemaining() || reply.get() != TABLE || reply.limit() != tableBytes) {
            throw new RankFailedException(
                    0, start + UTF_8.decode(reply).toString().replaceAll("\\p{Cntrl}", " "), null);
        }
        List<InetSocketAddress> addresses = new ArrayList<>();
        while (reply.hasRemaining()) {
            addresses.add(Hello.getAddress(reply));
        }
        addresses.set(0, master); // Rank 0 may listen on every interface.
        return addresses;
    }
}
