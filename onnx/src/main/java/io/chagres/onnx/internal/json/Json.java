package io.chagres.onnx.internal.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import io.chagres.onnx.internal.runtime.ModelFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A value in a JSON file that knows its place, so that every error names the file and the field. A missing field is null.
 * Errors are {@link UncheckedIOException}s.
 */
public final class Json {
    /** Python writes Infinity into configurations. A vocabulary's keys are too many to be worth a table of names. */
    private static final JsonFactory FACTORY = JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
            .build();

    private final Path file;
    private final @Nullable Json parent;
    private final Object key;
    private final @Nullable Object value;

    private Json(Path file, @Nullable Json parent, Object key, @Nullable Object value) {
        this.file = file;
        this.parent = parent;
        this.key = key;
        this.value = value;
    }

    public static Json read(Path file) {
        ModelFiles.requireContent(file);
        try (InputStream in = Files.newInputStream(file);
                JsonParser parser = FACTORY.createParser(in)) {
            Object value = parse(parser, parser.nextToken());
            if (parser.nextToken() != null) {
                throw new JsonParseException(parser, "more follows its end");
            }
            return new Json(file, null, "", value);
        } catch (JsonProcessingException e) {
            String line =
                    e.getLocation() == null ? "" : " in line " + e.getLocation().getLineNr();
            throw ModelFiles.damaged(file, "it is not JSON" + line + ": " + e.getOriginalMessage());
        } catch (IOException e) {
            throw ModelFiles.unreadable(file, e);
        }
    }

    /** Null if there is no such file. */
    public static Json readIfPresent(Path file) {
        return Files.exists(file) ? read(file) : new Json(file, null, "", null);
    }

    private static @Nullable Object parse(JsonParser parser, @Nullable JsonToken token) throws IOException {
        if (token == null) {
            throw new JsonParseException(parser, "it ends too soon");
        }
        return switch (token) {
            case START_OBJECT -> {
                Map<String, @Nullable Object> fields = new LinkedHashMap<>();
                for (String name; (name = parser.nextFieldName()) != null; ) {
                    fields.put(name, parse(parser, parser.nextToken()));
                }
                yield fields;
            }
            case START_ARRAY -> {
                List<@Nullable Object> items = new ArrayList<>(2);
                for (JsonToken next; (next = parser.nextToken()) != JsonToken.END_ARRAY; ) {
                    items.add(parse(parser, next));
                }
                yield items;
            }
            case VALUE_STRING -> parser.getText();
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> parser.getNumberValue();
            case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
            default -> null;
        };
    }

    public boolean isNull() {
        return value == null;
    }

    public boolean isText() {
        return value instanceof String;
    }

    public boolean isList() {
        return value instanceof List;
    }

    public Json get(String name) {
        return new Json(
                file,
                this,
                name,
                value == null ? null : as(Map.class, "an object").get(name));
    }

    /** Empty for null. */
    public List<Json> items() {
        List<Json> items = new ArrayList<>();
        if (value != null) {
            for (Object item : as(List.class, "a list")) {
                items.add(new Json(file, this, items.size(), item));
            }
        }
        return items;
    }

    /** The items of a list of two. */
    public List<Json> pair() {
        List<Json> items = items();
        if (items.size() != 2) {
            throw wrong("must be a list of two");
        }
        return items;
    }

    /** Empty for null. */
    public List<String> names() {
        Map<?, ?> fields = value == null ? Map.of() : as(Map.class, "an object");
        return fields.keySet().stream().map(String::valueOf).toList();
    }

    public String text() {
        return as(String.class, "a string");
    }

    public String text(String otherwise) {
        return value == null ? otherwise : text();
    }

    public String textOrNumber() {
        return value instanceof Number number ? number.toString() : text();
    }

    public boolean flag(boolean otherwise) {
        return value == null ? otherwise : as(Boolean.class, "true or false");
    }

    /** A whole number from 0 up that fits an int. */
    public int count() {
        double number = number();
        if (number < 0 || number != (int) number) {
            throw wrong("is " + value + ", but must be a whole number from 0 to " + Integer.MAX_VALUE);
        }
        return (int) number;
    }

    public int count(int otherwise) {
        return value == null ? otherwise : count();
    }

    public double number() {
        return as(Number.class, "a number").doubleValue();
    }

    /** The text, which must be one of those given. Null means the first. */
    public String choice(String... choices) {
        String text = text(choices[0]);
        if (!List.of(choices).contains(text)) {
            throw unsupported(String.join(", ", choices));
        }
        return text;
    }

    private <T> T as(Class<T> type, String expected) {
        if (!type.isInstance(value)) {
            throw wrong(value == null ? "is missing" : "must be " + expected);
        }
        return type.cast(value);
    }

    public UncheckedIOException unsupported(String known) {
        return wrong("is '" + value + "', which Chagres does not have. It has " + known);
    }

    public UncheckedIOException wrong(String what) {
        return ModelFiles.damaged(file, (parent == null ? "its content" : place()) + " " + what);
    }

    private String place() {
        if (parent == null) {
            return "";
        }
        String above = parent.place();
        return key instanceof Integer ? above + "[" + key + "]" : above + (above.isEmpty() ? "" : ".") + key;
    }
}
