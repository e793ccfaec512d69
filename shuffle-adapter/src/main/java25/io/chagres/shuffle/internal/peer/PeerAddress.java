package io.chagres.shuffle.internal.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;

/**
 * Where an executor listens.
 *
 * @param port 0 if it does not
 * @param whyNotListening empty if it does
 */
record PeerAddress(int port, String whyNotListening) {
    /** Covers this layout and {@link FetchProtocol}. */
    private static final int VERSION = 4;

    byte[] encode() {
        byte[] why = whyNotListening.getBytes(UTF_8);
        return ByteBuffer.allocate(Integer.BYTES + Character.BYTES + why.length)
                .putInt(VERSION)
                .putChar((char) port)
                .put(why)
                .array();
    }

    static PeerAddress decode(InputStream bytes) throws IOException {
        DataInputStream in = new DataInputStream(bytes);
        int version = in.readInt();
        if (version != VERSION) {
            throw new IOException("it speaks version " + version + " of Chagres's shuffle protocol, not " + VERSION);
        }
        return new PeerAddress(in.readUnsignedShort(), new String(in.readAllBytes(), UTF_8));
    }
}
