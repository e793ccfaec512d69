package io.chagres.tools.doctor;

import io.chagres.tools.cli.Subcommand;
import io.chagres.tools.network.ControlChannel;
import io.chagres.tools.network.LinkOptions;
import io.chagres.verbs.GidEntry;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.QueuePairAddress;
import io.chagres.verbs.RemoteRegion;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Drives a {@link Probe} for the doctor, which may be in this process or at the other end of a {@link ControlChannel}. A request
 * is a one-byte code and its arguments. The reply is 0 and the result, or 1 and an error.
 */
final class Agent implements AgentClient, AutoCloseable {
    static final byte OPEN = 'o';
    static final byte CONNECT = 'c';
    static final byte SEND = 's';
    static final byte WRITE = 'w';
    static final byte READ = 'r';
    static final byte COUNTERS = 'n';

    private final LinkOptions link;
    private final @Nullable InetAddress address;
    private final Duration timeout;
    private @Nullable Probe probe;

    /** {@code address} is ours in the TCP connection, which hints at the port. */
    Agent(LinkOptions link, @Nullable InetAddress address, Duration timeout) {
        this.link = link;
        this.address = address;
        this.timeout = timeout;
    }

    @Override
    public ByteBuffer call(ByteBuffer request) {
        ByteBuffer reply = ByteBuffer.allocate(ControlChannel.MAX_BYTES / 2).put((byte) 0);
        try {
            execute(request, reply);
        } catch (IOException | RuntimeException e) {
            ControlChannel.putText(reply.clear().put((byte) 1), Subcommand.describe(e));
        }
        return reply.flip();
    }

    private void execute(ByteBuffer request, ByteBuffer reply) throws IOException {
        byte code = request.get();
        if (code == OPEN) {
            close();
            LocalPort port = link.choose(address);
            Probe opened = new Probe(port, link.queuePair());
            probe = opened;
            ControlChannel.putText(
                    reply, port + ", MTU " + opened.pair().address().mtu());
            ControlChannel.putText(
                    reply, port.port().fabric() + (port.gid().type() == GidEntry.Type.ROCE_V1 ? " v1" : ""));
            reply.put(opened.pair().address().toBytes()).put(opened.remote().toBytes());
            return;
        }
        Probe open = probe;
        if (open == null) {
            throw new IOException("the doctor sent a request before it opened a port");
        }
        switch (code) {
            case CONNECT ->
                open.connect(QueuePairAddress.fromBytes(ControlChannel.bytes(request, QueuePairAddress.BYTES)));
            case SEND -> open.send(timeout);
            case WRITE ->
                open.write(RemoteRegion.fromBytes(ControlChannel.bytes(request, RemoteRegion.BYTES)), timeout);
            case READ ->
                open.readBack(RemoteRegion.fromBytes(ControlChannel.bytes(request, RemoteRegion.BYTES)), timeout);
            case COUNTERS -> {
                for (Map.Entry<String, Long> counter : open.errorCounters().entrySet()) {
                    ControlChannel.putText(reply, counter.getKey());
                    reply.putLong(counter.getValue());
                }
            }
            default -> throw new IOException("the doctor sent the unknown request " + code);
        }
    }

    @Override
    public void close() {
        if (probe != null) {
            probe.close();
            probe = null;
        }
    }
}
