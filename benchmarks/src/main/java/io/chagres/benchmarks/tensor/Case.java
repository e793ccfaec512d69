package io.chagres.benchmarks.tensor;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * One computation on float32, which every library is given in the same words.
 *
 * @param program in postfix: {@code a} and {@code b} are matrices of values in [0.5, 1.5), {@code r} is a row, {@code t}
 *     is {@code b} transposed, and {@code 2} is the number
 */
record Case(String name, Kind kind, int rows, int columns, String program) {
    private static final int SIDE = 3162;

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
        for (int n : new int[] {4, 16, 256, 1024}) {
            cases.add(new Case("matmul " + n, n <= 16 ? Kind.TINY_PRODUCT : Kind.PRODUCT, n, n, "a b matmul"));
        }
        for (String program : List.of("a b add", "a 2 multiply", "a exp", "a sum", "a softmax")) {
            cases.add(new Case("1e3 " + program, Kind.SMALL, 1, 1000, program));
        }
        for (String program : List.of(
                "a b add",
                "a r add",
                "a t add",
                "a b less",
                "a log",
                "a tanh",
                "a sin",
                "a sum",
                "a sum0",
                "a max",
                "a argmax1")) {
            cases.add(new Case("1e7 " + program, Kind.LARGE, SIDE, SIDE, program));
        }
        cases.add(new Case("1e7 a exp", Kind.EXPONENTIAL, SIDE, SIDE, "a exp"));
        cases.add(new Case("1e7 a softmax", Kind.EXPONENTIAL, SIDE, SIDE, "a softmax"));
        cases.add(new Case("1e7 fused relu((a*b+a)*2)", Kind.FUSED, SIDE, SIDE, "a b multiply a add 2 multiply relu"));
        for (int seed = 1; seed <= 2; seed++) {
            cases.add(new Case(
                    "1e7 fused random " + seed, Kind.FUSED, SIDE, SIDE, randomChain(new SplittableRandom(seed))));
        }
        return cases;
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
        return (quick ? 10 : 80) + " " + rows + " " + columns + " " + program;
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
