package io.chagres.tensor.internal.matmul;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.elementwise.Copies;
import io.chagres.tensor.internal.layout.Shapes;
import io.chagres.tensor.internal.loops.Loops;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Sums of products over labelled axes: einsum, tensordot and vecdot. Two operands at a time become one batched matrix
 * product, and of more the pair that frees the most memory goes first.
 */
public final class Contraction {
    private static final long MOST_PRODUCTS_HELD = 1 << 19;

    private record Term(Tensor tensor, List<Integer> labels) {}

    private final String operation;
    private final List<Integer> output;
    private final Map<Integer, Long> sizes = new HashMap<>();
    private final List<Term> terms = new ArrayList<>();

    private Contraction(String operation, List<Integer> output) {
        this.operation = operation;
        this.output = output;
    }

    public static Tensor einsum(String subscripts, List<Tensor> operands) {
        return of("einsum", operands, Subscripts.parse(subscripts, operands));
    }

    public static Tensor tensordot(Tensor a, Tensor b, int count) {
        if (count < 0
                || count
                        > Math.min(
                                a.requireOpen("tensordot").ndim(),
                                b.requireOpen("tensordot").ndim())) {
            throw new IllegalArgumentException(
                    "tensordot: cannot sum over " + count + " axes of " + layoutOf(a) + " and " + layoutOf(b));
        }
        return tensordot(
                a,
                b,
                IntStream.range(-count, 0).toArray(),
                IntStream.range(0, count).toArray());
    }

    public static Tensor tensordot(Tensor a, Tensor b, int[] axesOfA, int[] axesOfB) {
        Shapes.mark("tensordot", axesOfA, layoutOf(a.requireOpen("tensordot")).shape);
        Shapes.mark("tensordot", axesOfB, layoutOf(b.requireOpen("tensordot")).shape);
        long[] summed = Arrays.stream(axesOfA).mapToLong(a::size).toArray();
        if (!Arrays.equals(summed, Arrays.stream(axesOfB).mapToLong(b::size).toArray())) {
            throw new IllegalArgumentException("tensordot: the axes " + Arrays.toString(axesOfA) + " of " + layoutOf(a)
                    + " and " + Arrays.toString(axesOfB) + " of " + layoutOf(b) + " differ in size");
        }
        List<Integer> left = range(0, a.ndim());
        List<Integer> right = range(a.ndim(), a.ndim() + b.ndim());
        List<Integer> output = range(0, a.ndim() + b.ndim());
        for (int i = 0; i < summed.length; i++) {
            Integer label = left.get(Math.floorMod(axesOfA[i], a.ndim()));
            output.removeAll(List.of(label, right.set(Math.floorMod(axesOfB[i], b.ndim()), label)));
        }
        return of("tensordot", List.of(a, b), new Subscripts(List.of(left, right), output));
    }

    public static Tensor vecdot(Tensor a, Tensor b, int axis) {
        Tensor left = a.requireOpen("vecdot").moveaxis(Shapes.axis("vecdot", axis, layoutOf(a).shape), -1);
        Tensor right = b.requireOpen("vecdot").moveaxis(Shapes.axis("vecdot", axis, layoutOf(b).shape), -1);
        if (left.size(-1) != right.size(-1)) {
            throw new IllegalArgumentException(
                    "vecdot: axis " + axis + " of " + layoutOf(a) + " and of " + layoutOf(b) + " differ in size");
        }
        List<Tensor> operands = List.of(left, right);
        return of("vecdot", operands, Subscripts.parse("...i,...i", operands));
    }

    private static List<Integer> range(int from, int to) {
        return new ArrayList<>(IntStream.range(from, to).boxed().toList());
    }

    private static Tensor of(String operation, List<Tensor> operands, Subscripts subscripts) {
        return Composite.of(operation, operands, () -> {
            DType dtype = DType.resultType(operands.stream().map(Tensor::dtype).toArray(DType[]::new));
            DType working = dtype.isFloating() ? Loops.computeType(dtype) : DType.INT64;
            Contraction contraction = new Contraction(operation, subscripts.output());
            List<Term> given = IntStream.range(0, operands.size())
                    .mapToObj(i -> new Term(
                            Composite.as(operands.get(i), working),
                            subscripts.inputs().get(i)))
                    .map(contraction::withoutRepeats)
                    .toList();
            given.forEach(contraction::measure);
            given.forEach(contraction::add);
            Tensor result = contraction.run();
            return operands.size() > 1 && dtype == working ? result.contiguous() : result.astype(dtype);
        });
    }

    /** Takes the diagonal wherever a label occurs twice. */
    private Term withoutRepeats(Term term) {
        for (int first = 0; first < term.labels.size(); first++) {
            Integer label = term.labels.get(first);
            int last = term.labels.lastIndexOf(label);
            if (last > first) {
                requireEqual(label, term.tensor.size(first), term.tensor.size(last));
                List<Integer> labels = new ArrayList<>(term.labels);
                labels.remove(/* index */ last);
                labels.add(labels.remove(/* index */ first));
                return withoutRepeats(new Term(
                        term.tensor.moveaxis(last, -1).moveaxis(first, -1).diagonal(), labels));
            }
        }
        return term;
    }

