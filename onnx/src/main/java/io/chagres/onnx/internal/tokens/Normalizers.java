package io.chagres.onnx.internal.tokens;

import io.chagres.onnx.internal.json.Json;
import java.text.Normalizer.Form;
import java.util.List;
import java.util.Locale;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The {@code normalizer} of a tokenizer. */
final class Normalizers {
    private Normalizers() {}

    static UnaryOperator<String> read(Json json) {
        if (json.isNull()) {
            return text -> text;
        }
        String type = json.get("type").text();
        return switch (type) {
            case "BertNormalizer" -> bert(json);
            case "NFC", "NFD", "NFKC", "NFKD" -> form(Form.valueOf(type));
            case "Lowercase" -> Unicode::lowercase;
            case "StripAccents" -> text -> without(text, Unicode::isMark);
            case "Strip" ->
                strip(json.get("strip_left").flag(true), json.get("strip_right").flag(true));
            case "Prepend" -> prepend(json.get("prepend").text());
            case "Replace" -> replace(json);
            case "Sequence" ->
                sequence(json.get("normalizers").items().stream()
                        .map(Normalizers::read)
                        .toList());
            default ->
                throw json.get("type")
                        .unsupported("BertNormalizer, NFC, NFD, NFKC, NFKD, Lowercase, StripAccents, Strip, Prepend,"
                                + " Replace, Sequence");
        };
    }

    private static UnaryOperator<String> form(Form form) {
        return text -> Unicode.normalize(text, form);
    }

    private static UnaryOperator<String> bert(Json json) {
        boolean clean = json.get("clean_text").flag(true);
        boolean spaceIdeographs = json.get("handle_chinese_chars").flag(true);
        boolean lowercase = json.get("lowercase").flag(true);
        boolean stripAccents = json.get("strip_accents").flag(lowercase);
        return text -> {
            if (isPrintableAscii(text)) {
                return lowercase ? text.toLowerCase(Locale.ROOT) : text;
            }
            String result = clean(text, clean, spaceIdeographs);
            if (stripAccents && !Unicode.isAscii(result)) {
                result = without(Unicode.normalize(result, Form.NFD), Unicode::isNonspacing);
            }
            return lowercase ? Unicode.lowercase(result) : result;
        };
    }

    private static boolean isPrintableAscii(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) < ' ' || text.charAt(i) > '~') {
                return false;
            }
        }
        return true;
    }

    private static String clean(String text, boolean clean, boolean spaceIdeographs) {
        StringBuilder out = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); ) {
            int c = text.codePointAt(i);
            i += Character.charCount(c);
            if (spaceIdeographs && Unicode.isIdeograph(c)) {
                out.append(' ').appendCodePoint(c).append(' ');
            } else if (!clean) {
                out.appendCodePoint(c);
            } else if (!Unicode.isControl(c)) {
                out.appendCodePoint(Unicode.isSpace(c) ? ' ' : c);
            }
        }
        return out.toString();
    }

    private static String without(String text, IntPredicate dropped) {
        StringBuilder out = new StringBuilder(text.length());
        text.codePoints().filter(dropped.negate()).forEach(out::appendCodePoint);
        return out.toString();
    }

    private static UnaryOperator<String> strip(boolean left, boolean right) {
        return text -> {
            int start = left ? Unicode.skipSpaces(text, 0) : 0;
            return text.substring(start, right ? Unicode.skipSpacesBack(text, text.length(), start) : text.length());
        };
    }

    private static UnaryOperator<String> prepend(String prefix) {
        return text -> text.isEmpty() ? text : prefix + text;
    }

    static UnaryOperator<String> replace(Json json) {
        Pattern pattern = Patterns.read(json.get("pattern"));
        String content = Matcher.quoteReplacement(json.get("content").text());
        return text -> text.isEmpty() ? text : pattern.matcher(text).replaceAll(content);
    }

    private static UnaryOperator<String> sequence(List<UnaryOperator<String>> steps) {
        return text -> {
            String result = text;
            for (UnaryOperator<String> step : steps) {
                result = step.apply(result);
            }
            return result;
        };
    }
}
