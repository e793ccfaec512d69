package io.chagres.onnx.internal.tokens;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.text.Normalizer;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * Characters as the {@code tokenizers} package classes them. Several of its tables are of an older Unicode than Java's, and
 * models were trained on those, so {@code unicode.txt} records them.
 */
final class Unicode {
    private static final Map<String, BitSet> TABLES = read();
    private static final BitSet CONTROL = table("control");
    private static final BitSet PUNCTUATION = table("punctuation");
    private static final BitSet IDEOGRAPH = table("ideograph");
    private static final BitSet NONSPACING = table("nonspacing");
    private static final BitSet MARK = table("mark");
    private static final BitSet NORMALIZED = table("normalized");

    private Unicode() {}

    private static Map<String, BitSet> read() {
        Map<String, BitSet> tables = new HashMap<>();
        try (InputStream in = Objects.requireNonNull(Unicode.class.getResourceAsStream("unicode.txt"))) {
            for (String line : new String(in.readAllBytes(), US_ASCII).lines().toList()) {
                if (!line.startsWith("#")) {
                    String[] words = line.split("[ -]", -1);
                    BitSet table = tables.computeIfAbsent(words[0], _ -> new BitSet());
                    for (int i = 1; i < words.length; i += 2) {
                        table.set(Integer.parseInt(words[i], 16), Integer.parseInt(words[i + 1], 16) + 1);
                    }
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return tables;
    }

    private static BitSet table(String name) {
        return Objects.requireNonNull(TABLES.get(name));
    }

    /** What BERT's cleaning drops. */
    static boolean isControl(int c) {
        return CONTROL.get(c);
    }

    static boolean isPunctuation(int c) {
        return PUNCTUATION.get(c);
    }

    static boolean isIdeograph(int c) {
        return IDEOGRAPH.get(c);
    }

    static boolean isNonspacing(int c) {
        return NONSPACING.get(c);
    }

    static boolean isMark(int c) {
        return MARK.get(c);
    }

    /** Unicode's White_Space, which is not {@link Character#isWhitespace}. */
    static boolean isSpace(int c) {
        return c < 0x80 ? c == ' ' || (c >= '\t' && c <= '\r') : c == 0x85 || Character.isSpaceChar(c);
    }

    static boolean isNumber(int c) {
        int type = Character.getType(c);
        return type == Character.DECIMAL_DIGIT_NUMBER
                || type == Character.LETTER_NUMBER
                || type == Character.OTHER_NUMBER;
    }

    /** What {@code \w} matches. */
    static boolean isWord(int c) {
        return switch (Character.getType(c)) {
            case Character.DECIMAL_DIGIT_NUMBER,
                    Character.CONNECTOR_PUNCTUATION,
                    Character.NON_SPACING_MARK,
                    Character.COMBINING_SPACING_MARK,
                    Character.ENCLOSING_MARK -> true;
            default -> Character.isAlphabetic(c) || c == 0x200c || c == 0x200d;
        };
    }

    /** The first index from {@code at} on that is no space. */
    static int skipSpaces(String text, int at) {
        while (at < text.length() && isSpace(text.charAt(at))) {
            at++;
        }
        return at;
    }

    /** The start of the spaces that end at {@code at}, but no less than {@code floor}. */
    static int skipSpacesBack(String text, int at, int floor) {
        while (at > floor && isSpace(text.charAt(at - 1))) {
            at--;
        }
        return at;
    }

    static boolean isAscii(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) >= 0x80) {
                return false;
            }
        }
        return true;
    }

    /** Each character by itself, so a final sigma is no special case. */
    static String lowercase(String text) {
        StringBuilder out = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); ) {
            int c = text.codePointAt(i);
            i += Character.charCount(c);
            out.appendCodePoint(Character.toLowerCase(c));
            if (c == 0x130) {
                out.append((char) 0x307); // The dot of the capital I stays.
            }
        }
        return out.toString();
    }

    /** Unicode never changes how a known character is normalized, so it is enough to keep the others from Java. */
    static String normalize(String text, Normalizer.Form form) {
        if (isAscii(text)) {
            return text;
        }
        StringBuilder out = new StringBuilder(text.length());
        int start = 0;
        for (int i = 0; i < text.length(); ) {
            int c = text.codePointAt(i);
            int next = i + Character.charCount(c);
            if (c >= 0x80 && !NORMALIZED.get(c)) {
                if (start < i) {
                    out.append(Normalizer.normalize(text.substring(start, i), form));
                }
                out.appendCodePoint(c);
                start = next;
            }
            i = next;
        }
        return out.append(Normalizer.normalize(text.substring(start), form)).toString();
    }

    /** With U+FFFD for half of a surrogate pair, which UTF-8 cannot hold. */
    static String wellFormed(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i))) {
                StringBuilder out = new StringBuilder(text.length());
                text.codePoints()
                        .forEach(c -> out.appendCodePoint(Character.getType(c) == Character.SURROGATE ? 0xfffd : c));
                return out.toString();
            }
        }
        return text;
    }
}
