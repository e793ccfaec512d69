package io.chagres.tensor.internal.loops;

import io.chagres.tensor.internal.loops.RowFormulas.Formula;
import io.chagres.tensor.internal.loops.RowSource.Operand;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The source of the row loops that layers call, for one type. Each starts plain, and changes to its vector form. */
final class TieredRowSource {
    private static final String LOOP = """

                @Override
                public SIGNATURE {
                    if (CLASS.ROWS.tiering.isVectorized()) {
                        VectorTITLE.INSTANCE.METHOD(rows, columns, NAMES);
                    } else {
                        CLASS.ROWS.run(rows, columns, new Span[] {SPANS}, new double[] {NUMBERS});
                    }
                }

                static final class CLASS extends TieredRows {
                    static final TieredRows ROWS = new CLASS();

                    private CLASS() {
                        super(ARRAY_TYPE, "KINDS", OPERATIONS);
                    }

                    @Override
                    void overArrays(Object[] arrays, double[] numbers, int row, int from, int to) {
            BEFORE            for (int i = from; i < to; i++) {
            INSIDE            }
                    }

                    @Override
                    void call(RowLoops loops, int rows, int columns, Span[] spans, double[] numbers) {
                        loops.METHOD(rows, columns, UNPACKED);
                    }

                    @Override
                    RowLoops scalarForm() {
                        return ScalarTITLE.INSTANCE;
                    }

                    @Override
                    RowLoops vectorForm() {
                        return VectorTITLE.INSTANCE;
                    }
                }
            """;

    /** A trial's result is overwritten, so it may take part of a row. */
    private static final String DOT = """

                private static final Tiering DOT = new Tiering(8);

                @Override
                public SIGNATURE {
                    if (!DOT.isVectorized() && rows > 0 && columns >= 16 && DOT.count((long) rows * columns)) {
                        RowLoops vectors = VectorTITLE.INSTANCE;
                        int width = DOT.trialLength(columns);
                        int height = Math.min(rows, 4 * Tiering.TRIAL / width);
                        long start = System.nanoTime();
                        vectors.dot(height, width, out, a, b, factor);
                        DOT.tried(width < 16 ? 0 : height * width, System.nanoTime() - start);
                    }
                    (DOT.isVectorized() ? VectorTITLE.INSTANCE : ScalarTITLE.INSTANCE).dot(rows, columns, out, a, b, factor);
                }
            """;

    private TieredRowSource() {}

    static String name(Lane lane) {
        return lane.title + "Rows";
    }

    static String text(Lane lane) {
        String loops =
                RowFormulas.ALL.stream().map(formula -> loop(lane, formula)).collect(Collectors.joining())
                        + DOT.replace("SIGNATURE", RowSource.DOT);
        return KernelSources.HEADER + """

                final class %1$s implements RowLoops {
                    static final RowLoops INSTANCE = new %1$s();
                %2$s}
                """.formatted(name(lane), loops.replace("TITLE", name(lane)));
    }

    private static String loop(Lane lane, Formula formula) {
        List<Operand> operands = Operand.of(formula);
        Body body = new Body(lane, new ArrayList<>());
        List<Body.Term> results = RowSource.results(formula, body);
        List<Operand> spans = operands.stream().filter(one -> !one.is("#")).toList();
        List<Operand> numbers = operands.stream().filter(one -> one.is("#")).toList();
        List<Operand> written = operands.stream().filter(one -> one.is(">+")).toList();
        List<String> before = new ArrayList<>();
        List<String> inside = new ArrayList<>();
        for (Operand one : numbers) {
            before.add("var %sValue = (%s) numbers[%d];".formatted(one.name(), lane.primitive(), numbers.indexOf(one)));
        }
        for (Operand one : spans) {
            before.add("var %s = (%s[]) arrays[%d];".formatted(one.name(), lane.primitive(), spans.indexOf(one)));
            if (!one.is(">")) {
                (one.is(":") ? before : inside)
                        .add("var %1$sValue = %1$s[%2$s];".formatted(one.name(), one.is(":") ? "row" : "i"));
            }
        }
        inside.addAll(body.scalar);
        written.forEach(one -> inside.add(one.name() + "[i] = " + results.get(written.indexOf(one)).scalarName + ";"));
        Map<String, String> words = new HashMap<>(Map.of(
                "SIGNATURE", RowSource.signature(formula),
                "CLASS", PlainLoop.capitalized(formula.name()),
                "METHOD", formula.name(),
                "ARRAY_TYPE", PlainLoop.arrayType(lane.dtype),
                "NAMES", list(operands, Operand::name),
                "SPANS", list(spans, Operand::name),
                "NUMBERS", list(numbers, Operand::name),
                "KINDS", spans.stream().map(one -> String.valueOf(one.kind())).collect(Collectors.joining()),
                "BEFORE", String.join("\n", before).indent(12),
                "INSIDE", String.join("\n", inside).indent(16)));
        words.put("OPERATIONS", Integer.toString(body.scalar.size()));
        words.put(
                "UNPACKED",
                list(
                        operands,
                        one -> one.is("#")
                                ? "numbers[" + numbers.indexOf(one) + "]"
                                : "spans[" + spans.indexOf(one) + "]"));
        return KernelSources.fill(LOOP, words);
    }

    private static String list(List<Operand> operands, Function<Operand, String> text) {
        return operands.stream().map(text).collect(Collectors.joining(", "));
    }
}
