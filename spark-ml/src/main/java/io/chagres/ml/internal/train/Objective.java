package io.chagres.ml.internal.train;

import io.chagres.ml.internal.data.Cells;
import io.chagres.ml.internal.predict.Outputs;
import io.chagres.tensor.nn.Loss;
import io.chagres.tensor.nn.Metrics;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;

/**
 * A loss, with the labels that it takes.
 *
 * @param name that of a built-in loss, {@link #CUSTOM}, or the text of a traced one
 * @param ignored the label that does not count, or NaN
 * @param rule how a model trained with it predicts
 * @param probabilities whether the network gives those, and not logits
 */
public record Objective(String name, Loss loss, double ignored, String rule, boolean probabilities)
        implements Serializable {
    public static final String CUSTOM = "custom";
    public static final String CLASSES = "crossEntropy";
    public static final String BINARY = "binaryCrossEntropy";
    public static final String HUBER = "huber";
    public static final List<String> BUILT_IN = List.of("squared", "absolute", HUBER, CLASSES, BINARY);

    /** Throws {@link IllegalArgumentException} unless the parameter {@code loss} may have that value. */
    public static void requireKnown(String name) {
        if (name.contains("=")) {
            Loss _ = Loss.parse(name);
        } else if (!BUILT_IN.contains(name) && !name.equals(CUSTOM)) {
            throw new IllegalArgumentException(
                    "there is no loss '" + name + "'. Use " + String.join(", ", BUILT_IN) + ", or a function.");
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
