package io.chagres.tensor.internal;

import io.chagres.tensor.DType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The source of the elementwise loops of one type: a class of plain ones, and a class of their vector twins. */
final class LoopSource {
    private final Lane lane;
    private final String plainName;
    private final String vectorName;
    private final List<String> constants = new ArrayList<>();
    private final StringBuilder cases = new StringBuilder();
    private final StringBuilder classes = new StringBuilder();
    private final StringBuilder methods = new StringBuilder();

    private LoopSource(Lane lane) {
        this.lane = lane;
        this.plainName = lane.title + "Loops";
        this.vectorName = "Vector" + plainName;
    }

    /** By the names of the classes. */
    static Map<String, String> files(Lane lane) {
        return new LoopSource(lane).files();
    }

    private Map<String, String> files() {
        for (Op op : Op.values()) {
            Body body = new Body(lane, constants);
            Body.Term result = Formulas.of(op, body);
            if (result != null) {
                cases.append("            case %s -> %s.LOOP;\n".formatted(op, PlainLoop.capitalized(op.operation())));
                add(op.operation(), op, body, result);
            }
        }
        if (lane == Lane.DOUBLE) {
            Body body = new Body(lane, constants);
            add("powOfFloats", Op.POW, body, Logarithms.powOfFloats(body));
        }
        return Map.of(
                plainName,
                KernelSources.file(plainName, false, KernelSources.table("TieredLoop", cases) + classes),
                vectorName,
                KernelSources.file(vectorName, true, lane.vectorFields(constants) + methods));
    }

    private void add(String name, Op op, Body body, Body.Term result) {
        boolean test = op.rule() == Op.Rule.TEST;
        classes.append(new PlainLoop(
                        PlainLoop.capitalized(name),
                        test ? DType.BOOL : lane.dtype,
                        lane.dtype,
                        op.arity(),
                        body.scalar,
                        test ? "Branchless.toByte(" + result.scalarName + ")" : result.scalarName,
                        body.vectorized ? vectorName + "::" + name : "null")
                .text());
        if (body.vectorized) {
            vectorLoop(name, op, body, result);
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
        methods.append("    ".repeat(depth)).append(text).append('\n');
    }

    private void vectorLoop(String name, Op op, Body body, Body.Term result) {
        boolean test = op.rule() == Op.Rule.TEST;
        String scale = " * " + lane.width;
        String twin = plainName + "." + PlainLoop.capitalized(name) + ".LOOP.overMemory";
        methods.append('\n');
        line(1, "static void " + name + PlainLoop.PARAMETERS + " {");
        // A test writes at least eight bytes whatever the number of lanes, so it stops that far from the end.
        line(
                2,
                "int end = "
                        + (test ? "LANES >= 8 ? n & -LANES : Math.max((n & -8) - (8 - LANES), 0);" : "n & -LANES;"));
        slice("out", "o", test ? "n" : "(long) n" + scale);
        for (int i = 0; i < op.arity(); i++) {
            slice("abc".substring(i, i + 1), "pqr".substring(i, i + 1), "(long) n" + scale);
        }
        line(2, "for (long i = 0; i < end; i += LANES) {");
        for (int i = 0; i < op.arity(); i++) {
            line(3, "var " + "xyz".charAt(i) + " = " + lane.loadVector("abc".charAt(i) + "Run", "i" + scale) + ";");
        }
        body.vector.forEach(step -> line(3, step.replace("TWIN", twin)));
        if (test) {
            line(3, "long bits = " + result.vectorName + ".toLong();");
            line(3, "outRun.set(JAVA_LONG_UNALIGNED, i, ScalarMath.bitsToBytes(bits & 0xff));");
            line(3, "if (LANES > 8) outRun.set(JAVA_LONG_UNALIGNED, i + 8, ScalarMath.bitsToBytes(bits >>> 8));");
        } else {
            line(3, result.vectorName + ".intoMemorySegment(outRun, i" + scale + ", ORDER);");
        }
        line(2, "}");
        line(2, "if (end < n) {");
        line(3, "long done = (long) end" + scale + ";");
        line(
                3,
                "%s(out, o + %s, a, p + done, b, q + done, c, r + done, n - end);"
                        .formatted(twin, test ? "end" : "done"));
        line(2, "}");
        line(1, "}");
    }
}
