package io.chagres.ml.internal.predict;

import io.chagres.ml.internal.data.Cells;
import io.chagres.ml.internal.models.SavedStage;
import io.chagres.ml.internal.sql.FunctionCall;
import io.chagres.ml.internal.sql.RowFunction;
import io.chagres.tensor.nn.Layer;
import io.chagres.tensor.nn.Layers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.VectorUDT;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamValidators;
import org.apache.spark.ml.param.Params;
import org.apache.spark.ml.param.StringArrayParam;
import org.apache.spark.ml.util.DefaultParamsReader;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * The columns that {@code transform} adds, and the parameters that the estimator and the model share. An empty name
 * leaves a column out.
 *
 * @param rule how the prediction follows from the network's output
 * @param probabilities whether that output is probabilities, and not logits
 */
public record Outputs(
        List<String> features, String raw, String probability, String prediction, String rule, boolean probabilities) {
    public static final String ARGMAX = "argmax";
    public static final String POSITIVE = "positive";
    public static final String VALUE = "value";

    public static Param<String> featuresCol(Params owner) {
        return new Param<>(owner, "featuresCol", "the input: a vector, an array of numbers or a number");
    }

    public static StringArrayParam featuresCols(Params owner) {
        return new StringArrayParam(
                owner, "featuresCols", "a column for each of several inputs, in place of featuresCol");
    }

    public static Param<String> probabilityCol(Params owner) {
        return new Param<>(owner, "probabilityCol", "a classifier's probability of each class; empty for none");
    }

    public static boolean areProbabilities(Layer last) {
        return last.equals(Layers.softmax()) || last.equals(Layers.sigmoid());
    }

    /** Release 0.1.0 saved no {@code probabilityCol}. Its stages must not add that column, which their pipeline may already have. */
    public static void keepSavedColumns(Params owner, DefaultParamsReader.Metadata saved) {
        if (!SavedStage.parameters(saved).containsKey("probabilityCol")) {
            owner.set(probabilityCol(owner), "");
        }
    }

    public static Param<String> rawPredictionCol(Params owner) {
        return new Param<>(owner, "rawPredictionCol", "the network's output as a vector; empty for none");
    }

    public static Param<String> predictionCol(Params owner) {
        return new Param<>(owner, "predictionCol", "the predicted class or value; empty for none");
    }

    public static Param<String> predictionRule(Params owner) {
        return new Param<>(
                owner,
                "predictionRule",
                "argmax (the largest output's index), positive (1 if the one output is above 0) or value (the one output)",
                ParamValidators.inArray(new ArrayList<>(List.of(ARGMAX, POSITIVE, VALUE))));
    }

    public static void setDefaults(Params owner) {
        owner.setDefault(featuresCol(owner), "features");
        owner.setDefault(rawPredictionCol(owner), "rawPrediction");
        owner.setDefault(probabilityCol(owner), "probability");
        owner.setDefault(predictionCol(owner), "prediction");
        owner.setDefault(predictionRule(owner), VALUE);
    }

    public static Outputs of(Params owner, String rule, boolean probabilities) {
        String[] several = owner.get(featuresCols(owner)).getOrElse(() -> new String[0]);
        if (several.length > 0 && owner.isSet(featuresCol(owner))) {
            throw new IllegalArgumentException("both featuresCol and featuresCols are set. Set only one of them.");
        }
        return new Outputs(
                several.length > 0 ? List.of(several) : List.of(owner.getOrDefault(featuresCol(owner))),
                owner.getOrDefault(rawPredictionCol(owner)),
                rule.equals(VALUE) ? "" : owner.getOrDefault(probabilityCol(owner)),
                owner.getOrDefault(predictionCol(owner)),
                rule,
                probabilities);
    }

    public List<Cells> inputs(String operation, StructType input) {
        return features.stream().map(name -> Cells.of(operation, input, name)).toList();
    }

    public StructType schema(String operation, StructType input) {
        List<Cells> _ = inputs(operation, input);
        StructType schema = input;
        if (!raw.isEmpty()) {
            schema = schema.add(unused(operation, schema, raw), SQLDataTypes.VectorType());
        }
        if (!probability.isEmpty()) {
            schema = schema.add(unused(operation, schema, probability), SQLDataTypes.VectorType());
        }
        return prediction.isEmpty() ? schema : schema.add(unused(operation, schema, prediction), DataTypes.DoubleType);
    }

    private static String unused(String operation, StructType schema, String name) {
        if (schema.getFieldIndex(name).isDefined()) {
            throw new IllegalArgumentException(operation + ": there is a column '" + name
                    + "' already. Drop it, or set another predictionCol, probabilityCol or rawPredictionCol.");
        }
        return name;
    }

    /** The new columns, from the network's output. */
    public List<Column> columns(Expression output) {
        List<Column> columns = new ArrayList<>();
        if (!raw.isEmpty()) {
            columns.add(ExpressionUtils.column(new FunctionCall(output, new Scores(rule, probabilities, false)))
                    .as(raw));
        }
        if (!probability.isEmpty()) {
            columns.add(ExpressionUtils.column(new FunctionCall(output, new Scores(rule, probabilities, true)))
                    .as(probability));
        }
        if (!prediction.isEmpty()) {
            columns.add(ExpressionUtils.column(new FunctionCall(output, new Prediction(rule, probabilities ? 0.5 : 0)))
                    .as(prediction));
        }
        return columns;
    }

    /** @param normalized whether it is the probability, and not the raw prediction */
    private record Scores(String rule, boolean probabilities, boolean normalized) implements RowFunction {
        private static final VectorUDT VECTORS = new VectorUDT();

        @Override
        public String name() {
            return normalized ? "probability" : "raw_prediction";
        }

        @Override
        public DataType resultType() {
            return VECTORS;
        }

        @Override
        public Object apply(Object value, DataType type) {
            double[] output = ((ArrayData) value).toDoubleArray();
            if (normalized && !probabilities) {
                normalize(output);
            }
            // MLlib's evaluators expect a score for each of two classes.
            boolean pair = output.length == 1 && rule.equals(POSITIVE);
            double whole = normalized || probabilities ? 1 : -0.0;
            return VECTORS.serialize(pair ? Vectors.dense(whole - output[0], output[0]) : Vectors.dense(output));
        }

        private void normalize(double[] logits) {
            if (rule.equals(POSITIVE)) {
                Arrays.setAll(logits, i -> 1 / (1 + StrictMath.exp(-logits[i])));
                return;
            }
            double largest = Arrays.stream(logits).max().orElse(0);
            Arrays.setAll(logits, i -> logits[i] == largest ? 1 : StrictMath.exp(logits[i] - largest));
            double sum = Arrays.stream(logits).sum();
            Arrays.setAll(logits, i -> logits[i] / sum);
        }
    }

    private record Prediction(String rule, double threshold) implements RowFunction {
        @Override
        public String name() {
            return rule;
        }

        @Override
        public DataType resultType() {
            return DataTypes.DoubleType;
        }

        @Override
        public Object apply(Object value, DataType type) {
            return decide(((ArrayData) value).toDoubleArray());
        }

        private double decide(double[] output) {
            if (output.length != 1 && !rule.equals(ARGMAX)) {
                throw new IllegalArgumentException("transform: the prediction rule '" + rule + "' needs one output, but"
                        + " the network has " + output.length + ". Set the rule to argmax, or predictionCol to \"\".");
            }
            for (double one : output) {
                if (Double.isNaN(one)) {
                    return one; // Any class would be a guess.
                }
            }
            return switch (rule) {
                case ARGMAX -> Vectors.dense(output).argmax();
                case POSITIVE -> output[0] > threshold ? 1 : 0;
                default -> output[0];
            };
        }
    }
}
