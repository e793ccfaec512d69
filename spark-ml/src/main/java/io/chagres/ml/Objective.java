package io.chagres.ml;

import io.chagres.tensor.nn.BinaryCrossEntropy;
import io.chagres.tensor.nn.CrossEntropy;
import io.chagres.tensor.nn.Layer;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Loss;
import io.chagres.tensor.nn.Metrics;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.spark.ml.param.Param;
import org.jspecify.annotations.Nullable;

/**
 * A loss, with the labels that it takes.
 *
 * @param name that of a built-in loss, {@link #CUSTOM}, or the text of a traced one
 * @param ignored the label that does not count, or NaN
 * @param rule how a model trained with it predicts
 * @param probabilities whether the network gives those, and not logits
 */
record Objective(String name, Loss loss, double ignored, String rule, boolean probabilities) implements Serializable {
    static final String CUSTOM = "custom";
    private static final String CLASSES = "crossEntropy";
    private static final String BINARY = "binaryCrossEntropy";
    private static final String HUBER = "huber";
    private static final List<String> BUILT_IN = List.of("squared", "absolute", HUBER, CLASSES, BINARY);

    /** @throws IllegalArgumentException unless the parameter {@code loss} may have that value */
    static void requireKnown(String name) {
        if (name.contains("=")) {
            Loss _ = Loss.parse(name);
        } else if (!BUILT_IN.contains(name) && !name.equals(CUSTOM)) {
            throw new IllegalArgumentException(
                    "there is no loss '" + name + "'. Use " + String.join(", ", BUILT_IN) + ", or a function.");
        }
    }

    /** The parameters of built-in losses that differ from their defaults, as text. */
    static Map<String, String> options(NetworkEstimator from) {
        Map<String, String> options = new TreeMap<>();
        for (Param<?> param :
                List.of(from.classWeights(), from.labelSmoothing(), from.ignoreIndex(), from.huberDelta())) {
            if (from.isSet(param) && !from.get(param).equals(from.getDefault(param))) {
                options.put(param.name(), Arrays.deepToString(new Object[] {from.getOrDefault(param)}));
            }
        }
        return options;
    }

    /** The one that is set, or else that which suits the loss and the last layer. */
    static String rule(NetworkEstimator from) {
        String name = from.isDefined(from.loss()) ? from.getOrDefault(from.loss()) : "";
        if (from.isSet(from.predictionRule())) {
            return from.getOrDefault(from.predictionRule());
        }
        boolean softmax = from.isDefined(from.network())
                && !BUILT_IN.contains(name)
                && last(from).equals(Layers.softmax());
        return name.equals(CLASSES) || softmax
                ? Outputs.ARGMAX
                : name.equals(BINARY) ? Outputs.POSITIVE : Outputs.VALUE;
    }

    private static Layer last(NetworkEstimator from) {
        return Layers.last(Layers.parse(from.getOrDefault(from.network())));
    }

    static Objective of(NetworkEstimator from, @Nullable Loss custom) {
        String name = from.getOrDefault(from.loss());
        requireKnown(name);
        Set<String> unused = new TreeSet<>(options(from).keySet());
        unused.removeAll(
                switch (name) {
                    case CLASSES -> Set.of("classWeights", "labelSmoothing", "ignoreIndex");
                    case BINARY -> Set.of("classWeights", "labelSmoothing");
                    case HUBER -> Set.of("huberDelta");
                    default -> Set.<String>of();
                });
        if (!unused.isEmpty()) {
            throw new IllegalArgumentException("fit: " + (BUILT_IN.contains(name) ? name : "a custom loss")
                    + " does not use " + unused + ". Unset that.");
        }
        Layer last = last(from);
        Loss loss = switch (name) {
            case "squared" -> Loss.squared();
            case "absolute" -> Loss.absolute();
            case HUBER -> Loss.huber((double) from.getOrDefault(from.huberDelta()));
            case CLASSES -> crossEntropy(from, last.equals(Layers.softmax()));
            case BINARY -> binary(from, Outputs.areProbabilities(last));
            case CUSTOM -> sendable(custom);
            default -> Loss.parse(name);
        };
        double ignored = from.isSet(from.ignoreIndex()) ? (int) from.getOrDefault(from.ignoreIndex()) : Double.NaN;
        return new Objective(name, loss, ignored, rule(from), Outputs.areProbabilities(last));
    }

