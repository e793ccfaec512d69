package io.chagres.onnx.internal.text;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The options of a text model. Names and words match in any case, and a mistake is an {@link IllegalArgumentException}. */
public final class Options {
    public static final List<String> COMMON = List.of("task", "model", "maxLength", "threads", "name");
    public static final List<String> EMBEDDING = List.of("pooling", "normalize");
    public static final List<String> GENERATION =
            List.of("maxNewTokens", "temperature", "topK", "topP", "seed", "stop", "stopTokens");

    private final Map<String, String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    public Options(Map<String, String> given) {
        given.forEach((name, value) -> {
            String other = values.put(name.strip(), value);
            if (other != null && !other.equals(value)) {
                throw new IllegalArgumentException("the option " + name + " is given twice");
            }
        });
        allow(Stream.concat(EMBEDDING.stream(), GENERATION.stream()).toList(), "a text model");
    }

    /** Refuses any option that is neither common nor one of these. */
    public void allow(List<String> own, String owner) {
        List<String> known = Stream.concat(COMMON.stream(), own.stream()).toList();
        for (String name : values.keySet()) {
            if (known.stream().noneMatch(name::equalsIgnoreCase)) {
                throw new IllegalArgumentException(
                        owner + " has no option '" + name + "'. It has " + String.join(", ", known) + ".");
            }
        }
    }

    /** The value as it was given, with its spaces. */
    public Optional<String> text(String name) {
        return Optional.ofNullable(values.get(name));
    }

    public Optional<String> choice(String name, String... choices) {
        return text(name).map(value -> {
            String word = value.strip().toLowerCase(Locale.ROOT);
            if (!List.of(choices).contains(word)) {
                throw wrong(name, "one of " + String.join(", ", choices));
            }
            return word;
        });
    }

    public Optional<Boolean> flag(String name) {
        return choice(name, "true", "false").map(Boolean::valueOf);
    }

    public Optional<Long> whole(String name) {
        return text(name).map(value -> whole(name, value, Long.MIN_VALUE, Long.MAX_VALUE));
    }

    public Optional<Integer> count(String name, int least, int most) {
        return text(name).map(value -> (int) whole(name, value, least, most));
    }

    public Optional<Double> number(String name) {
        try {
            return text(name).map(value -> new BigDecimal(value.strip()).doubleValue());
        } catch (NumberFormatException e) {
            throw wrong(name, "a number, such as 0.7");
        }
    }

    /** Separated by commas, and possibly none. */
    public Optional<List<Integer>> ids(String name) {
        return text(name).map(value -> {
            List<Integer> ids = new ArrayList<>();
            for (String id : value.isBlank() ? new String[0] : value.split(",", -1)) {
                ids.add((int) whole(name, id, 0, Integer.MAX_VALUE));
            }
            return ids;
        });
    }

    private long whole(String name, String text, long least, long most) {
        try {
            long value = Long.parseLong(text.strip());
            if (value >= least && value <= most) {
                return value;
            }
        } catch (NumberFormatException _) {
            // The error below says it better.
        }
        throw wrong(name, "a whole number from " + least + " to " + most);
    }

    private IllegalArgumentException wrong(String name, String expected) {
        return new IllegalArgumentException(
                "the option " + name + " is '" + values.get(name) + "', but must be " + expected + ".");
    }
}
