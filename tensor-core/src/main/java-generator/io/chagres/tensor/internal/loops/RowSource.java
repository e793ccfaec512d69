package io.chagres.tensor.internal.loops;

import io.chagres.tensor.internal.loops.RowFormulas.Formula;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The source of the interface {@code RowLoops}, or of its scalar or vector loops for one type. A loop takes the numbers
 * of rows and columns, and then its operands. Rows are often only a few vectors long, so the step along one is a field:
 * with a constant step, the compiler would spend longer on entering an unrolled loop than the loop takes.
 */
final class RowSource {
    static final String DOT = "void dot(int rows, int columns, Span out, Span a, Span b, double factor)";
    private static final String HEADER = KernelSources.HEADER + "\n";

    /** A row's products are summed in 16 lanes however wide a vector is, so that the bits are the same. */
    private static final String DOT_BODY = """

                @Override
                public SIGNATURE {
                    var aRun = a.memory().asSlice(0);
                    var bRun = b.memory().asSlice(0);
                    long end = (long) (columns & -16) * WIDTH;
                    long step = this.step;
                    long stripe = this.stripe;
                    PRIMITIVE[] lanes = new PRIMITIVE[16];
                    for (long row = 0; row < rows; row++) {
                        long aAt = (a.offset() + row * a.stride()) * WIDTH;
                        long bAt = (b.offset() + row * b.stride()) * WIDTH;
                        for (long lane = 0; lane < 16 * WIDTH; lane += step) {
                            var sum = ZERO;
                            for (long i = lane; i < end; i += stripe) {
                                sum = ADVANCE;
                            }
                            KEEP;
                        }
                        double total = 0;
                        for (int lane = 0; lane < 16; lane += 4) {
                            total += (lanes[lane] + lanes[lane + 1]) + (lanes[lane + 2] + lanes[lane + 3]);
                        }
                        for (long i = end; i < (long) columns * WIDTH; i += WIDTH) {
                            total += aRun.get(LAYOUT, aAt + i) * bRun.get(LAYOUT, bAt + i);
                        }
                        out.memory().setAtIndex(LAYOUT, out.offset() + row * out.stride(), (PRIMITIVE) (total * factor));
                    }
                }
            """;

    record Operand(char kind, String name) {
        static List<Operand> of(Formula formula) {
            return Stream.of(formula.operands().split(" "))
                    .map(word -> Character.isLetter(word.charAt(0))
                            ? new Operand(' ', word)
                            : new Operand(word.charAt(0), word.substring(1)))
                    .toList();
        }

        boolean is(String kinds) {
            return kinds.indexOf(kind) >= 0;
        }
    }

    private final Lane lane;
    private final boolean vector;
    private final List<String> constants = new ArrayList<>();
    private final StringBuilder methods = new StringBuilder();

    RowSource(Lane lane, boolean vector) {
        this.lane = lane;
        this.vector = vector;
    }

    static String interfaceText() {
        return HEADER + "public interface RowLoops {\n"
                + RowFormulas.ALL.stream()
                        .map(formula -> "    " + signature(formula) + ";\n")
                        .collect(Collectors.joining())
                + "    " + DOT + ";\n}\n";
    }

    static String signature(Formula formula) {
        return Operand.of(formula).stream()
                .map(operand -> (operand.is("#") ? "double " : "Span ") + operand.name)
                .collect(Collectors.joining(", ", "void " + formula.name() + "(int rows, int columns, ", ")"));
    }

    /** Writes a formula's steps into the body. An operand's value is in the variable of its name and "Value". */
    static List<Body.Term> results(Formula formula, Body body) {
        return formula.results().apply(name -> body.let(name + "Value", name + "Value"));
    }

    String name() {
        return (vector ? "Vector" : "Scalar") + lane.title + "Rows";
    }

