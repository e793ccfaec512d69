package io.chagres.tools.doctor;

import io.chagres.memory.Scope;
import io.chagres.tools.cli.Subcommand;
import io.chagres.tools.network.Payload;
import io.chagres.transport.Access;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.Kind;
import io.chagres.transport.Region;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.time.Duration;

/** A real transfer from this process to itself through one kind of the transport. */
final class Loopback {
    private static final int BYTES = 64 << 10;

    private Loopback() {}

    static Finding through(Kind kind, Duration timeout) {
        String check = "loopback " + kind;
        byte[] secret = new byte[16];
        new SecureRandom().nextBytes(secret);
        InetSocketAddress any = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        try (Scope scope = Scope.open();
                Endpoint server = Endpoint.builder()
                        .kind(kind)
                        .secret(secret)
                        .timeout(timeout)
                        .listen(any)
                        .open();
                Endpoint client = Endpoint.builder()
                        .kind(kind)
                        .secret(secret)
                        .timeout(timeout)
                        .open();
                Connection reader = client.connect(server.address());
                Connection owner = server.accept(timeout)) {
            MemorySegment source = scope.allocate(BYTES);
            MemorySegment copy = scope.allocate(BYTES);
            Payload.fill(source, 0, BYTES, 1);
            try (Region region = owner.expose(source, Access.READ_ONLY)) {
                reader.read(region.remote(), 0, copy);
            }
            Payload.check(copy, 0, BYTES, 1);
            return Finding.ok(check, "64 KiB were read and verified");
        } catch (IOException | RuntimeException e) {
            return Finding.warn(check, Subcommand.describe(e), "Correct that, or use another kind of transport.");
        }
    }
}
