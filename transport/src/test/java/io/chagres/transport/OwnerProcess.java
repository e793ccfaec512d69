package io.chagres.transport;

import io.chagres.memory.Scope;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;

/** A peer in another JVM: it connects, exposes a region, sends its name, and then makes no call. */
final class OwnerProcess {
    static final int SIZE = 1 << 20;
    static final long SEED = 99;

    private OwnerProcess() {}

    public static void main(String[] arguments) throws Exception {
        Endpoint endpoint = Endpoint.builder()
                .secret(Fixture.SECRET)
                .kind(Kind.valueOf(arguments[0]))
                .timeout(Task.PATIENCE)
                .open();
        Connection connection =
                endpoint.connect(new InetSocketAddress(Fixture.LOOPBACK.getAddress(), Integer.parseInt(arguments[1])));
        MemorySegment note = Bytes.heap(RemoteRegion.BYTES);
        connection
                .expose(Bytes.fill(Scope.open().allocate(SIZE), SEED), Access.READ_ONLY)
                .remote()
                .writeTo(note);
        connection.send(note);
        Thread.sleep(Task.PATIENCE);
    }
}
