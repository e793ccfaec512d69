package io.chagres.onnx.internal.tokens;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.List;

/** The 256 visible characters in which a byte-level vocabulary spells UTF-8. */
final class ByteAlphabet {
    private static final char[] LETTERS = new char[256];
    private static final int[] BYTES = new int[512];

    static {
        Arrays.fill(BYTES, -1);
        char spare = 256;
        for (char b = 0; b < 256; b++) {
            boolean visible = (b > ' ' && b <= '~') || (b >= 0xa1 && b != 0xad);
            LETTERS[b] = visible ? b : spare++;
            BYTES[LETTERS[b]] = b;
        }
    }

    private ByteAlphabet() {}

    static String spell(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        char[] letters = new char[bytes.length];
        for (int i = 0; i < bytes.length; i++) {
            letters[i] = LETTERS[bytes[i] & 0xff];
        }
        return new String(letters);
    }

    /** A token with any other character, as an added one may have, stands for itself. */
    static String read(List<String> tokens) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (String token : tokens) {
            if (token.chars().allMatch(c -> c < BYTES.length && BYTES[c] >= 0)) {
                token.chars().forEach(c -> bytes.write(BYTES[c]));
            } else {
                bytes.writeBytes(token.getBytes(UTF_8));
            }
        }
        return bytes.toString(UTF_8);
    }
}
