package io.chagres.tensor.internal.loops;

import io.chagres.tensor.DType;

/**
 * The source of the casts that have a vector form. Each takes eight elements a step through 32-bit lanes, or four where
 * a type has 64 bits, so they are for processors with 256-bit vectors.
 */
final class VectorCastSource {
    private VectorCastSource() {}

    /** Statements that leave ints in {@code w}, or floats in {@code v}. */
    private static String read(DType from, int lanes) {
        String bytes = "ByteVector.fromMemorySegment(ByteVector.SPECIES_64, source, i, ORDER)";
        String shorts = "ShortVector.fromMemorySegment(ShortVector.SPECIES_128, source, i * 2, ORDER)";
        String halves = "var h = (IntVector) " + shorts + ".convertShape(S2I, I8, 0);\n";
        if (lanes == 4) {
            return switch (from) {
                case INT32 -> "var w = IntVector.fromMemorySegment(IntVector.SPECIES_128, source, i * 4, ORDER);";
                case FLOAT32 -> "var v = FloatVector.fromMemorySegment(FloatVector.SPECIES_128, source, i * 4, ORDER);";
                case FLOAT64 ->
                    "var v = DoubleVector.fromMemorySegment(DoubleVector.SPECIES_256, source, i * 8, ORDER);";
                default -> null;
            };
        }
        return switch (from) {
            case BOOL -> "var w = ((IntVector) " + bytes + ".convertShape(B2I, I8, 0)).lanewise(ABS).lanewise(MIN, 1);";
            case UINT8 -> "var w = ((IntVector) " + bytes + ".convertShape(B2I, I8, 0)).lanewise(AND, 0xff);";
            case INT8 -> "var w = (IntVector) " + bytes + ".convertShape(B2I, I8, 0);";
            case INT16 -> "var w = (IntVector) " + shorts + ".convertShape(S2I, I8, 0);";
            case INT32 -> "var w = IntVector.fromMemorySegment(I8, source, i * 4, ORDER);";
            case BFLOAT16 -> halves + "var v = h.lanewise(LSHL, 16).reinterpretAsFloats();";
            // Multiplying moves the exponent's bias, subnormal numbers included. A NaN becomes quiet.
            case FLOAT16 -> halves + """
                    var size = h.lanewise(AND, 0x7fff).lanewise(LSHL, 13);
                    var v = size.reinterpretAsFloats().lanewise(MUL, 0x1p112f).reinterpretAsInts()
                            .blend(size.lanewise(OR, 0x7f800000), size.compare(GE, 0x0f800000))
                            .blend(size.lanewise(OR, 0x7fc00000), size.compare(GT, 0x0f800000))
                            .lanewise(OR, h.lanewise(AND, 0x80000000)).reinterpretAsFloats();""";
            case FLOAT32 -> "var v = FloatVector.fromMemorySegment(F8, source, i * 4, ORDER);";
            default -> null;
        };
    }

