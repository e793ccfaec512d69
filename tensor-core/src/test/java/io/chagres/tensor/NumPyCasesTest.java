package io.chagres.tensor;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Scope;
import io.chagres.tensor.io.Npz;
import io.chagres.tensor.linalg.Linalg;
import io.chagres.testing.Project;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Replays what native-build/reference/make-cases.py and make-functions.py recorded, on contiguous inputs and on
 * scattered views. The scripts describe the names. */
class NumPyCasesTest {
    private static final String INEXACT = "pow|exp.*|log(|1p|2|10|addexp)|a?(sin|cos|tan)h?|atan2|hypot|erf";
    private static final String ACCUMULATED = "(keepdims.)?(mean|var|std)|quantile|.*oftmax|logsumexp|matmul|Linalg.*";

    @ParameterizedTest
    @ValueSource(strings = {"cases.npz", "functions.npz"})
    void everyRecordedResultComesOut(String file) throws ReflectiveOperationException {
        try (Scope scope = Scope.open()) {
            Map<String, Tensor> arrays =
                    Npz.read(Project.root().resolve("tensor-core/src/test/resources/numpy/" + file));
            assertThat(arrays.size()).isGreaterThan(1000);
            assertThat(failures(arrays, 0)).isEmpty();
        }
    }

    /** @param tolerance the relative error that a floating result may have on top of its operation's own */
    static List<String> failures(Map<String, Tensor> arrays, double tolerance) throws ReflectiveOperationException {
        SplittableRandom random = new SplittableRandom(1);
        List<String> failures = new ArrayList<>();
        for (Map.Entry<String, Tensor> entry : arrays.entrySet()) {
            List<String> words = List.of(entry.getKey().split(" ", -1));
            if (words.size() == 1) {
                continue;
            }
            for (Function<String, Tensor> inputs :
                    List.<Function<String, Tensor>>of(arrays::get, name -> scattered(random, arrays.get(name)))) {
                String flaw;
                try (Scope temporary = Scope.open()) {
                    flaw = compare(words.getFirst(), call(words, arrays.keySet(), inputs), entry.getValue(), tolerance);
                } catch (InvocationTargetException e) {
                    flaw = e.getCause().toString();
                }
                if (!flaw.isEmpty()) {
                    failures.add(entry.getKey() + ": " + flaw + "\n");
                    break;
                }
            }
        }
        return failures;
    }

    /** The same values in a view that is permuted, stepped and now and then reversed. */
    private static Tensor scattered(SplittableRandom random, Tensor values) {
        int[] order = Samples.permutation(random, values.ndim());
        long[] stored = new long[order.length + 1];
        stored[order.length] = 2;
        IntStream.range(0, order.length).forEach(axis -> stored[order[axis]] = values.size(axis));
        Tensor view = Tensor.ones(values.dtype(), stored).select(-1, 1).permute(order);
        view = random.nextBoolean() ? view.flip() : view;
        view.copyFrom(values);
        return view;
    }

    private static Tensor call(List<String> words, Set<String> names, Function<String, Tensor> inputs)
            throws ReflectiveOperationException {
        String[] name = words.getFirst().split("\\.", -1);
        boolean isStatic = name[0].matches("Linalg|Tensor");
        Object receiver =
                isStatic ? null : name.length > 1 ? inputs.apply(words.get(1)).keepdims() : inputs.apply(words.get(1));
        boolean part = words.getLast().startsWith("#");
        Object[] arguments = words.subList(isStatic ? 1 : 2, words.size() - (part ? 1 : 0)).stream()
                .map(word -> names.contains(word) ? inputs.apply(word) : literal(word, inputs))
                .toArray();
        Class<?> owner = !isStatic ? receiver.getClass() : name[0].equals("Linalg") ? Linalg.class : Tensor.class;
        Method method = Arrays.stream(owner.getMethods())
                .filter(each -> each.getName().equals(name[name.length - 1]))
                .filter(each -> each.getParameterCount() == arguments.length)
                .filter(each -> IntStream.range(0, arguments.length)
                        .allMatch(i -> MethodType.methodType(each.getParameterTypes()[i])
                                .wrap()
                                .returnType()
                                .isInstance(arguments[i])))
                .findFirst()
                .orElseThrow();
        Object result = method.invoke(receiver, arguments);
        if (!part) {
            return (Tensor) result;
        }
        int position = Integer.parseInt(words.getLast().substring(1));
        return (Tensor)
                (result instanceof List<?> list
                        ? list.get(position)
                        : result.getClass()
                                .getRecordComponents()[position]
                                .getAccessor()
                                .invoke(result));
    }

    private static Object literal(String word, Function<String, Tensor> inputs) {
        String rest = word.substring(1);
        Stream<String> items = rest.isEmpty() ? Stream.of() : Stream.of(rest.split(",", -1));
        return switch (word.charAt(0)) {
            case 'i' -> Integer.valueOf(rest);
            case 'l' -> Long.valueOf(rest);
            case 'd' -> Double.valueOf(rest);
            case 'z' -> Boolean.valueOf(rest);
            case 's' -> rest;
            case 'p' -> Padding.valueOf(rest);
            case 'L' -> items.mapToLong(Long::parseLong).toArray();
            case 'D' -> items.mapToDouble(Double::parseDouble).toArray();
            case 't' -> items.map(inputs).toArray(Tensor[]::new);
            case 'T' -> items.map(inputs).toList();
            default -> items.mapToInt(Integer::parseInt).toArray();
        };
    }

    private static String compare(String operation, Tensor actual, Tensor expected, double tolerance) {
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
                    ? (operation.matches("Linalg.*|matmul") && actual.dtype() == DType.FLOAT64 ? 1000 : 8)
                            * epsilon
                            * (Math.abs(theirs[i]) + 0.1)
                    : operation.matches(INEXACT) ? 3 * epsilon * Math.abs(theirs[i]) : 0;
            allowed += tolerance * (Math.abs(theirs[i]) + 1e-4);
            // Which zero is the larger, and the sign of a sum of zeros, are left open by the standard.
            boolean anyZero =
                    operation.matches("m..imum|.*sum|cumulativeSum|.*dot|unique.*|scatterAdd") && ours[i] == theirs[i];
            if (Double.compare(ours[i], theirs[i]) != 0 && !anyZero && !(Math.abs(ours[i] - theirs[i]) < allowed)) {
                return ours[i] + " for " + theirs[i] + " at " + i;
            }
        }
        return "";
    }
}
