package io.chagres.tensor.io;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Parses the Python literals of a .npy header into {@link Map}, {@link List}, {@link Tuple}, {@link String}, {@link
 * Long} and {@link Boolean}. It allows what Python does between tokens, and Python 2's {@code 3L} and {@code u'x'}.
 */
final class PythonLiteral {
    private static final int DEEPEST = 32;
    private static final int END = -1;

    record Tuple(List<Object> items) {}

    private final String text;
    private int at;

    private PythonLiteral(String text) {
        this.text = text;
    }

    static Object parse(String text) throws IOException {
        PythonLiteral parser = new PythonLiteral(text);
        Object value = parser.value(0);
        if (parser.peek() != END) {
            throw parser.expected("nothing more");
        }
        return value;
    }

    /** A part of a file's text that is fit for a one-line message. */
    static String excerpt(String text) {
        String line = text.strip();
        return (line.length() > 100 ? line.substring(0, 100) + "..." : line).replaceAll("[^ -~]", "?");
    }

    private Object value(int depth) throws IOException {
        if (depth > DEEPEST) {
            throw expected("less nesting");
        }
        if (skip('{')) {
            return dictionary(depth + 1);
        }
        if (skip('[')) {
            return items(new ArrayList<>(), ']', depth + 1);
        }
        if (skip('(')) {
            return parenthesized(depth + 1);
        }
        return atString() ? strings() : word();
    }

    private Map<String, Object> dictionary(int depth) throws IOException {
        Map<String, Object> fields = new HashMap<>();
        while (!skip('}')) {
            if (!(value(depth) instanceof String key) || !skip(':')) {
                throw expected("a string and a colon");
            }
            fields.put(key, value(depth));
            separator('}');
        }
        return fields;
    }

    /** It is the comma that makes a tuple of one. */
    private Object parenthesized(int depth) throws IOException {
        List<Object> items = new ArrayList<>();
        if (peek() != ')') {
            items.add(value(depth));
            if (skip(')')) {
                return items.getFirst();
            }
            separator(')');
        }
        return new Tuple(items(items, ')', depth));
    }

    private List<Object> items(List<Object> items, char close, int depth) throws IOException {
        while (!skip(close)) {
            items.add(value(depth));
            separator(close);
        }
        return items;
    }

    private void separator(char close) throws IOException {
        if (!skip(',') && peek() != close) {
            throw expected("',' or '" + close + "'");
        }
    }

    private boolean atString() {
        int first = peek();
        int quote = first != END && "uUrR".indexOf(first) >= 0 ? at + 1 : at;
        return text.startsWith("'", quote) || text.startsWith("\"", quote);
    }

    /** Adjacent strings are one. */
    private String strings() throws IOException {
        StringBuilder joined = new StringBuilder();
        while (atString()) {
            char prefix = Character.isLetter(text.charAt(at)) ? text.charAt(at++) : 'u';
            String single = text.substring(at, at + 1);
            String quote = text.startsWith(single.repeat(3), at) ? single.repeat(3) : single;
            at += quote.length();
            while (!text.startsWith(quote, at)) {
                char next = character();
                joined.append(next == '\\' && prefix != 'r' && prefix != 'R' ? escape() : next);
            }
            at += quote.length();
        }
        return joined.toString();
    }

    /** Only the numeric escapes can spell a key or a type. The others occur in field names, which are not used. */
    private char escape() throws IOException {
        char kind = character();
        int digits = kind == 'x' ? 2 : kind == 'u' ? 4 : 0;
        int code = 0;
        for (int i = 0; i < digits; i++) {
            int digit = Character.digit(character(), 16);
            if (digit < 0) {
                throw expected("a hexadecimal digit");
            }
            code = code * 16 + digit;
        }
        return digits == 0 ? '\\' : (char) code;
    }

    private char character() throws IOException {
        if (at == text.length()) {
            throw expected("a closing quote");
        }
        return text.charAt(at++);
    }

    private Object word() throws IOException {
        boolean negative = !skip('+') && skip('-');
        peek();
        int start = at;
        while (at < text.length() && (Character.isLetterOrDigit(text.charAt(at)) || text.charAt(at) == '_')) {
            at++;
        }
        String word = text.substring(start, at);
        if (word.equals("True") || word.equals("False")) {
            return word.equals("True");
        }
        String digits = word.toLowerCase(Locale.ROOT).replace("_", "").replaceFirst("l$", "");
        int radix = digits.startsWith("0x") ? 16 : digits.startsWith("0o") ? 8 : digits.startsWith("0b") ? 2 : 10;
        try {
            long number = Long.parseLong(radix == 10 ? digits : digits.substring(2), radix);
            return negative ? -number : number;
        } catch (NumberFormatException e) {
            at = start;
            throw expected(digits.matches("\\d+") ? "a number below 2^63, not an oversized one," : "a value");
        }
    }

    private boolean skip(char token) {
        boolean found = peek() == token;
        at += found ? 1 : 0;
        return found;
    }

    /** The next character after space, comments and line continuations. */
    private int peek() {
        boolean inComment = false;
        for (; at < text.length(); at++) {
            char next = text.charAt(at);
            inComment = next == '#' || (inComment && next != '\n');
            if (!inComment && " \t\r\n\f".indexOf(next) < 0 && !text.startsWith("\\\n", at)) {
                return next;
            }
        }
        return END;
    }

    private IOException expected(String what) {
        return new IOException(
                "its header is damaged: expected " + what + " at character " + at + " of " + excerpt(text));
    }
}
