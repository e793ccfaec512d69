package io.chagres.tensor.nn;

import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/** What one walk over a network finds: its weights, their names, and its description. Immutable once made. */
final class Structure {
    private static final Set<Class<?>> SETTINGS = Set.of(int.class, long.class, double.class, boolean.class);

    /** Each once, in the order of the walk. */
    final List<Weight> weights = new ArrayList<>();

    /** Into {@link #weights}. A tied weight has several names. */
    final Map<String, Integer> names = new LinkedHashMap<>();

    private final IdentityHashMap<Layer, Map<String, Integer>> owned = new IdentityHashMap<>();
    private final IdentityHashMap<Layer, String> firstSeenAt = new IdentityHashMap<>();
    private final String text;

    Structure(Layer network) {
        text = walk(network, "");
    }

    String text() {
        return text;
    }

    int indexOf(Layer owner, String name) {
        Map<String, Integer> own = owned.get(owner);
        if (own == null) {
            throw new IllegalArgumentException(
                    "weight: " + owner + " is no part of this network. Make it a component of its parent's record.");
        }
        Integer index = own.get(name);
        if (index == null) {
            throw new IllegalArgumentException(
                    "weight: " + owner + " declares " + own.keySet() + " in weights(), and not '" + name + "'");
        }
        return index;
    }

    /** The start of the names in a part. A sequential's list has no name of its own. */
    static String prefix(Class<?> type, String parent, RecordComponent component) {
        return type == Layers.Sequential.class ? parent : parent + component.getName() + ".";
    }

    static RecordComponent[] components(Class<?> type) {
        if (!type.isRecord() || !Layer.class.isAssignableFrom(type)) {
            throw new IllegalArgumentException(
                    type.getName() + " must be a record that implements Layer, so that it can be saved");
        }
        for (RecordComponent component : type.getRecordComponents()) {
            boolean list = component.getGenericType() instanceof ParameterizedType generic
                    && generic.getRawType() == List.class
                    && generic.getActualTypeArguments()[0] instanceof Class<?> element
                    && Layer.class.isAssignableFrom(element);
            if (!list
                    && !SETTINGS.contains(component.getType())
                    && !Layer.class.isAssignableFrom(component.getType())) {
                throw new IllegalArgumentException(type.getName() + " has the component " + component.getName()
                        + ", but a layer may hold only int, long, double, boolean, Layer and List<Layer>");
            }
        }
        return type.getRecordComponents();
    }

    /** A layer that was seen before is walked again for its names, and described as a reference. */
    private String walk(Layer layer, String prefix) {
        Class<?> type = layer.getClass();
        RecordComponent[] components = components(type);
        String before = firstSeenAt.putIfAbsent(layer, prefix);
        if (before == null) {
            owned.put(layer, declare(layer));
        }
        layer.weights().forEach(weight -> names.put(prefix + weight.name, indexOf(layer, weight.name)));
        String name = Layers.BY_NAME.entrySet().stream()
                .filter(entry -> entry.getValue() == type)
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(type.getName());
        StringJoiner description = new StringJoiner(", ", name + "(", ")");
        for (RecordComponent component : components) {
            description.add(walkValue(valueOf(layer, component), prefix(type, prefix, component)));
        }
        return before == null ? description.toString() : "@" + before.substring(0, before.length() - 1);
    }

    private Map<String, Integer> declare(Layer layer) {
        Map<String, Integer> own = new HashMap<>();
        for (Weight weight : layer.weights()) {
            if (own.put(weight.name, weights.size()) != null) {
                throw new IllegalArgumentException(layer + " declares the weight '" + weight.name + "' twice");
            }
            weights.add(weight);
        }
        return own;
    }

    private String walkValue(Object value, String prefix) {
        if (value instanceof List<?> parts) {
            StringJoiner list = new StringJoiner(", ", "[", "]");
            for (int i = 0; i < parts.size(); i++) {
                list.add(walk((Layer) parts.get(i), prefix + i + "."));
            }
            return list.toString();
        }
        return value instanceof Layer part ? walk(part, prefix) : value.toString();
    }

    private static Object valueOf(Layer layer, RecordComponent component) {
        try {
            Method accessor = component.getAccessor();
            accessor.trySetAccessible();
            Object value = accessor.invoke(layer);
            if (value == null) {
                throw new IllegalArgumentException(
                        layer.getClass().getName() + " has null as its " + component.getName());
            }
            return value;
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(
                    layer.getClass().getName() + " cannot be read. Make it public, in an exported package.", e);
        }
    }
}
