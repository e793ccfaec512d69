package io.chagres.tensor;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Scope;
import io.chagres.tensor.io.Npz;
import io.chagres.tensor.linalg.Linalg;
import io.chagres.testing.Project;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Replays what native-build/reference/make-cases.py recorded, which also describes the names. */
class NumPyCasesTest {
    private static final String INEXACT = "pow|exp.*|log(|1p|2|10|addexp)|a?(sin|cos|tan)h?|atan2|hypot";
    private static final String ACCUMULATED = "mean|var|std|.*oftmax|logsumexp|matmul|Linalg.*";

    @Test
    void everyRecordedResultComesOut() throws ReflectiveOperationException {
        try (Scope scope = Scope.open()) {
            Map<String, Tensor> arrays =
                    Npz.read(Project.root().resolve("tensor-core/src/test/resources/numpy/cases.npz"));
            List<String> failures = new ArrayList<>();
            for (Map.Entry<String, Tensor> entry : arrays.entrySet()) {
                List<String> words = List.of(entry.getKey().split(" ", -1));
                String flaw = words.size() == 1 ? "" : compare(words.getFirst(), call(words, arrays), entry.getValue());
                if (!flaw.isEmpty()) {
                    failures.add(entry.getKey() + ": " + flaw + "\n");
                }
            }
            assertThat(arrays.size()).isGreaterThan(1000);
            assertThat(failures).isEmpty();
        }
    }

    private static Tensor call(List<String> words, Map<String, Tensor> arrays) throws ReflectiveOperationException {
        boolean linalg = words.getFirst().startsWith("Linalg.");
        boolean part = words.getLast().startsWith("#");
        Object[] arguments = words.subList(linalg ? 1 : 2, words.size() - (part ? 1 : 0)).stream()
                .map(word -> arrays.containsKey(word) ? arrays.get(word) : literal(word))
                .toArray();
        Method method = Arrays.stream((linalg ? Linalg.class : Tensor.class).getMethods())
                .filter(each -> each.getName().equals(words.getFirst().replace("Linalg.", "")))
                .filter(each -> each.getParameterCount() == arguments.length)
                .filter(each -> IntStream.range(0, arguments.length)
                        .allMatch(i -> MethodType.methodType(each.getParameterTypes()[i])
                                .wrap()
                                .returnType()
                                .isInstance(arguments[i])))
                .findFirst()
                .orElseThrow();
        Object result = method.invoke(arrays.get(words.get(1)), arguments);
        return (Tensor)
                (part
                        ? result.getClass()
                                .getRecordComponents()[
                                Integer.parseInt(words.getLast().substring(1))]
                                .getAccessor()
                                .invoke(result)
                        : result);
    }

    private static Object literal(String word) {
        String rest = word.substring(1);
        return switch (word.charAt(0)) {
            case 'i' -> Integer.valueOf(rest);
            case 'l' -> Long.valueOf(rest);
            case 'd' -> Double.valueOf(rest);
            default ->
                rest.isEmpty()
                        ? new int[0]
                        : Arrays.stream(rest.split(",", -1))
                                .mapToInt(Integer::parseInt)
                                .toArray();
        };
    }

    private static String compare(String operation, Tensor actual, Tensor expected) {
        if (actual.dtype() != expected.dtype() || !Arrays.equals(actual.shape(), expected.shape())) {
            return actual.dtype() + Arrays.toString(actual.shape()) + " for " + expected.dtype()
                    + Arrays.toString(expected.shape());
        }
        if (!actual.dtype().isFloating()) {
            int at = Arrays.mismatch(actual.toLongArray(), expected.toLongArray());
            return at < 0 ? "" : actual.toLongArray()[at] + " for " + expected.toLongArray()[at] + " at " + at;
        }
        double epsilon = Math.scalb(2.0, -actual.dtype().digits);
        double[] ours = actual.toDoubleArray();
        double[] theirs = expected.toDoubleArray();
        for (int i = 0; i < ours.length; i++) {
            double allowed = operation.matches(ACCUMULATED)
                    ? (operation.matches("Linalg.*|matmul") ? 1000 : 8) * epsilon * (Math.abs(theirs[i]) + 0.1)
                    : operation.matches(INEXACT) ? 3 * epsilon * Math.abs(theirs[i]) : 0;
            // Which zero is the larger, and the sign of a sum of zeros, are left open by the standard.
            boolean anyZero = operation.matches("m..imum|sum|cumulativeSum") && ours[i] == theirs[i];
            if (Double.compare(ours[i], theirs[i]) != 0 && !anyZero && !(Math.abs(ours[i] - theirs[i]) < allowed)) {
                return ours[i] + " for " + theirs[i] + " at " + i;
            }
        }
        return "";
    }
}
