package io.chagres.transport.internal.handshake;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * Everything that both sides have said in a handshake, folded into one keyed hash. A tag depends on
 * the secret, on all of that, and on a label, so it is good for one step in one direction only.
 */
final class Transcript {
    static final int TAG_BYTES = 32;

    /** Labels. The client's and the server's differ, so that neither can be shown its own proof. */
    static final byte CLIENT = 'C';

    static final byte SERVER = 'S';
    static final byte JOIN = 'J';
    static final byte REGION = 'R';
    static final byte MEMORY = 'M';
    private static final byte FOLD = 'F';

    private static final SecureRandom RANDOM = new SecureRandom();

    private final Mac mac;
    private byte[] state = new byte[TAG_BYTES];

    /** An empty secret gives tags that anybody can compute. */
    Transcript(byte[] secret) {
        // HMAC pads its key with zeros. The last byte keeps apart secrets that differ only in trailing zeros.
        byte[] key = Arrays.copyOf(secret, secret.length + 1);
        key[secret.length] = 1;
        try {
            mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(key, "HmacSHA256"));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this JVM has no HmacSHA256, which every JVM must have", e);
        }
    }

    /** Loads the JDK's cryptography, which takes some 60 ms and reads several files. */
    static void warmUp() {
        new Transcript(nonce()).add(nonce());
    }

    static byte[] nonce() {
        byte[] nonce = new byte[TAG_BYTES];
        RANDOM.nextBytes(nonce);
        return nonce;
    }

    void add(byte[] record) {
        state = tag(FOLD, record);
    }

    byte[] tag(byte label, byte[] record) {
        mac.update(label);
        mac.update(state);
        return mac.doFinal(record);
    }

    boolean verify(byte label, byte[] record, byte[] tag) {
        return MessageDigest.isEqual(tag(label, record), tag);
    }
}
