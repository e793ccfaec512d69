package io.chagres.ml;

import static io.chagres.ml.internal.train.Objective.BINARY;
import static io.chagres.ml.internal.train.Objective.BUILT_IN;
import static io.chagres.ml.internal.train.Objective.CLASSES;
import static io.chagres.ml.internal.train.Objective.CUSTOM;
import static io.chagres.ml.internal.train.Objective.HUBER;

import io.chagres.ml.internal.predict.Outputs;
import io.chagres.ml.internal.train.FitSettings;
import io.chagres.ml.internal.train.Objective;
import io.chagres.ml.internal.train.Recipe;
import io.chagres.tensor.nn.BinaryCrossEntropy;
import io.chagres.tensor.nn.CrossEntropy;
import io.chagres.tensor.nn.Layer;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Loss;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.spark.ml.param.Param;
import org.jspecify.annotations.Nullable;

/** Reads an estimator's parameters into the values that training works with. */
final class EstimatorParams {
    private EstimatorParams() {}

    /** @throws IllegalArgumentException if the parameters contradict each other */
    static FitSettings read(NetworkEstimator from, @Nullable Loss customLoss) {
        Objective objective = objective(from, customLoss);
        return new FitSettings(
                recipe(from),
                objective,
                new FitSettings.Columns(
                        outputs(from).features(),
                        from.getOrDefault(from.labelCol()),
                        from.getOrDefault(from.weightCol()),
                        from.getOrDefault(from.validationIndicatorCol())),
                (int) from.getOrDefault(from.ranks()),
                from.isSet(from.rowMemory())
                        ? OptionalLong.of((long) from.getOrDefault(from.rowMemory()))
                        : OptionalLong.empty(),
                from.getOrDefault(from.initialWeights()),
                from.getOrDefault(from.checkpointPath()),
                (int) from.getOrDefault(from.checkpointInterval()),
                from.getOrDefault(from.resumeFrom()));
    }

    static Outputs outputs(NetworkEstimator from) {
        return Outputs.of(from, rule(from), false);
    }

    private static Recipe recipe(NetworkEstimator from) {
        String network = from.getOrDefault(from.network());
        int[] shape = from.get(from.featureShape()).getOrElse(() -> new int[0]);
        return new Recipe(
                shape.length == 0 ? network : Layers.describe(Layers.shaped(Layers.parse(network), shape)),
                from.getOrDefault(from.loss()),
                lossOptions(from).toString(),
                from.getOrDefault(from.optimizer()),
                (double) from.getOrDefault(from.learningRate()),
                (double) from.getOrDefault(from.momentum()),
                (double) from.getOrDefault(from.weightDecay()),
                (double) from.getOrDefault(from.clipNorm()),
                from.getOrDefault(from.schedule()),
                (int) from.getOrDefault(from.epochs()),
                (int) from.getOrDefault(from.batchSize()),
                (int) from.getOrDefault(from.patience()),
                (long) from.getOrDefault(from.seed()));
    }

    /** The parameters of built-in losses that differ from their defaults, as text. */
    private static Map<String, String> lossOptions(NetworkEstimator from) {
        Map<String, String> options = new TreeMap<>();
        for (Param<?> param :
                List.of(from.classWeights(), from.labelSmoothing(), from.ignoreIndex(), from.huberDelta())) {
            if (from.isSet(param) && !from.get(param).equals(from.getDefault(param))) {
                options.put(param.name(), Arrays.deepToString(new Object[] {from.getOrDefault(param)}));
            }
        }
        return options;
    }

    /** The prediction rule that is set, or else the one that suits the loss and the last layer. */
    private static String rule(NetworkEstimator from) {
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

    private static Objective objective(NetworkEstimator from, @Nullable Loss custom) {
        String name = from.getOrDefault(from.loss());
        Objective.requireKnown(name);
        Set<String> unused = new TreeSet<>(lossOptions(from).keySet());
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
}
