package io.chagres.tensor.nn;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A loss as text, which docs/training.md describes. It calls nothing but the {@link LossFunctions}. */
final class LossProgram implements Loss {
    private static final long serialVersionUID = 1L;
    private static final int LONGEST = 1 << 22;
    private static final Pattern STATEMENT = Pattern.compile("([A-Za-z_]\\w*+)\\s*+=\\s*+(\\w++)\\s*+\\(([^()]*+)\\)");
    private static final Pattern NUMBER = Pattern.compile("-?(Infinity|\\d++\\.?+\\d*+([eE][-+]?\\d++)?)");

    /** @param arguments the index of an earlier value, or a number */
    private record Statement(String text, String function, List<Number> arguments) implements Serializable {
        /** Whether its result has the mean of its first argument. */
        boolean keepsMean() {
            return function.equals("mean") || function.equals("real");
        }
    }

    private final Statement[] statements;

    LossProgram(String text) {
        if (text.length() > LONGEST) {
            throw new IllegalArgumentException(
                    "the loss has " + text.length() + " characters, but the most is " + LONGEST);
        }
        Map<String, Integer> names = new HashMap<>(Map.of("prediction", 0, "target", 1));
        List<Statement> found = new ArrayList<>();
        for (String line : text.replace('\uFEFF', ' ').replace('\u00A0', ' ').split("[;\\n\\r]", -1)) {
            if (line.isBlank()) {
                continue;
            }
            Matcher parts = STATEMENT.matcher(line.strip());
            if (!parts.matches()) {
                throw wrong(line, "it must look like a = subtract(prediction, target)");
            }
            List<Number> arguments = Stream.of(parts.group(3).split(",", -1))
                    .map(word -> argument(line, word.strip(), names))
                    .toList();
            String flaw = LossFunctions.flaw(
                    parts.group(2),
                    arguments.stream().map(one -> one instanceof Double).toList());
            if (flaw != null) {
                throw wrong(line, flaw);
            }
            names.put(parts.group(1), found.size() + 2);
            found.add(new Statement(line.strip(), parts.group(2), arguments));
        }
        if (found.isEmpty()) {
            throw wrong(text, "it needs one or more statements");
        }
        statements = found.toArray(Statement[]::new);
    }

    private static Number argument(String line, String word, Map<String, Integer> names) {
        Integer earlier = names.get(word);
        if (earlier != null) {
            return earlier;
        }
        if (!NUMBER.matcher(word).matches()) {
            throw wrong(line, "'" + shortened(word) + "' is neither a number nor the name of an earlier value");
        }
        return Double.valueOf(word);
    }

    private static String shortened(String text) {
        return text.length() > 200 ? text.substring(0, 200) + "..." : text;
    }

    private static IllegalArgumentException wrong(String line, String why) {
        return new IllegalArgumentException("the loss has '" + shortened(line.strip()) + "', but " + why);
    }

    @Override
    public Tensor of(Tensor prediction, Tensor target) {
        return evaluate(prediction, target).getLast().tensor();
    }

    /** The values of the rows, if all that it does at last is to take their mean. The rows can then have weights. */
    Tensor beforeMean(Tensor prediction, Tensor target) {
        List<LossFunctions.Value> values = evaluate(prediction, target);
        int index = values.size() - 1;
        while (index >= 2 && !values.get(index).byRow() && statements[index - 2].keepsMean()) {
            index = statements[index - 2].arguments.getFirst().intValue();
        }
        return (values.get(index).byRow() ? values.get(index) : values.getLast()).tensor();
    }

    private List<LossFunctions.Value> evaluate(Tensor prediction, Tensor target) {
        DType dtype = Composite.real(prediction.dtype());
        List<LossFunctions.Value> values =
                new ArrayList<>(List.of(LossFunctions.Value.ofRows(prediction), LossFunctions.Value.ofRows(target)));
        for (Statement statement : statements) {
            List<LossFunctions.Value> arguments = statement.arguments.stream()
                    .map(one -> one instanceof Integer index
                            ? values.get(index)
                            : LossFunctions.Value.ofNumber(one.doubleValue(), dtype))
                    .toList();
            try {
                values.add(LossFunctions.apply(statement.function, arguments, dtype));
            } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
                throw new IllegalArgumentException(
                        "the loss fails at '" + shortened(statement.text) + "' for a prediction of "
                                + Arrays.toString(prediction.shape()) + " and a target of "
                                + Arrays.toString(target.shape()) + ": " + e.getMessage(),
                        e);
            }
        }
        return values;
    }
}
