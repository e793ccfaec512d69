package io.chagres.transport;

import io.chagres.memory.Scope;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;

/** A server in another JVM. It prints its port, exposes one region to whoever connects, and receives nothing. */
final class ServerProcess {
    static final int SIZE = 1 << 20;
    static final long SEED = 98;

    private ServerProcess() {}

    public static void main(String[] arguments) throws Exception {
        Endpoint endpoint = Endpoint.builder()
                .secret(Fixture.SECRET)
                .device("absent0")
                .listen(new InetSocketAddress(arguments[0], 0))
                .open();
        MemorySegment bytes = Bytes.fill(Scope.open().allocate(SIZE), SEED);
        MemorySegment note = Bytes.heap(RemoteRegion.BYTES);
        System.out.println("port " + endpoint.address().getPort());
        while (true) {
            Connection connection = endpoint.accept(Task.PATIENCE);
            connection.expose(bytes, Access.READ_ONLY).remote().writeTo(note);
            connection.send(note);
        }
    }
}
