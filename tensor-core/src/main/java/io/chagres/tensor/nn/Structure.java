package io.chagres.tensor.nn;

import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/** What one walk over a network finds: its weights, their names, and its description. Immutable once made. */
final class Structure {
    /** The names in saved models, which must never change. */
    static final Map<String, Class<? extends Layer>> BY_NAME = Map.ofEntries(
            Map.entry("sequential", Containers.Sequential.class),
            Map.entry("graph", Containers.Graph.class),
            Map.entry("input", Containers.Input.class),
            Map.entry("branches", Containers.Branches.class),
            Map.entry("add", Containers.Add.class),
            Map.entry("concat", Containers.Concat.class),
            Map.entry("residual", Containers.Residual.class),
            Map.entry("frozen", Containers.Frozen.class),
            Map.entry("shaped", Containers.Shaped.class),
            Map.entry("dense", Basics.Dense.class),
            Map.entry("dropout", Basics.Dropout.class),
            Map.entry("layerNorm", Basics.LayerNorm.class),
            Map.entry("rmsNorm", Basics.RmsNorm.class),
            Map.entry("embedding", Basics.Embedding.class),
            Map.entry("positionEmbedding", Basics.PositionEmbedding.class),
            Map.entry("relu", Activations.Relu.class),
            Map.entry("gelu", Activations.Gelu.class),
            Map.entry("tanh", Activations.Tanh.class),
            Map.entry("sigmoid", Activations.Sigmoid.class),
            Map.entry("softmax", Activations.Softmax.class),
            Map.entry("paddingMask", Activations.PaddingMask.class),
            Map.entry("flatten", Reshapes.Flatten.class),
            Map.entry("reshape", Reshapes.Reshape.class),
            Map.entry("moveAxis", Reshapes.MoveAxis.class),
            Map.entry("mean", Reshapes.Mean.class),
            Map.entry("select", Reshapes.Select.class),
            Map.entry("pad", Reshapes.Pad.class),
            Map.entry("conv", Convolution.class),
            Map.entry("pool", Pooling.class),
            Map.entry("adaptivePool", Pooling.Adaptive.class),
            Map.entry("batchNorm", BatchNorm.class),
            Map.entry("attention", Attention.class),
            Map.entry("transformerEncoderLayer", EncoderLayer.class),
            Map.entry("transformerEncoder", EncoderLayer.Stack.class),
            Map.entry("recurrent", Recurrent.class));

    private static final Set<Class<?>> SETTINGS = Set.of(int.class, long.class, double.class, boolean.class);

    /** Each once, in the order of the walk. */
    final List<Weight> weights = new ArrayList<>();

    /** Into {@link #weights}. A tied weight has several names. */
    final Map<String, Integer> names = new LinkedHashMap<>();

    private final IdentityHashMap<Layer, Map<String, Integer>> owned = new IdentityHashMap<>();
    private final IdentityHashMap<Layer, String> firstSeenAt = new IdentityHashMap<>();
    private final BitSet frozen = new BitSet();
    private final String text;

    Structure(Layer network) {
        text = walk(network, new Place("", "", false));
    }

    String text() {
        return text;
    }

    boolean isFrozen(int index) {
        return frozen.get(index);
    }

    /** Whether an optimizer changes that weight. */
    boolean isTrained(int index) {
        return !frozen.get(index) && !weights.get(index).isState();
    }

    /** Whether the weight has several names. */
    boolean isTied(int index) {
        return Collections.frequency(names.values(), index) > 1;
    }

    /** Whether batch norm's sums and the completed gradients come in one order on all ranks. A user's layer may branch on its rows. */
    boolean hasFixedOrder() {
        return owned.keySet().stream().noneMatch(BatchNorm.class::isInstance) || isBuiltIn();
    }

    /** Whether it has no layer of a user's, and so runs each layer once for each of its names. */
    boolean isBuiltIn() {
        return owned.keySet().stream().allMatch(layer -> BY_NAME.containsValue(layer.getClass()));
    }

