package io.chagres.tensor.internal.loops;

import io.chagres.tensor.DType;
import java.util.List;

/** The source of one loop for each pair of types. */
final class CastSource {
    private CastSource() {}

    static String text() {
        StringBuilder cases = new StringBuilder();
        StringBuilder classes = new StringBuilder();
        for (DType from : DType.values()) {
            cases.append("            case %s -> switch (to) {\n".formatted(from.name()));
            for (DType to : DType.values()) {
                cases.append("                case %s -> %s.LOOP;\n".formatted(to.name(), name(from, to)));
                classes.append(new PlainLoop(
                                name(from, to),
                                to,
                                from,
                                1,
                                List.of("var read = " + read(from) + ";"),
                                convert(from, to),
                                VectorCastSource.vectorLoop(from, to))
                        .text());
            }
            cases.append("            };\n");
        }
        return KernelSources.file("Casts", false, """

                    static TieredLoop of(DType from, DType to) {
                        return switch (from) {
                %s        };
                    }
                """.formatted(cases) + classes);
    }

    static String name(DType from, DType to) {
        return PlainLoop.capitalized(from.toString()) + "To" + PlainLoop.capitalized(to.toString());
    }

    private static String read(DType from) {
        return switch (from) {
            case BOOL -> "-(x & 0xff) >>> 31";
            case UINT8 -> "x & 0xff";
            case FLOAT16 -> "Float.float16ToFloat(x)";
            case BFLOAT16 -> "HalfFloats.fromBfloat16(x)";
            default -> "x";
        };
    }

    private static String convert(DType from, DType to) {
        String whole = from.isFloating() ? "(long) read" : "read";
        String real = from == DType.INT64 ? "HalfFloats.toOddDouble(read)" : "read";
        return switch (to) {
            case BOOL -> from.isFloating() ? "(byte) (read != 0 ? 1 : 0)" : "(byte) ((read | -read) >>> -1)";
            case UINT8, INT8 -> "(byte) " + whole;
            case INT16 -> "(short) " + whole;
            case INT32 -> "(int) read";
            case INT64 -> "(long) read";
            case FLOAT16 -> from == DType.FLOAT32 ? "Float.floatToFloat16(read)" : "HalfFloats.toFloat16(" + real + ")";
            case BFLOAT16 -> "HalfFloats.toBfloat16(" + real + ")";
            case FLOAT32 -> "(float) read";
            case FLOAT64 -> "(double) read";
        };
    }
}
