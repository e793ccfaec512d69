package io.chagres.tools.interop;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.chagres.memory.Scope;
import io.chagres.verbs.Access;
import io.chagres.verbs.CompletionQueue;
import io.chagres.verbs.CompletionStatus;
import io.chagres.verbs.Completions;
import io.chagres.verbs.Device;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.MemoryRegion;
import io.chagres.verbs.Opcode;
import io.chagres.verbs.ProtectionDomain;
import io.chagres.verbs.QueuePair;
import io.chagres.verbs.QueuePairOptions;
import io.chagres.verbs.RdmaConnection;
import io.chagres.verbs.RemoteKey;
import io.chagres.verbs.RemoteRegion;
import io.chagres.verbs.Signal;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * Either side of rping's protocol. The client advertises a source, which the server READs, and then a sink, to
 * which the server WRITEs the text back. The server answers each advertisement with a SEND of the same length.
 * An advertisement is an address, a key and a length, in 16 big-endian bytes.
 */
final class RpingPeer {
    static final int MAX_SIZE = 65535;

    private static final int MESSAGE_BYTES = 16;

    /** The longest sleep between two checks for a disconnect. */
    private static final Duration POLL_INTERVAL = Duration.ofMillis(50);

    private final RdmaConnection connection;
    private final Duration timeout;
    private final Scope scope;
    private final ProtectionDomain domain;
    private final CompletionQueue queue;
    private final QueuePair pair;

    /** The message that comes in, and after it the one that goes out. */
    private final MemoryRegion messages;

    private final Completions done = new Completions(1);
    private boolean messageArrived;

    /** Closing the device and the scope frees all that this makes. */
    RpingPeer(
            RdmaConnection connection,
            LocalPort port,
            Device device,
            Scope scope,
            QueuePairOptions options,
            Duration timeout) {
        this.connection = connection;
        this.scope = scope;
        this.timeout = timeout;
        domain = device.createProtectionDomain();
        queue = device.createCompletionQueue(18);
        pair = domain.createQueuePair(
                port,
                queue,
                queue,
                options.withSendDepth(16).withReceiveDepth(2).withReadDepth(1));
        messages = domain.register(scope.allocate(2 * MESSAGE_BYTES), Access.LOCAL_WRITE);
        pair.receive(0, messages, 0, MESSAGE_BYTES);
    }

    /** A count of 0 means for ever. */
    long ping(long count, int size, boolean validate, Consumer<String> echoes) throws IOException {
        MemoryRegion source = domain.register(scope.allocate(size), Access.REMOTE_READ);
        MemoryRegion sink = domain.register(scope.allocate(size), Access.REMOTE_WRITE);
        connection.connect(pair, new byte[0], timeout);
        for (long ping = 0; count == 0 || ping < count; ping++) {
            source.segment().copyFrom(MemorySegment.ofArray(text(ping, size)));
            advertise(source.remote(), ping);
            advertise(sink.remote(), ping);
            if (validate && source.segment().mismatch(sink.segment()) >= 0) {
                throw new IllegalStateException("data mismatch in ping " + ping + " at byte "
                        + source.segment().mismatch(sink.segment()));
            }
            echoes.accept(shown(sink.segment()));
        }
        connection.disconnect(timeout);
        return count;
    }

    private static byte[] text(long ping, int size) {
        int letters = 'z' - 'A' + 1;
        byte[] label = ("rdma-ping-" + (int) ping + ": ").getBytes(US_ASCII);
        byte[] text = new byte[size];
        for (int i = 0; i < size - 1; i++) {
            text[i] = i < label.length ? label[i] : (byte) ('A' + (ping + i - label.length) % letters);
        }
        return text;
    }

