package io.chagres.onnx.internal.tokens;

import io.chagres.onnx.internal.json.Json;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** The patterns of a tokenizer, which are written for Oniguruma. */
final class Patterns {
    private static final int FLAGS = Pattern.UNICODE_CHARACTER_CLASS | Pattern.MULTILINE | Pattern.UNIX_LINES;

    /** One token of a pattern: a property, another escape, or what the two dialects read differently. */
    private static final Pattern TOKEN = Pattern.compile(
            "\\\\[pP]\\{(?<property>\\w+)}|(?<foreign>\\\\[hH]|\\[:\\^?[a-z]+:]|\\{\\d*,?\\d*}\\+|\\(\\?[a-z]*m)|\\\\.");

    private Patterns() {}

    static Pattern read(Json json) {
        if (!json.get("String").isNull()) {
            return Pattern.compile(json.get("String").text(), Pattern.LITERAL);
        }
        Json regex = json.get("Regex");
        try {
            return compile(TOKEN.matcher(regex.text()).replaceAll(token -> {
                if (token.group("foreign") != null) {
                    throw regex.wrong("uses " + token.group() + ", which Java's regular expressions read differently");
                }
                // Java wants "Is" before the name of a script, and takes it before every other property.
                String property = token.group("property");
                return Matcher.quoteReplacement(
                        property == null || property.matches("In[A-Z_].*")
                                ? token.group()
                                : token.group().replace("{", "{Is"));
            }));
        } catch (PatternSyntaxException e) {
            throw regex.wrong("is no regular expression that Java reads: " + e.getDescription());
        }
    }

    static Pattern compile(String regex) {
        return Pattern.compile(regex, FLAGS);
    }
}
