package io.chagres.tensor.internal.matmul;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;

import io.chagres.tensor.Tensor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The subscripts of an einsum, as a label for each axis of each operand and of the result. A letter's label is its code.
 * The axes of an ellipsis count down to -1, so that they line up from the right.
 */
record Subscripts(List<List<Integer>> inputs, List<Integer> output) {
    private static final String ELLIPSIS = "...";

    static Subscripts parse(String text, List<Tensor> operands) {
        String[] sides = text.replaceAll("\\s", "").split("->", -1);
        String[] terms = sides[0].split(",", -1);
        if (sides.length > 2 || terms.length != operands.size()) {
            throw wrong(text, "must have a term for each of the " + operands.size() + " tensors, and at most one ->");
        }
        List<List<Integer>> inputs = new ArrayList<>();
        int widest = 0;
        for (String term : terms) {
            Tensor operand = operands.get(inputs.size());
            int unnamed = operand.ndim() - letters(text, term).length();
            if (unnamed < 0 || (unnamed > 0 && !term.contains(ELLIPSIS))) {
                throw wrong(text, "has '" + term + "' for the shape " + layoutOf(operand));
            }
            inputs.add(labels(term, unnamed));
            widest = Math.max(widest, unnamed);
        }
        List<Integer> all = inputs.stream().flatMap(List::stream).toList();
        if (sides.length == 1) {
            return new Subscripts(
                    inputs,
                    all.stream()
                            .filter(label -> label < 0 || Collections.frequency(all, label) == 1)
                            .distinct()
                            .sorted()
                            .toList());
        }
        if (letters(text, sides[1]).equals(sides[1]) && widest > 0) {
            throw wrong(text, "needs ... in its result, for the axes that have no letter");
        }
        List<Integer> output = labels(sides[1], widest);
        if (!all.containsAll(output) || Set.copyOf(output).size() < output.size()) {
            throw wrong(text, "has a letter in its result twice, or one that no tensor has");
        }
        return new Subscripts(inputs, output);
    }

    private static String letters(String text, String term) {
        if (!term.matches("[A-Za-z]*+(\\.\\.\\.)?[A-Za-z]*+")) {
            throw wrong(text, "has '" + term + "', but a term is letters with at most one ...");
        }
        return term.replace(ELLIPSIS, "");
    }

    private static List<Integer> labels(String term, int unnamed) {
        return term.replace(ELLIPSIS, ".")
                .chars()
                .flatMap(letter -> letter == '.' ? IntStream.range(-unnamed, 0) : IntStream.of(letter))
                .boxed()
                .toList();
    }

    /** A label as a message shows it. */
    static String name(int label) {
        return label < 0 ? ELLIPSIS : Character.toString(label);
    }

    private static IllegalArgumentException wrong(String text, String why) {
        return new IllegalArgumentException("einsum: '" + text + "' " + why);
    }
}