    private void advertise(RemoteRegion region, long ping) throws IOException {
        messages.segment()
                .asSlice(MESSAGE_BYTES)
                .asByteBuffer()
                .putLong(region.address())
                .putInt(region.key().value())
                .putInt((int) region.byteSize());
        sendMessage();
        if (!await(Opcode.RECEIVE, timeout)) {
            throw new IOException("the server disconnected during ping " + ping);
        }
        pair.receive(0, messages, 0, MESSAGE_BYTES);
    }

    /** Serves until the client disconnects, and gives the number of pings. */
    long serve(Consumer<String> texts) throws IOException {
        // A READ's target needs remote write on iWARP.
        MemoryRegion data = domain.register(scope.allocate(MAX_SIZE + 1), Access.REMOTE_WRITE);
        connection.accept(pair, new byte[0], timeout);
        long pings = 0;
        while (await(Opcode.RECEIVE, timeout)) {
            RemoteRegion source = takeMessage();
            pair.read(0, data, 0, source.byteSize(), source, 0, Signal.ALWAYS);
            expect(Opcode.READ);
            MemorySegment text = data.segment().asSlice(0, source.byteSize());
            texts.accept(shown(text));
            sendMessage();
            expect(Opcode.RECEIVE);
            RemoteRegion sink = takeMessage();
            pair.write(0, data, 0, Math.min(length(text) + 1, sink.byteSize()), sink, 0, Signal.ALWAYS);
            expect(Opcode.WRITE);
            sendMessage();
            pings++;
        }
        connection.disconnect(timeout);
        return pings;
    }

    private RemoteRegion takeMessage() throws IOException {
        ByteBuffer message = messages.segment().asByteBuffer();
        RemoteRegion region = new RemoteRegion(
                message.getLong(0), Integer.toUnsignedLong(message.getInt(12)), new RemoteKey(message.getInt(8)));
        if (region.byteSize() > MAX_SIZE) {
            throw new IOException("the client advertised " + region.byteSize() + " bytes, and rping takes " + MAX_SIZE);
        }
        pair.receive(0, messages, 0, MESSAGE_BYTES);
        return region;
    }

    private void sendMessage() {
        pair.send(0, messages, MESSAGE_BYTES, MESSAGE_BYTES, Signal.ON_ERROR);
    }

    private void expect(Opcode opcode) throws IOException {
        if (!await(opcode, timeout)) {
            throw new IOException("the client disconnected in the middle of a ping");
        }
    }

    /** False if the peer disconnected instead. */
    private boolean await(Opcode opcode, Duration patience) throws IOException {
        long start = System.nanoTime();
        while (opcode != Opcode.RECEIVE || !messageArrived) {
            if (queue.poll(done) == 0) {
                if (!queue.await(POLL_INTERVAL) && connection.awaitDisconnect(Duration.ZERO)) {
                    return false;
                }
                if (System.nanoTime() - start > patience.toNanos()) {
                    throw new IOException("no " + opcode + " completed in " + patience.toSeconds()
                            + " s; check the peer and the link");
                }
                continue;
            }
            // The last SEND may miss its acknowledgement when the peer leaves at once.
            if (done.status(0) != CompletionStatus.SUCCESS && connection.awaitDisconnect(Duration.ZERO)) {
                return false;
            }
            done.check(0);
            if (done.opcode(0) != Opcode.RECEIVE) {
                return true;
            }
            if (done.length(0) != MESSAGE_BYTES) {
                throw new IOException("the peer sent " + done.length(0) + " bytes instead of 16; is it an rping?");
            }
            messageArrived = true;
        }
        messageArrived = false;
        return true;
    }

    private static long length(MemorySegment text) {
        long length = 0;
        while (length < text.byteSize() && text.get(JAVA_BYTE, length) != 0) {
            length++;
        }
        return length;
    }

    private static String shown(MemorySegment text) {
        byte[] bytes = text.asSlice(0, length(text)).toArray(JAVA_BYTE);
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = bytes[i] < ' ' ? (byte) '?' : bytes[i]; // Nothing that would command a terminal.
        }
        return new String(bytes, US_ASCII);
    }
}
