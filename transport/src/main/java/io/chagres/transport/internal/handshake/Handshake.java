package io.chagres.transport.internal.handshake;

import io.chagres.transport.internal.link.Sockets;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SocketChannel;
import java.util.Arrays;

/**
 * The first words on a socket: greetings, then steps in which each side says one authenticated record.
 * It blocks, with one deadline for the whole of it, and holds one short record at a time.
 */
@SuppressWarnings("ByteBufferBackingArray") // Every buffer here wraps a whole array.
public final class Handshake {
    public static final int VERSION = 2;
    static final int MAX_RECORD = 1024;

    /** The magic and the version, which keep their place in every release. */
    private static final int PREFIX_BYTES = 8;

    private static final int MAGIC = 0x52474843; // "CHGR"
    private static final int GREETING_BYTES = PREFIX_BYTES + Transcript.TAG_BYTES;
    private static final byte OPEN = 1;
    private static final byte JOIN = 2;

    public final SocketChannel socket;
    public final boolean client;
    public final long deadline;

    private final Transcript transcript;
    private final boolean hasSecret;
    private boolean authenticated;
    private boolean sameUserOnly;

    public Handshake(SocketChannel socket, boolean client, byte[] secret, long deadline) {
        this.socket = socket;
        this.client = client;
        this.deadline = deadline;
        this.transcript = new Transcript(secret);
        this.hasSecret = secret.length > 0;
    }

    /** The first bytes from either side. The token is a nonce, or names the handshake that a socket joins. */
    public record Greeting(ByteBuffer bytes) {
        private static Greeting of(byte purpose, boolean hasSecret, byte[] token) {
            ByteBuffer bytes = allocate(GREETING_BYTES).putInt(MAGIC).putShort((short) VERSION);
            return new Greeting(
                    bytes.put(purpose).put((byte) (hasSecret ? 1 : 0)).put(token));
        }

        public boolean joins() {
            return bytes.get(6) == JOIN;
        }

        private boolean hasSecret() {
            return bytes.get(7) != 0;
        }

        public ByteBuffer token() {
            return bytes.slice(PREFIX_BYTES, Transcript.TAG_BYTES);
        }
    }