    private static double[] classWeights(NetworkEstimator from) {
        return from.get(from.classWeights()).getOrElse(() -> new double[0]);
    }

    private static Loss crossEntropy(NetworkEstimator from, boolean probabilities) {
        CrossEntropy loss = (probabilities ? new CrossEntropy().fromProbabilities() : new CrossEntropy())
                .withClassWeights(classWeights(from))
                .withLabelSmoothing((double) from.getOrDefault(from.labelSmoothing()));
        return from.isSet(from.ignoreIndex())
                ? loss.withIgnoredIndex((int) from.getOrDefault(from.ignoreIndex()))
                : loss;
    }

    private static Loss binary(NetworkEstimator from, boolean probabilities) {
        double[] given = classWeights(from);
        double[] weights = given.length == 0 ? new double[] {1, 1} : given;
        if (weights.length != 2) {
            throw new IllegalArgumentException(
                    "fit: " + BINARY + " needs two classWeights, not " + Arrays.toString(given));
        }
        BinaryCrossEntropy onLogits =
                Loss.binaryCrossEntropy(weights[0], weights[1], (double) from.getOrDefault(from.labelSmoothing()));
        return probabilities ? onLogits.fromProbabilities() : onLogits;
    }

    private static Loss sendable(@Nullable Loss loss) {
        if (loss == null) {
            throw new IllegalArgumentException(
                    "fit: the loss is a custom one, which a saved estimator does not hold. Call setLoss with it.");
        }
        try (ObjectOutputStream out = new ObjectOutputStream(OutputStream.nullOutputStream())) {
            out.writeObject(loss);
            return loss;
        } catch (IOException e) {
            throw new IllegalArgumentException(
                    "fit: the loss cannot be sent to the executors, because it captures a " + e.getMessage()
                            + ", which is not Serializable. Copy the values that it needs into local variables.",
                    e);
        }
    }

    boolean isBuiltIn() {
        return BUILT_IN.contains(name);
    }

    /** Empty ones, of the kind that suits the rule. */
    Metrics metrics() {
        Metrics metrics = switch (rule) {
            case Outputs.ARGMAX -> Metrics.ofClasses();
            case Outputs.POSITIVE -> Metrics.ofBinary();
            default -> Metrics.ofValues();
        };
        return probabilities ? metrics.fromProbabilities() : metrics;
    }

    /** The shape of one row's labels. In a column they are flat, and list in C order what the network's row gives. */
    List<Long> labelShape(long[] output, long labels) {
        List<Long> shape = Arrays.stream(output).skip(1).boxed().toList();
        if (labels != product(shape) && name.equals(CLASSES) && !shape.isEmpty()) {
            shape = List.copyOf(shape.subList(0, shape.size() - 1));
        }
        return labels == product(shape) ? shape : List.of(labels);
    }

    private static long product(List<Long> shape) {
        return shape.stream().reduce(1L, Math::multiplyExact);
    }

    /** Refuses a label that is out of range for a network with that many outputs for each. */
    void check(double label, long classes, Cells column) {
        if (name.equals(CLASSES) && label != ignored && (label < 0 || label >= classes || label != Math.rint(label))) {
            throw column.wrong("has the label " + label + ", but the network's " + classes + " outputs take whole"
                    + " numbers from 0 to " + (classes - 1) + ". Number the classes from 0, as StringIndexer does, or"
                    + " widen the last layer");
        }
        if (name.equals(BINARY) && (label < 0 || label > 1)) {
            throw column.wrong("has the label " + label + ", but " + name + " takes 0 to 1. Map the labels to 0 and 1");
        }
    }
}