    /** Statements that end with the result, or null if only a scalar loop gives the right one. */
    private static String convert(DType from, DType to) {
        String bytes = ".convertShape(I2B, ByteVector.SPECIES_64, 0)";
        String shorts = ".convertShape(I2S, ShortVector.SPECIES_128, 0)";
        if (!from.isFloating()) {
            return switch (to) {
                case BOOL -> "w.lanewise(OR, w.lanewise(NEG)).lanewise(LSHR, 31)" + bytes;
                case UINT8, INT8 -> "w" + bytes;
                case INT16 -> "w" + shorts;
                case INT32 -> "w";
                case INT64 -> "w.convertShape(I2L, LongVector.SPECIES_256, 0)";
                case FLOAT32 -> "w.convertShape(I2F, F8, 0)";
                case FLOAT64 -> "w.convertShape(I2D, DoubleVector.SPECIES_256, 0)";
                default -> null;
            };
        }
        if (from == DType.FLOAT64) {
            return to == DType.FLOAT32 ? "v.convertShape(D2F, FloatVector.SPECIES_128, 0)" : null;
        }
        String parts = "var w = v.reinterpretAsInts();\nvar size = w.lanewise(AND, 0x7fffffff);\n";
        return from != DType.FLOAT32 && to != DType.FLOAT32
                ? null
                : switch (to) {
                    case INT32 -> "v.convertShape(F2I, I8, 0)";
                    // Rounds to even by adding just under half a unit, and the lowest bit that stays.
                    case BFLOAT16 -> parts + """
                            var upper = w.lanewise(LSHR, 16);
                            w.lanewise(ADD, 0x7fff).lanewise(ADD, upper.lanewise(AND, 1)).lanewise(LSHR, 16)
                                    .blend(upper.lanewise(OR, 0x40), size.compare(GT, 0x7f800000))""" + shorts;
                    // Adding 1/2 leaves a subnormal result, rounded, in the lowest bits.
                    case FLOAT16 -> parts + """
                            var upper = size.lanewise(LSHR, 13);
                            size.lanewise(ADD, 0xc8000fff).lanewise(ADD, upper.lanewise(AND, 1)).lanewise(LSHR, 13).lanewise(MIN, 0x7c00)
                                    .blend(size.reinterpretAsFloats().lanewise(ADD, 0.5f).reinterpretAsInts().lanewise(AND, 0x7ff), size.compare(LT, 0x38800000))
                                    .blend(upper.lanewise(AND, 0x3ff).lanewise(OR, 0x7e00), size.compare(GT, 0x7f800000))
                                    .lanewise(OR, w.lanewise(LSHR, 16).lanewise(AND, 0x8000))""" + shorts;
                    case FLOAT32 -> "v";
                    case FLOAT64 -> "v.convertShape(F2D, DoubleVector.SPECIES_256, 0)";
                    default -> null;
                };
    }

    private static int lanes(DType from, DType to) {
        return Math.max(from.byteSize(), to.byteSize()) == 8 ? 4 : 8;
    }

    private static boolean exists(DType from, DType to) {
        return from != to && read(from, lanes(from, to)) != null && convert(from, to) != null;
    }

    /** An expression for the vector loop, or for null. */
    static String vectorLoop(DType from, DType to) {
        return exists(from, to) ? "VectorCasts.FIT ? VectorCasts::" + from + "To" + to.name() + " : null" : "null";
    }

    static String text() {
        StringBuilder members = new StringBuilder("""
                    static final boolean FIT = IntVector.SPECIES_PREFERRED.vectorBitSize() >= 256;

                    private static final VectorSpecies<Integer> I8 = IntVector.SPECIES_256;
                    private static final VectorSpecies<Float> F8 = FloatVector.SPECIES_256;
                    private static final ByteOrder ORDER = ByteOrder.nativeOrder();
                """);
        for (DType from : DType.values()) {
            for (DType to : DType.values()) {
                if (exists(from, to)) {
                    members.append(method(from + "To" + to.name(), from, to, lanes(from, to)));
                }
            }
        }
        return KernelSources.file("VectorCasts", true, members.toString());
    }

    private static String method(String name, DType from, DType to, int lanes) {
        String body = read(from, lanes) + "\n" + convert(from, to) + ".intoMemorySegment(target, i * " + to.byteSize()
                + ", ORDER);";
        return """

                    static void %1$s%2$s {
                        int end = n & -%3$s;
                        var source = a.asSlice(p, (long) n * %4$s);
                        var target = out.asSlice(o, (long) n * %5$s);
                        for (long i = 0; i < end; i += %3$s) {
                %6$s        }
                        if (end < n) {
                            Casts.%7$s.LOOP.overMemory(out, o + (long) end * %5$s, a, p + (long) end * %4$s, b, q, c, r, n - end);
                        }
                    }
                """.formatted(
                        name,
                        PlainLoop.PARAMETERS,
                        lanes,
                        from.byteSize(),
                        to.byteSize(),
                        body.indent(12),
                        CastSource.name(from, to));
    }
}
