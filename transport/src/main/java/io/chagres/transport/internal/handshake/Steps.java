package io.chagres.transport.internal.handshake;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * The steps by which both sides set up a kind. At each, a side either has something to say or gives
 * up with a reason, so the two stay in step and both know why a kind failed.
 */
public final class Steps {
    private static final int MAX_TEXT = 400;
    private static final byte DONE = 0;
    private static final byte FAILED = 1;

    public final Handshake handshake;

    /** One side could not set the kind up. The handshake is intact, so the next kind may be tried. */
    public static final class Failed extends Exception {
        private static final long serialVersionUID = 1;

        public final String why;

        private Failed(String why) {
            super(why);
            this.why = why;
        }
    }

    public Steps(Handshake handshake) {
        this.handshake = handshake;
    }

    /** A record to fill and pass to {@link #done(ByteBuffer)}. */
    public static ByteBuffer record() {
        return Handshake.allocate(Handshake.MAX_RECORD).put(DONE);
    }

    public void done() throws IOException, Failed {
        done(record());
    }

    /** Says that this side did its part, and returns what the peer said. */
    public ByteBuffer done(ByteBuffer record) throws IOException, Failed {
        ByteBuffer theirs = handshake.exchange(record);
        if (theirs.get() != DONE) {
            throw new Failed(there(getText(theirs)));
        }
        return theirs;
    }

    /** Says that this side could not do its part, and returns the exception to throw. */
    public Failed fail(String why) throws IOException {
        handshake.exchange(putText(Handshake.allocate(Handshake.MAX_RECORD).put(FAILED), why));
        return new Failed(here(why));
    }

    /** For a failure that each side works out from what both have said, so that neither need say more. */
    public static Failed failOnBothSides(String why) {
        return new Failed(why);
    }

    static String here(String why) {
        return "on this side, " + why;
    }

    public static String there(String why) {
        return "on the peer's side, " + why;
    }

    public static ByteBuffer putText(ByteBuffer record, String text) {
        byte[] bytes = text.getBytes(UTF_8);
        int length = Math.min(bytes.length, MAX_TEXT);
        return record.putShort((short) length).put(bytes, 0, length);
    }

    /** Reads a text, without the control characters by which a peer could forge lines in a log. */
    public static String getText(ByteBuffer record) throws ProtocolException {
        int length = Short.toUnsignedInt(record.getShort());
        if (length > record.remaining()) {
            throw new ProtocolException("it sent a text that is longer than its record");
        }
        byte[] bytes = new byte[length];
        record.get(bytes);
        char[] text = new String(bytes, UTF_8).toCharArray();
        for (int i = 0; i < text.length; i++) {
            text[i] = Character.isISOControl(text[i]) ? ' ' : text[i];
        }
        return new String(text);
    }
}
