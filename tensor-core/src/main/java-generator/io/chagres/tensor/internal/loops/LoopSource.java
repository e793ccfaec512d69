package io.chagres.tensor.internal.loops;

import io.chagres.tensor.DType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The source of the elementwise loops of one type: a class of plain ones, and two of their vector forms. */
final class LoopSource {
    /**
     * A longer formula waits for arithmetic, and gains from 512-bit vectors. A shorter one waits for memory, and loses by
     * them, since each access to a row that is not aligned would span two cache lines.
     */
    private static final int LONGEST_NARROW = 12;

    /** One class of vector loops. */
    private record VectorClass(String name, int mostBits, List<String> constants, StringBuilder methods) {
        VectorClass(String name, int mostBits) {
            this(name, mostBits, new ArrayList<>(), new StringBuilder());
        }

        String text(Lane lane) {
            return KernelSources.file(name, true, lane.vectorFields(mostBits, constants) + methods);
        }
    }

    private final Lane lane;
    private final String plainName;
    private final VectorClass narrow;
    private final VectorClass wide;
    private final StringBuilder cases = new StringBuilder();
    private final StringBuilder classes = new StringBuilder();

    /** The vector loop that is being written. */
    private final StringBuilder method = new StringBuilder();

    private LoopSource(Lane lane) {
        this.lane = lane;
        this.plainName = lane.title + "Loops";
        this.narrow = new VectorClass("Vector" + plainName, 256);
        this.wide = new VectorClass("WideVector" + plainName, 512);
    }

    /** By the names of the classes. */
    static Map<String, String> files(Lane lane) {
        return new LoopSource(lane).files();
    }

    private Map<String, String> files() {
        for (Op op : Op.values()) {
            Body sketch = new Body(lane, new ArrayList<>());
            if (Formulas.of(op, sketch) != null) {
                cases.append("            case %s -> %s.LOOP;\n".formatted(op, PlainLoop.capitalized(op.operation())));
                add(op, sketch.vector.size());
            }
        }
        return Map.of(
                plainName,
                KernelSources.file(plainName, false, KernelSources.table("TieredLoop", cases) + classes),
                narrow.name,
                narrow.text(lane),
                wide.name,
                wide.text(lane));
    }

    /** @param steps the length of the formula, which decides the class that gets its vector loop and its constants */
    private void add(Op op, int steps) {
        String name = op.operation();
        int arity = op.arity();
        boolean test = op.rule() == Op.Rule.TEST;
        VectorClass vectors = steps > LONGEST_NARROW && !test ? wide : narrow;
        Body body = new Body(lane, vectors.constants);
        Body.Term result = Objects.requireNonNull(Formulas.of(op, body));

        classes.append(new PlainLoop(
                        PlainLoop.capitalized(name),
                        test ? DType.BOOL : lane.dtype,
                        lane.dtype,
                        arity,
                        body.scalar,
                        test ? "Branchless.toByte(" + result.scalarName + ")" : result.scalarName,
                        body.vectorized ? vectors.name + "::" + name : "null")
                .text());
        if (body.vectorized) {
            method.setLength(0);
            vectorLoop(name, arity, test, body, result);
            vectors.methods.append(method);
        }
    }

    /**
     * A fresh slice never leaves the method, so the compiler keeps its fields in registers and knows that it is native.
     * Without one, a loop becomes many times slower once the JVM has also used heap segments.
     */
    private void slice(String memory, String start, String bytes) {
        line(2, "var %1$sRun = %1$s.asSlice(%2$s, %3$s);".formatted(memory, start, bytes));
    }

    private void line(int depth, String text) {
        method.append("    ".repeat(depth)).append(text).append('\n');
    }

    private void vectorLoop(String name, int arity, boolean test, Body body, Body.Term result) {
        String scale = " * " + lane.width;
        String plainLoop = plainName + "." + PlainLoop.capitalized(name) + ".LOOP.overMemory";
        method.append('\n');
        line(1, "static void " + name + PlainLoop.PARAMETERS + " {");
        // A test writes eight bytes whatever the number of lanes, so it stops that far from the end.
        line(2, "int end = " + (test ? "Math.max((n & -8) - (8 - LANES), 0);" : "n & -LANES;"));
        slice("out", "o", test ? "n" : "(long) n" + scale);
        for (int i = 0; i < arity; i++) {
            slice("abc".substring(i, i + 1), "pqr".substring(i, i + 1), "(long) n" + scale);
        }
        line(2, "for (long i = 0; i < end; i += LANES) {");
        for (int i = 0; i < arity; i++) {
            line(3, "var " + "xyz".charAt(i) + " = " + lane.loadVector("abc".charAt(i) + "Run", "i" + scale) + ";");
        }
        body.vector.forEach(step -> line(3, step.replace("PLAIN", plainLoop)));
        if (test) {
            line(3, "outRun.set(JAVA_LONG_UNALIGNED, i, ScalarMath.bitsToBytes(" + result.vectorName + ".toLong()));");
        } else {
            line(3, result.vectorName + ".intoMemorySegment(outRun, i" + scale + ", ORDER);");
        }
        line(2, "}");
        line(2, "if (end < n) {");
        line(3, "long done = (long) end" + scale + ";");
        line(
                3,
                "%s(out, o + %s, a, p + done, b, q + done, c, r + done, n - end);"
                        .formatted(plainLoop, test ? "end" : "done"));
        line(2, "}");
        line(1, "}");
    }
}
