package io.chagres.tensor.io;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses the JSON of a header into {@link Map}, {@link List}, {@link String}, {@link Long} and {@link Other}. */
final class Json {
    private static final int DEEPEST = 32;
    private static final Pattern WORD =
            Pattern.compile("true|false|null|-?(?:0|[1-9]\\d*+)(?:\\.\\d++)?(?:[eE][+-]?\\d++)?");

    /** A value that no header needs: a truth value, null, a fraction or a number beyond 18 digits. */
    record Other(String text) {}

    private final String text;
    private final Matcher word;
    private int at;

    private Json(String text) {
        this.text = text;
        this.word = WORD.matcher(text);
    }

    static Object parse(String text) throws IOException {
        Json parser = new Json(text);
        Object value = parser.value(0);
        parser.skipSpace();
        if (parser.at < text.length()) {
            throw parser.expected("nothing more");
        }
        return value;
    }

    /** Escapes all but printable ASCII. */
    static String quote(String text) {
        if (!StandardCharsets.UTF_8.newEncoder().canEncode(text)) {
            throw new IllegalArgumentException(
                    "Safetensors.write: '" + PythonLiteral.excerpt(text) + "' holds half a surrogate pair");
        }
        StringBuilder quoted = new StringBuilder("\"");
        for (int i = 0; i < text.length(); i++) {
            char next = text.charAt(i);
            if (next < ' ' || next > '~' || next == '"' || next == '\\') {
                quoted.append("\\u").append(HexFormat.of().toHexDigits(next));
            } else {
                quoted.append(next);
            }
        }
        return quoted.append('"').toString();
    }

    private Object value(int depth) throws IOException {
        if (depth > DEEPEST) {
            throw expected("less nesting");
        }
        if (skip('{')) {
            return object(depth + 1);
        }
        if (skip('[')) {
            List<Object> items = new ArrayList<>();
            for (boolean more = !skip(']'); more; more = continues(']')) {
                items.add(value(depth + 1));
            }
            return items;
        }
        if (skip('"')) {
            return string();
        }
        if (!word.region(at, text.length()).lookingAt()) {
            throw expected("a value");
        }
        at = word.end();
        String found = word.group();
        return found.length() <= 18 && found.chars().allMatch(Character::isDigit)
                ? Long.valueOf(found)
                : new Other(found);
    }

    private Map<String, Object> object(int depth) throws IOException {
        Map<String, Object> fields = new LinkedHashMap<>();
        for (boolean more = !skip('}'); more; more = continues('}')) {
            if (!(value(depth) instanceof String key) || !skip(':')) {
                throw expected("a string and a colon");
            }
            if (fields.put(key, value(depth)) != null) {
                throw new IOException("its header names '" + PythonLiteral.excerpt(key) + "' twice");
            }
        }
        return fields;
    }

    private boolean continues(char close) throws IOException {
        if (skip(close)) {
            return false;
        }
        if (!skip(',')) {
            throw expected("',' or '" + close + "'");
        }
        return true;
    }

    private String string() throws IOException {
        StringBuilder value = new StringBuilder();
        for (char next = character(); next != '"'; next = character()) {
            value.append(next == '\\' ? escape() : next);
        }
        return value.toString();
    }

    private char escape() throws IOException {
        char kind = character();
        int simple = "\"\\/bfnrt".indexOf(kind);
        if (simple >= 0) {
            return "\"\\/\b\f\n\r\t".charAt(simple);
        }
        int code = 0;
        for (int i = 0; i < 4; i++) {
            char digit = character();
            if (kind != 'u' || !HexFormat.isHexDigit(digit)) {
                throw expected("an escape");
            }
            code = code * 16 + HexFormat.fromHexDigit(digit);
        }
        return (char) code;
    }

    private char character() throws IOException {
        if (at == text.length() || text.charAt(at) < ' ') {
            throw expected("a closing quote");
        }
        return text.charAt(at++);
    }

    private boolean skip(char token) {
        skipSpace();
        boolean found = at < text.length() && text.charAt(at) == token;
        at += found ? 1 : 0;
        return found;
    }

    private void skipSpace() {
        while (at < text.length() && " \t\r\n".indexOf(text.charAt(at)) >= 0) {
            at++;
        }
    }

    private IOException expected(String what) {
        return new IOException("its header is damaged: expected " + what + " at character " + at);
    }
}
