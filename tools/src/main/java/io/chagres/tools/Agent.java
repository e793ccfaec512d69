package io.chagres.tools;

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
 * Works a {@link Probe} on the orders of the doctor, which may be in this process or at the other end of a
 * {@link Control}. An order is a letter and its arguments. The reply is 0 and the result, or 1 and an error.
 */
final class Agent implements Host, AutoCloseable {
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
    public ByteBuffer call(ByteBuffer order) {
        ByteBuffer reply = ByteBuffer.allocate(Control.MAX_BYTES / 2).put((byte) 0);
        try {
            obey(order, reply);
        } catch (IOException | RuntimeException e) {
            Control.putText(reply.clear().put((byte) 1), Tool.describe(e));
        }
        return reply.flip();
    }

    private void obey(ByteBuffer order, ByteBuffer reply) throws IOException {
        byte letter = order.get();
        if (letter == OPEN) {
            close();
            LocalPort port = link.choose(address);
            Probe opened = new Probe(port, link.queuePair());
            probe = opened;
            Control.putText(reply, port + ", MTU " + opened.pair().address().mtu());
            Control.putText(reply, port.port().fabric() + (port.gid().type() == GidEntry.Type.ROCE_V1 ? " v1" : ""));
            reply.put(opened.pair().address().toBytes()).put(opened.remote().toBytes());
            return;
        }
        Probe open = probe;
        if (open == null) {
            throw new IOException("the doctor gave an order before it opened a port");
        }
        switch (letter) {
            case CONNECT -> open.connect(QueuePairAddress.fromBytes(Control.bytes(order, QueuePairAddress.BYTES)));
            case SEND -> open.send(timeout);
            case WRITE -> open.write(RemoteRegion.fromBytes(Control.bytes(order, RemoteRegion.BYTES)), timeout);
            case READ -> open.readBack(RemoteRegion.fromBytes(Control.bytes(order, RemoteRegion.BYTES)), timeout);
            case COUNTERS -> {
                for (Map.Entry<String, Long> counter : open.trouble().entrySet()) {
                    Control.putText(reply, counter.getKey());
                    reply.putLong(counter.getValue());
                }
            }
            default -> throw new IOException("the doctor gave the unknown order " + letter);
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