    private void measure(Term term) {
        for (int axis = 0; axis < term.labels.size(); axis++) {
            Integer label = term.labels.get(axis);
            long size = term.tensor.size(axis);
            if (size(label) == 1) {
                sizes.put(label, size);
            } else if (size != 1) {
                requireEqual(label, size(label), size);
            }
        }
    }

    private void requireEqual(int label, long size, long other) {
        if (size != other) {
            throw new IllegalArgumentException(
                    operation + ": the axes '" + Subscripts.name(label) + "' have the sizes " + size + " and " + other);
        }
    }

    private long size(Integer label) {
        return sizes.getOrDefault(label, 1L);
    }

    /** An axis that is broadcast is dropped, since the term does not vary along it. */
    private void add(Term term) {
        List<Integer> varying = term.labels.stream()
                .filter(label -> term.tensor.size(term.labels.indexOf(label)) == size(label))
                .toList();
        terms.add(new Term(term.tensor.reshape(shape(varying)), varying));
    }

    private Tensor run() {
        for (int i = 0; i < terms.size(); i++) {
            terms.set(i, summed(terms.get(i), outliving(i, i)));
        }
        while (terms.size() > 1) {
            int[] pair = cheapestPair();
            List<Integer> kept = outliving(pair[0], pair[1]);
            Term right = terms.remove(pair[1]);
            terms.set(pair[0], product(terms.get(pair[0]), right, kept));
        }
        return arranged(terms.getFirst(), output);
    }

    /** The labels of two terms that the result or another term has too. */
    private List<Integer> outliving(int one, int other) {
        Set<Integer> needed = new HashSet<>(output);
        IntStream.range(0, terms.size())
                .filter(i -> i != one && i != other)
                .forEach(i -> needed.addAll(terms.get(i).labels));
        return join(terms.get(one).labels, terms.get(other).labels).stream()
                .distinct()
                .filter(needed::contains)
                .toList();
    }

    private int[] cheapestPair() {
        int[] best = {0, 1};
        double least = Double.POSITIVE_INFINITY;
        for (int j = 1; j < terms.size(); j++) {
            for (int i = 0; i < j; i++) {
                double growth = volume(outliving(i, j)) - volume(terms.get(i).labels) - volume(terms.get(j).labels);
                if (growth < least) {
                    least = growth;
                    best = new int[] {i, j};
                }
            }
        }
        return best;
    }

    private static Term summed(Term term, List<Integer> kept) {
        int[] axes = IntStream.range(0, term.labels.size())
                .filter(axis -> !kept.contains(term.labels.get(axis)))
                .toArray();
        return axes.length == 0 ? term : new Term(term.tensor.sum(axes), kept);
    }

    private Term product(Term a, Term b, List<Integer> kept) {
        List<Integer> batch = kept.stream()
                .filter(a.labels::contains)
                .filter(b.labels::contains)
                .toList();
        List<Integer> rows =
                a.labels.stream().filter(label -> !b.labels.contains(label)).toList();
        List<Integer> columns =
                b.labels.stream().filter(label -> !a.labels.contains(label)).toList();
        List<Integer> inner =
                a.labels.stream().filter(label -> !kept.contains(label)).toList();
        Tensor left = arranged(a, join(batch, join(rows, inner))).reshape(count(batch), count(rows), count(inner));
        Tensor right =
                arranged(b, join(batch, join(inner, columns))).reshape(count(batch), count(inner), count(columns));
        // Many products of single rows and columns are faster in one pass than as calls of BLAS.
        Tensor product = count(inner) == 1
                ? left.multiply(right)
                : count(batch) > 1 && count(rows) == 1 && count(columns) == 1
                        ? dotProducts(left, right.matrixTranspose())
                        : left.matmul(right);
        List<Integer> labels = join(batch, join(rows, columns));
        return new Term(product.reshape(shape(labels)), labels);
    }

    /** Along the last of three axes. Without gradients, only the products of a few vectors are held at a time. */
    private Tensor dotProducts(Tensor left, Tensor right) {
        if (left.size() <= MOST_PRODUCTS_HELD || left.requiresGrad() || right.requiresGrad()) {
            return left.multiply(right).sum(-1);
        }
        long vectors = left.size(0);
        long together = Math.max(MOST_PRODUCTS_HELD / left.size(-1), 1);
        Tensor sums = Creation.uninitialized(operation, left.dtype(), new long[] {vectors, 1});
        for (long first = 0; first < vectors; first += together) {
            long count = Math.min(together, vectors - first);
            try (Scope temporary = Scope.open()) {
                Tensor products = left.narrow(0, first, count).multiply(right.narrow(0, first, count));
                Copies.transfer(products.sum(-1), sums.narrow(0, first, count));
            }
        }
        return sums;
    }

    private static Tensor arranged(Term term, List<Integer> order) {
        return term.tensor.permute(order.stream().mapToInt(term.labels::indexOf).toArray());
    }

    private static List<Integer> join(List<Integer> first, List<Integer> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    private long[] shape(List<Integer> labels) {
        return labels.stream().mapToLong(this::size).toArray();
    }

    private long count(List<Integer> labels) {
        return Shapes.size(operation, shape(labels));
    }

    private double volume(List<Integer> labels) {
        return Arrays.stream(shape(labels)).asDoubleStream().reduce(1, (a, b) -> a * b);
    }
}
