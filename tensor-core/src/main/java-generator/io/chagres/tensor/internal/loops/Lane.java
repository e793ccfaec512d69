package io.chagres.tensor.internal.loops;

import io.chagres.tensor.DType;
import java.util.List;

/** The four types that loops compute in, as the generator spells them. */
enum Lane {
    FLOAT("Float", DType.FLOAT32),
    DOUBLE("Double", DType.FLOAT64),
    INT("Int", DType.INT32),
    LONG("Long", DType.INT64);

    final String title;
    final DType dtype;
    final int width;

    Lane(String title, DType dtype) {
        this.title = title;
        this.dtype = dtype;
        this.width = dtype.byteSize();
    }

    String box() {
        return this == INT ? "Integer" : title;
    }

    /** The integer type of the same width. */
    Lane bits() {
        return width == 4 ? INT : LONG;
    }

    /** What a class of loops on vectors of at most that many bits starts with. Constant number i is {@code Ki}. */
    String vectorFields(int mostBits, List<String> constants) {
        StringBuilder fields = new StringBuilder("""
                    private static final VectorSpecies<%2$s> S = %1$sVector.SPECIES_PREFERRED.vectorBitSize() > %3$d
                            ? %1$sVector.SPECIES_%3$d : %1$sVector.SPECIES_PREFERRED;
                    private static final int LANES = S.length();
                    private static final ByteOrder ORDER = ByteOrder.nativeOrder();
                """.formatted(title, box(), mostBits));
        for (int i = 0; i < constants.size(); i++) {
            fields.append("    private static final %1$sVector K%2$s = %1$sVector.broadcast(S, %3$s);\n"
                    .formatted(title, i, constants.get(i)));
        }
        return fields.toString();
    }

    String loadVector(String memory, String at) {
        return "%sVector.fromMemorySegment(S, %s, %s, ORDER)".formatted(title, memory, at);
    }

    boolean real() {
        return this == FLOAT || this == DOUBLE;
    }

    String primitive() {
        return PlainLoop.primitive(dtype);
    }

    String layout() {
        return PlainLoop.layout(dtype);
    }

    String literal(double value) {
        if (!real()) {
            return (long) value + (this == LONG ? "L" : "");
        }
        if (!Double.isFinite(value)) {
            return title + (Double.isNaN(value) ? ".NaN" : value > 0 ? ".POSITIVE_INFINITY" : ".NEGATIVE_INFINITY");
        }
        return this == FLOAT ? (float) value + "f" : Double.toString(value);
    }
}
