package io.chagres.ml;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamValidators;
import org.apache.spark.ml.param.Params;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The columns that {@code transform} adds, and the parameters that the estimator and the model share. An empty name
 * leaves a column out.
 *
 * @param rule how the prediction follows from the network's output
 */
record Outputs(String features, String raw, String prediction, String rule) implements Serializable {
    static final String ARGMAX = "argmax";
    static final String POSITIVE = "positive";
    static final String VALUE = "value";

    static Param<String> featuresCol(Params owner) {
        return new Param<>(owner, "featuresCol", "the input: a vector, an array of numbers or a number");
    }

    static Param<String> rawPredictionCol(Params owner) {
        return new Param<>(owner, "rawPredictionCol", "the network's output as a vector; empty for none");
    }

    static Param<String> predictionCol(Params owner) {
        return new Param<>(owner, "predictionCol", "the predicted class or value; empty for none");
    }

    static Param<String> predictionRule(Params owner) {
        return new Param<>(
                owner,
                "predictionRule",
                "argmax (the largest output's index), positive (1 if the one output is above 0) or value (the one output)",
                ParamValidators.inArray(new ArrayList<>(List.of(ARGMAX, POSITIVE, VALUE))));
    }

    static void setDefaults(Params owner) {
        owner.setDefault(featuresCol(owner), "features");
        owner.setDefault(rawPredictionCol(owner), "rawPrediction");
        owner.setDefault(predictionCol(owner), "prediction");
        owner.setDefault(predictionRule(owner), VALUE);
    }

    static Outputs of(Params owner) {
        return new Outputs(
                owner.getOrDefault(featuresCol(owner)),
                owner.getOrDefault(rawPredictionCol(owner)),
                owner.getOrDefault(predictionCol(owner)),
                owner.getOrDefault(predictionRule(owner)));
    }

    StructType schema(String operation, StructType input) {
        Cells _ = Cells.of(operation, input, features);
        StructType schema = input;
        if (!raw.isEmpty()) {
            schema = schema.add(unused(operation, schema, raw), SQLDataTypes.VectorType());
        }
        return prediction.isEmpty() ? schema : schema.add(unused(operation, schema, prediction), DataTypes.DoubleType);
    }

    private static String unused(String operation, StructType schema, String name) {
        if (schema.getFieldIndex(name).isDefined()) {
            throw new IllegalArgumentException(operation + ": there is a column '" + name
                    + "' already. Drop it, or set another predictionCol or rawPredictionCol.");
        }
        return name;
    }

    /** Neighbours of one length are one matrix. A null feature gives nulls. */
    List<Row> append(List<Row> rows, int column, Cells cells, Predictor predictor) {
        List<double[]> inputs = rows.stream()
                .filter(row -> !row.isNullAt(column))
                .map(row -> cells.readFinite(row.get(column)))
                .toList();
        List<double[]> outputs = new ArrayList<>();
        for (int end = 1; end <= inputs.size(); end++) {
            if (end == inputs.size() || inputs.get(end).length != inputs.get(end - 1).length) {
                outputs.addAll(predictor.predict(inputs.subList(outputs.size(), end), cells));
            }
        }
        List<Row> results = new ArrayList<>();
        int next = 0;
        for (Row row : rows) {
            results.add(append(row, row.isNullAt(column) ? null : outputs.get(next++)));
        }
        return results;
    }

    private Row append(Row row, double @Nullable [] output) {
        List<@Nullable Object> cells = new ArrayList<>(row.size() + 2);
        for (int i = 0; i < row.size(); i++) {
            cells.add(row.get(i));
        }
        if (!raw.isEmpty()) {
            // MLlib's evaluators expect a margin for each of two classes.
            boolean margin = output != null && output.length == 1 && rule.equals(POSITIVE);
            cells.add(output == null ? null : margin ? Vectors.dense(-output[0], output[0]) : Vectors.dense(output));
        }
        if (!prediction.isEmpty()) {
            cells.add(output == null ? null : decide(output));
        }
        return RowFactory.create(cells.toArray());
    }

    private double decide(double[] output) {
        if (rule.equals(ARGMAX)) {
            return Vectors.dense(output).argmax();
        }
        if (output.length != 1) {
            throw new IllegalArgumentException("transform: the prediction rule '" + rule + "' needs one output, but the"
                    + " network has " + output.length + ". Set the rule to argmax, or predictionCol to \"\".");
        }
        return rule.equals(VALUE) ? output[0] : output[0] > 0 ? 1 : 0;
    }
}
