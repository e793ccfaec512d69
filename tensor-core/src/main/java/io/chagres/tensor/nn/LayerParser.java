package io.chagres.tensor.nn;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the description of a network. It runs no code but the constructors of records that are layers. */
final class LayerParser {
    private static final Pattern TOKEN = Pattern.compile("\\s*([\\p{javaJavaIdentifierPart}.+-]+|\\S|$)");
    private static final int DEEPEST = 100;

    /** References can make a short text name more parts than could ever be walked. */
    private static final int MOST_PARTS = 100_000;

    private record Part(Layer layer, int parts) {}

    private final Matcher tokens;
    private final Map<String, Part> seen = new HashMap<>();
    private String next = "";
    private int parts;

    private LayerParser(String text) {
        tokens = TOKEN.matcher(text);
        take();
    }

    static Layer parse(String text) {
        LayerParser parser = new LayerParser(text);
        Layer network = parser.layer("", 0);
        parser.expect("");
        return network;
    }

    private Layer layer(String prefix, int depth) {
        if (depth > DEEPEST || ++parts > MOST_PARTS) {
            throw wrong("a smaller network");
        }
        if (skip("@")) {
            Part earlier = seen.get(next + ".");
            if (earlier == null || (parts += earlier.parts) > MOST_PARTS) {
                throw wrong("the name of an earlier layer");
            }
            take();
            return earlier.layer;
        }
        int before = parts;
        Class<?> type = type();
        RecordComponent[] components = Structure.components(type);
        Object[] values = new Object[components.length];
        expect("(");
        for (int i = 0; i < values.length; i++) {
            if (i > 0) {
                expect(",");
            }
            values[i] = Structure.isList(components[i], Integer.class)
                    ? list(_ -> value(int.class, prefix, depth))
                    : value(components[i].getType(), Structure.prefix(type, prefix, components[i]), depth + 1);
        }
        expect(")");
        Layer layer = construct(type, components, values);
        seen.put(prefix, new Part(layer, parts - before));
        return layer;
    }

    private Class<?> type() {
        Class<?> type = Structure.BY_NAME.get(next);
        try {
            ClassLoader loader = Objects.requireNonNullElse(
                    Thread.currentThread().getContextClassLoader(), LayerParser.class.getClassLoader());
            type = type != null ? type : Class.forName(next, false, loader);
        } catch (ClassNotFoundException | LinkageError e) {
            throw wrong("a layer that Chagres has, or a class on the class path");
        }
        take();
        return type;
    }

    private List<Object> list(IntFunction<Object> element) {
        List<Object> values = new ArrayList<>();
        expect("[");
        while (!skip("]")) {
            if (!values.isEmpty()) {
                expect(",");
            }
            values.add(element.apply(values.size()));
        }
        return List.copyOf(values);
    }

    private Object value(Class<?> type, String prefix, int depth) {
        if (type == List.class) {
            return list(index -> layer(prefix + index + ".", depth));
        }
        if (!type.isPrimitive()) {
            return layer(prefix, depth);
        }
        try {
            Object value = switch (type.getName()) {
                case "int" -> (Object) Integer.valueOf(next);
                case "long" -> (Object) Long.valueOf(next);
                case "double" -> (Object) Double.valueOf(next);
                default -> Map.of("true", true, "false", false).get(next);
            };
            if (value == null) {
                throw wrong("true or false");
            }
            take();
            return value;
        } catch (NumberFormatException e) {
            throw wrong("a number of the type " + type);
        }
    }

    private static Layer construct(Class<?> type, RecordComponent[] components, Object[] values) {
        try {
            Constructor<?> constructor = type.getDeclaredConstructor(
                    Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
            constructor.trySetAccessible();
            return (Layer) constructor.newInstance(values);
        } catch (InvocationTargetException e) {
            Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
            throw new IllegalArgumentException(cause.getMessage(), cause);
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(
                    type.getName() + " cannot be made. Make it public, in an exported package.", e);
        }
    }

    private void take() {
        next = tokens.find() ? tokens.group(1) : "";
    }

    private boolean skip(String token) {
        boolean found = next.equals(token);
        if (found) {
            take();
        }
        return found;
    }

    private void expect(String token) {
        if (!skip(token)) {
            throw wrong(token.isEmpty() ? "the end" : "'" + token + "'");
        }
    }

    private IllegalArgumentException wrong(String expected) {
        String found = next.isEmpty() ? "ends" : "has '" + next.substring(0, Math.min(next.length(), 200)) + "'";
        return new IllegalArgumentException("the network's description " + found + " where it needs " + expected);
    }
}
