package io.chagres.benchmarks.tensor;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * One computation, which every library is given in the same words and on the same values.
 *
 * @param program in postfix. {@code a} and {@code b} are matrices of values in [0.5, 1.5), times 40 for an integer type.
 *     {@code u} is {@code a - 1}, {@code t} is {@code b} transposed, {@code r} is a row and {@code c} a column. {@code m}
 *     is {@code a < b}, {@code n} is {@code a < 1}, and {@code i} lists the columns in random order. An axis or a type
 *     follows its operation after a colon.
 */
record Case(String name, Kind kind, String type, int rows, int columns, String program) {
    static final int SIDE = 3162;

    private static final String SMALL = """
            a b add, a 2 multiply, a b divide, a b less, m a b where, a relu, a sqrt, a exp, a log, a tanh, a sigmoid,
            a sum, a mean, a max, a argmax:1, a softmax:1, a cumulativeSum:1, a sort:1""";

    private static final String LARGE = """
            a b add, a 2 multiply, a b divide, a b maximum, a b less, m a b where, m n logicalAnd, u relu, a floor,
            a b remainder, a sqrt, a b pow, a exp, a expm1, a log, a log1p, a log10, a sin, a tan, u asin, a b atan2,
            a sinh, a asinh, a tanh, a sigmoid, a astype:float64, a astype:int32,
            a r add, a c multiply, a t add, t exp, t astype:float32, t sum:1, t softmax:1,
            a sum, a sum:0, a mean:1, a var:1, a max, a max:0, a argmax:1, a argmax:0, m countNonzero,
            a softmax:1, a softmax:0, a logSoftmax:1, a logsumexp:1, a cumulativeSum:1, a cumulativeSum:0,
            a sort:1, a argsort:1, a topK:1, a i take:0, a i take:1, a b concat:1""";

    enum Kind {
        TINY_PRODUCT,
        PRODUCT,
        SMALL,
        LARGE,
        EXPONENTIAL,
        FUSED
    }

    static List<Case> all() {
        List<Case> cases = new ArrayList<>();
        for (int n : new int[] {4, 8, 16, 256, 512, 1024}) {
            cases.add(
                    new Case("matmul " + n, n <= 16 ? Kind.TINY_PRODUCT : Kind.PRODUCT, "float32", n, n, "a b matmul"));
        }
        for (String program : SMALL.split(",\\s", -1)) {
            cases.add(new Case("1e3 " + program, Kind.SMALL, "float32", 1, 1000, program));
        }
        addLarge(cases, "float32", LARGE);
        addLarge(cases, "float64", "a b add, a exp, a log, a sin, a sum");
        addLarge(cases, "float16", "a b add");
        addLarge(cases, "int32", "a b multiply, a sum");
        addLarge(cases, "int8", "a b add");
        cases.add(fused("relu((a*b+a)*2)", "a b multiply a add 2 multiply relu"));
        for (int seed = 1; seed <= 3; seed++) {
            cases.add(fused("random " + seed, randomChain(new SplittableRandom(seed))));
        }
        return cases;
    }

    private static void addLarge(List<Case> cases, String type, String programs) {
        for (String program : programs.split(",\\s", -1)) {
            Kind kind = program.matches(". (exp|softmax:.)") ? Kind.EXPONENTIAL : Kind.LARGE;
            String name = "1e7 " + (type.equals("float32") ? "" : type + " ") + program;
            cases.add(new Case(name, kind, type, SIDE, SIDE, program));
        }
    }

    private static Case fused(String name, String program) {
        return new Case("1e7 fused " + name, Kind.FUSED, "float32", SIDE, SIDE, program);
    }

    private static String randomChain(SplittableRandom random) {
        List<String> steps = List.of(
                "a add", "b add", "r add", "b subtract", "a multiply", "2 multiply", "b divide", "relu", "abs", "tanh");
        StringBuilder program = new StringBuilder("a");
        for (int i = 0; i < 6; i++) {
            program.append(' ').append(steps.get(random.nextInt(steps.size())));
        }
        return program.toString();
    }

    /** The line that a worker reads. */
    String request(boolean quick) {
        return (quick ? 5 : 30) + " " + type + " " + rows + " " + columns + " " + program;
    }

    @Nullable
    Double target(String peer) {
        if (peer.equals(Peers.C)) {
            return kind == Kind.PRODUCT ? Double.valueOf(0.97) : null;
        }
        return switch (kind) {
            case PRODUCT -> null;
            case TINY_PRODUCT, SMALL -> peer.equals(Peers.ND4J) ? 5.0 : 2.0;
            case LARGE -> 0.9;
            case EXPONENTIAL -> peer.equals(Peers.NUMPY) ? 2.0 : 0.9;
            case FUSED -> 2.0;
        };
    }
}