    String text() {
        RowFormulas.ALL.forEach(this::loop);
        String a = load("aRun", "aAt + i");
        String b = load("bRun", "bAt + i");
        methods.append(DOT_BODY.replace("SIGNATURE", DOT)
                .replace("ZERO", spread("0"))
                .replace(
                        "ADVANCE",
                        vector ? a + ".lanewise(MUL, " + b + ").lanewise(ADD, sum)" : a + " * " + b + " + sum")
                .replace(
                        "KEEP",
                        vector ? "sum.intoArray(lanes, (int) (lane / WIDTH))" : "lanes[(int) (lane / WIDTH)] = sum")
                .replace("PRIMITIVE", lane.primitive())
                .replace("LAYOUT", lane.layout()));
        return HEADER
                + (vector ? KernelSources.VECTOR_IMPORTS : "")
                + """

                final class %1$s implements RowLoops {
                %2$s    private static final int WIDTH = %3$s;
                    static final RowLoops INSTANCE = new %1$s();

                    private long step = LANES * WIDTH;
                    private long stripe = 16 * WIDTH;
                %4$s}
                """.formatted(
                        name(),
                        vector ? lane.vectorFields(512, constants) : "    private static final int LANES = 1;\n",
                        lane.width,
                        methods);
    }

    private String spread(String number) {
        String value = "(" + lane.primitive() + ") " + number;
        return vector ? lane.title + "Vector.broadcast(S, " + value + ")" : value;
    }

    private String load(String memory, String at) {
        return vector ? lane.loadVector(memory, at) : "%s.get(%s, %s)".formatted(memory, lane.layout(), at);
    }

    private void each(List<Operand> operands, String kinds, int depth, String form) {
        operands.stream().filter(one -> one.is(kinds)).forEach(one -> line(depth, form.replace("@", one.name)));
    }

    private void line(int depth, String text) {
        methods.append("    ".repeat(depth)).append(text).append('\n');
    }

    private void loop(Formula formula) {
        List<Operand> operands = Operand.of(formula);
        Body body = new Body(lane, constants);
        List<Body.Term> results = results(formula, body);
        methods.append("\n    @Override\n");
        line(1, "public " + signature(formula) + " {");
        line(2, "int whole = columns & -LANES;");
        line(2, "long end = (long) whole * WIDTH;");
        line(2, "long step = this.step;");
        each(operands, " >+:", 2, "var @Run = @.memory().asSlice(0);");
        each(operands, " >+:", 2, "long @At = @.offset() * WIDTH, @Stride = @.stride() * WIDTH;");
        each(operands, "#", 2, "var @Value = " + spread("@") + ";");
        line(2, "for (long left = whole == 0 ? 0 : rows * step; left > 0; left -= step) {");
        each(operands, ":", 3, "var @Value = " + spread("@Run.get(" + lane.layout() + ", @At)") + ";");
        line(3, "for (long i = 0; i < end; i += step) {");
        each(operands, " +", 4, "var @Value = " + load("@Run", "@At + i") + ";");
        (vector ? body.vector : body.scalar).forEach(step -> line(4, step));
        List<Operand> written = operands.stream().filter(one -> one.is(">+")).toList();
        for (int i = 0; i < written.size(); i++) {
            String store = vector
                    ? results.get(i).vectorName + ".intoMemorySegment(@Run, @At + i, ORDER);"
                    : "@Run.set(" + lane.layout() + ", @At + i, " + results.get(i).scalarName + ");";
            line(4, store.replace("@", written.get(i).name));
        }
        line(3, "}");
        each(operands, " >+:", 3, "@At += @Stride;");
        line(2, "}");
        if (vector) {
            String rest = operands.stream()
                    .map(one -> one.is("#:") ? one.name : one.name + ".skip(whole)")
                    .collect(Collectors.joining(", "));
            line(2, "if (whole < columns) {");
            line(3, "Scalar%sRows.INSTANCE.%s(rows, columns - whole, %s);".formatted(lane.title, formula.name(), rest));
            line(2, "}");
        }
        line(1, "}");
    }
}