    public static ByteBuffer allocate(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Has the first step refuse a peer on loopback that runs as another user. */
    public void requireSameUser() {
        sameUserOnly = true;
    }

    /** The client's start. */
    public void greet() throws IOException {
        Greeting ours = Greeting.of(OPEN, hasSecret, Transcript.nonce());
        write(socket, ours.bytes().array());
        Greeting theirs = readGreeting();
        transcript.add(ours.bytes().array());
        transcript.add(theirs.bytes().array());
        checkSecrets(theirs);
    }

    /** The server's start, after {@link #readGreeting}. */
    public void answer(Greeting theirs) throws IOException {
        Greeting ours = Greeting.of(OPEN, hasSecret, Transcript.nonce());
        write(socket, ours.bytes().array());
        transcript.add(theirs.bytes().array());
        transcript.add(ours.bytes().array());
        checkSecrets(theirs);
    }

    public Greeting readGreeting() throws IOException {
        ByteBuffer bytes = allocate(GREETING_BYTES);
        read(bytes.array(), 0, PREFIX_BYTES);
        if (bytes.getInt(0) != MAGIC) {
            throw new ProtocolException("it is not a Chagres endpoint");
        }
        int version = Short.toUnsignedInt(bytes.getShort(4));
        if (version != VERSION) {
            if (!client) {
                write(socket, Greeting.of(OPEN, false, new byte[0]).bytes().array());
            }
            throw new ProtocolException("it speaks version " + version + " of the protocol, and this side version "
                    + VERSION + ". Run the same release of Chagres on both.");
        }
        read(bytes.array(), PREFIX_BYTES, GREETING_BYTES);
        return new Greeting(bytes);
    }

    private void checkSecrets(Greeting theirs) throws Rejection.Unauthenticated {
        if (theirs.hasSecret() != hasSecret) {
            throw new Rejection.Unauthenticated(
                    hasSecret
                            ? "this side has a secret, but the peer has none"
                            : "it needs a secret, and none was set");
        }
    }

    /**
     * Says one record and returns the peer's. In the first step the server listens first, so that a
     * stranger gets no tag against which to try secrets.
     */
    public ByteBuffer exchange(ByteBuffer record) throws IOException {
        byte[] ours = Arrays.copyOf(record.array(), record.position());
        byte[] theirs;
        if (client || authenticated) {
            checkUser();
            writeRecord(ours);
            theirs = readRecord();
        } else {
            theirs = readRecord();
            checkUser();
            writeRecord(ours);
        }
        authenticated = true;
        transcript.add(client ? ours : theirs);
        transcript.add(client ? theirs : ours);
        return ByteBuffer.wrap(theirs).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** The peer is waiting for our record at this point, so its socket is there to be looked at. */
    private void checkUser() throws IOException {
        if (sameUserOnly && !authenticated) {
            SocketOwners.requireSame(socket);
        }
    }

    private void writeRecord(byte[] record) throws IOException {
        byte[] tag = transcript.tag(client ? Transcript.CLIENT : Transcript.SERVER, record);
        ByteBuffer bytes = allocate(Short.BYTES + record.length + tag.length);
        write(socket, bytes.putShort((short) record.length).put(record).put(tag).array());
    }

    private byte[] readRecord() throws IOException {
        ByteBuffer prefix = allocate(Short.BYTES);
        read(prefix.array(), 0, Short.BYTES);
        int length = Short.toUnsignedInt(prefix.getShort());
        if (length > MAX_RECORD) {
            throw new ProtocolException("it announced a record of " + length + " bytes; the limit is " + MAX_RECORD);
        }
        byte[] record = new byte[length];
        byte[] tag = new byte[Transcript.TAG_BYTES];
        read(record, 0, length);
        read(tag, 0, tag.length);
        if (!transcript.verify(client ? Transcript.SERVER : Transcript.CLIENT, record, tag)) {
            if (!client && !authenticated) {
                // An empty record with a tag of zeros tells the client why, and nothing else.
                write(socket, new byte[Short.BYTES + Transcript.TAG_BYTES]);
            }
            throw new Rejection.Unauthenticated("the two sides have different secrets");
        }
        return record;
    }

    /** What a second socket shows in order to join this handshake at this step. */
    public ByteBuffer joinToken() {
        return ByteBuffer.wrap(transcript.tag(Transcript.JOIN, new byte[0]));
    }

    /** What a file must begin with to be this handshake's shared memory. */
    public byte[] sharedToken() {
        return transcript.tag(Transcript.MEMORY, new byte[0]);
    }

    public static void join(SocketChannel second, ByteBuffer token) throws IOException {
        write(second, Greeting.of(JOIN, false, token.array()).bytes().array());
    }

    /** The number by which one side of this connection marks its regions. */
    long regionTag(boolean ofClient) {
        byte[] side = {ofClient ? Transcript.CLIENT : Transcript.SERVER};
        return ByteBuffer.wrap(transcript.tag(Transcript.REGION, side)).getLong();
    }

    private void read(byte[] bytes, int from, int to) throws IOException {
        for (int done = from; done < to; ) {
            socket.socket().setSoTimeout(Sockets.millisUntil(deadline));
            int count = socket.socket().getInputStream().read(bytes, done, to - done);
            if (count < 0) {
                throw new EOFException("it closed the connection during the handshake");
            }
            done += count;
        }
    }

    /** This cannot block: all that one side says in a handshake fits the smallest socket buffer. */
    private static void write(SocketChannel socket, byte[] bytes) throws IOException {
        socket.socket().getOutputStream().write(bytes);
    }
}