    boolean isEmbedding(int index) {
        return owned.entrySet().stream()
                .anyMatch(own -> own.getKey() instanceof Basics.Embedding
                        && own.getValue().containsValue(index));
    }

    /** A sentence that says where a layer is. */
    String locate(Layer layer) {
        String path = firstSeenAt.getOrDefault(layer, "");
        String whole = owned.containsKey(layer) ? new Structure(layer).text() : layer.toString();
        return "The layer is " + (whole.length() > 200 ? whole.substring(0, 200) + "..." : whole)
                + (path.isEmpty() ? "" : ", at '" + path.substring(0, path.length() - 1) + "' in the network");
    }

    static String nameOf(Class<?> type) {
        return BY_NAME.entrySet().stream()
                .filter(entry -> entry.getValue() == type)
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(type.getName());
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

    /** The path to a part, by which a description refers to it. A container's list has no name of its own. */
    static String prefix(Class<?> type, String parent, RecordComponent component) {
        boolean unnamed = Containers.Container.class.isAssignableFrom(type) && component.getType() == List.class;
        return unnamed ? parent : parent + component.getName() + ".";
    }

    /** Whether a component is a list of that type. */
    static boolean isList(RecordComponent component, Class<?> of) {
        return component.getGenericType() instanceof ParameterizedType generic
                && generic.getRawType() == List.class
                && generic.getActualTypeArguments()[0] instanceof Class<?> element
                && of.isAssignableFrom(element);
    }

    static RecordComponent[] components(Class<?> type) {
        if (!type.isRecord() || !Layer.class.isAssignableFrom(type)) {
            throw new IllegalArgumentException(
                    type.getName() + " must be a record that implements Layer, so that it can be saved");
        }
        for (RecordComponent component : type.getRecordComponents()) {
            if (!isList(component, Layer.class)
                    && !isList(component, Integer.class)
                    && !SETTINGS.contains(component.getType())
                    && !Layer.class.isAssignableFrom(component.getType())) {
                throw new IllegalArgumentException(
                        type.getName() + " has the component " + component.getName()
                                + ", but a layer may hold only int, long, double, boolean, List<Integer>, Layer and List<Layer>");
            }
        }
        return type.getRecordComponents();
    }

    /** @param prefix the start of the weights' names, which unlike the path does not show wrappers */
    private record Place(String path, String prefix, boolean frozen) {
        Place of(Layer layer, RecordComponent component) {
            return new Place(
                    Structure.prefix(layer.getClass(), path, component),
                    layer instanceof Containers.Wrapper
                            ? prefix
                            : Structure.prefix(layer.getClass(), prefix, component),
                    frozen || layer instanceof Containers.Frozen);
        }

        Place at(int index) {
            return new Place(path + index + ".", prefix + index + ".", frozen);
        }
    }

    /** A layer that was seen before is walked again for its names, and described as a reference. */
    private String walk(Layer layer, Place place) {
        RecordComponent[] components = components(layer.getClass());
        String before = firstSeenAt.putIfAbsent(layer, place.path);
        if (before == null) {
            owned.put(layer, declare(layer));
        }
        for (Weight weight : layer.weights()) {
            int index = indexOf(layer, weight.name);
            names.put(place.prefix + weight.name, index);
            frozen.set(index, place.frozen || frozen.get(index));
        }
        StringJoiner description = new StringJoiner(", ", nameOf(layer.getClass()) + "(", ")");
        for (RecordComponent component : components) {
            description.add(walkValue(valueOf(layer, component), place.of(layer, component)));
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

    private String walkValue(Object value, Place place) {
        if (value instanceof List<?> parts) {
            StringJoiner list = new StringJoiner(", ", "[", "]");
            for (int i = 0; i < parts.size(); i++) {
                list.add(walkValue(parts.get(i), place.at(i)));
            }
            return list.toString();
        }
        return value instanceof Layer part ? walk(part, place) : value.toString();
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
