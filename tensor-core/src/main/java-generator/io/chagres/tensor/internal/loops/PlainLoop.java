package io.chagres.tensor.internal.loops;

import io.chagres.tensor.DType;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The source of one subclass of {@code TieredLoop}.
 *
 * @param statements compute {@code value} from the operands {@code x}, {@code y} and {@code z}
 * @param vectorLoop an expression for the vector loop, or for null
 */
record PlainLoop(
        String name,
        DType result,
        DType operands,
        int arity,
        List<String> statements,
        String value,
        String vectorLoop) {
    static final String PARAMETERS = "(MemorySegment out, long o, MemorySegment a, long p, MemorySegment b, long q,"
            + " MemorySegment c, long r, int n)";

    /** A longer formula is a method of its own. The JIT optimizes that within a few thousand elements, long before a loop. */
    private static final int LONGEST_INLINED = 5;

    /** How Java holds an element. */
    static String primitive(DType type) {
        return switch (type) {
            case BOOL, UINT8, INT8 -> "byte";
            case INT16, FLOAT16, BFLOAT16 -> "short";
            case INT32 -> "int";
            case INT64 -> "long";
            case FLOAT32 -> "float";
            case FLOAT64 -> "double";
        };
    }

    static String arrayType(DType type) {
        return "ArrayType." + primitive(type).toUpperCase(Locale.ROOT);
    }

    static String layout(DType type) {
        return "JAVA_" + primitive(type).toUpperCase(Locale.ROOT) + (type.byteSize() == 1 ? "" : "_UNALIGNED");
    }

    /** The name of a class, from that of a method. */
    static String capitalized(String name) {
        return Character.toUpperCase(name.charAt(0)) + name.substring(1);
    }

    /** One line for each operand, with {@code @} for its variable, {@code #} for its memory and {@code ~} for its offset. */
    private String each(String form, String separator) {
        return IntStream.range(0, arity)
                .mapToObj(i -> form.replace('@', "xyz".charAt(i))
                        .replace('#', "abc".charAt(i))
                        .replace('~', "pqr".charAt(i)))
                .collect(Collectors.joining(separator));
    }

    String text() {
        String in = primitive(operands);
        String out = primitive(result);
        String steps = String.join("\n", statements);
        boolean apart = statements.size() > LONGEST_INLINED || steps.contains("return");
        String formula = apart
                ? "static %s of(%s) {\n%s}\n"
                        .formatted(out, each(in + " @", ", "), (steps + "\nreturn " + value + ";").indent(4))
                : "";
        return """

                static final class NAME extends TieredLoop {
                    static final TieredLoop LOOP = new NAME();

                    private NAME() {
                        super(%s, %s, %d, %d);
                    }

                %s
                    @Override
                    void overArrays(Object out, Object a, Object b, Object c, int from, int to) {
                        var values = (%s[]) out;
                        %s
                        for (int i = from; i < to; i++) {
                            %s
                STEPS
                            values[i] = VALUE;
                        }
                    }

                    @Override
                    void overMemory%s {
                        var outRun = out.asSlice(o, (long) n * WIDTH);
                        %s
                        for (long i = 0; i < n; i++) {
                            %s
                STEPS
                            outRun.set(%s, i * WIDTH, VALUE);
                        }
                    }

                    @Override
                    Loop vectorForm() {
                        return %s;
                    }
                }
                """.replace("NAME", name)
                .replace("WIDTH", Integer.toString(result.byteSize()))
                .replace("STEPS\n", apart ? "" : steps.replace("%", "%%").indent(12))
                .replace("VALUE", apart ? "of(" + each("@", ", ") + ")" : value.replace("%", "%%"))
                .formatted(
                        arrayType(result),
                        arrayType(operands),
                        arity,
                        statements.size(),
                        formula.indent(4),
                        out,
                        each("var @s = (" + in + "[]) #;", " "),
                        each("var @ = @s[i];", " "),
                        PARAMETERS,
                        each("var #Run = #.asSlice(~, (long) n * " + operands.byteSize() + ");", " "),
                        each("var @ = #Run.get(" + layout(operands) + ", i * " + operands.byteSize() + ");", " "),
                        layout(result),
                        vectorLoop)
                .indent(4);
    }
}
