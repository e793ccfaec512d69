package io.chagres.tensor.kernel;

import static io.chagres.tensor.DType.BOOL;
import static io.chagres.tensor.DType.INT16;
import static io.chagres.tensor.DType.INT8;
import static io.chagres.tensor.DType.UINT8;

import io.chagres.tensor.DType;
import java.util.List;

/** The source of vector loops that compute in 8 or 16 bits, where widening would give the same result. */
final class NarrowSource {
    private NarrowSource() {}

    /** In {@code x} and {@code y}, or null if the operation goes through 32 bits. */
    private static String form(Op op, DType type) {
        if (type == BOOL) { // In wrapped memory, any byte but 0 is true.
            return switch (op) {
                case LOGICAL_AND, BITWISE_AND -> "ZERO.blend(ONE, x.compare(NE, ZERO).and(y.compare(NE, ZERO)))";
                case LOGICAL_OR, BITWISE_OR -> "ONE.blend(ZERO, x.lanewise(OR, y).compare(EQ, ZERO))";
                case LOGICAL_XOR, BITWISE_XOR -> "ZERO.blend(ONE, x.compare(EQ, ZERO).xor(y.compare(EQ, ZERO)))";
                case LOGICAL_NOT -> "ZERO.blend(ONE, x.compare(EQ, ZERO))";
                default -> null;
            };
        }
        String unsigned = type == UINT8 ? "U" : "";
        return switch (op) {
            case ADD -> "x.lanewise(ADD, y)";
            case SUBTRACT -> "x.lanewise(SUB, y)";
            case MULTIPLY -> "x.lanewise(MUL, y)";
            case MAXIMUM -> "x.lanewise(" + unsigned + "MAX, y)";
            case MINIMUM -> "x.lanewise(" + unsigned + "MIN, y)";
            case BITWISE_AND -> "x.lanewise(AND, y)";
            case BITWISE_OR -> "x.lanewise(OR, y)";
            case BITWISE_XOR -> "x.lanewise(XOR, y)";
            default -> null;
        };
    }

    static String text() {
        StringBuilder cases = new StringBuilder();
        StringBuilder methods = new StringBuilder();
        for (DType type : List.of(BOOL, UINT8, INT8, INT16)) {
            cases.append("            case %s -> switch (op) {\n".formatted(type.name()));
            for (Op op : Op.values()) {
                if (form(op, type) != null) {
                    String name = op.operation() + type.name();
                    cases.append("                case %s -> NarrowLoops::%s;\n".formatted(op, name));
                    methods.append(method(name, op, type));
                }
            }
            cases.append("                default -> null;\n            };\n");
        }
        return KernelSources.HEADER + LoopSource.VECTOR_IMPORTS + """
                import io.chagres.tensor.DType;
                import java.lang.foreign.MemorySegment;

                final class NarrowLoops {
                    private static final VectorSpecies<Byte> BYTES =
                            ByteVector.SPECIES_PREFERRED.vectorBitSize() >= 256 ? ByteVector.SPECIES_256 : ByteVector.SPECIES_128;
                    private static final VectorSpecies<Short> SHORTS = BYTES.withLanes(short.class);
                    private static final int STEP = BYTES.vectorByteSize();
                    private static final ByteOrder ORDER = ByteOrder.nativeOrder();
                    private static final ByteVector ZERO = ByteVector.zero(BYTES);
                    private static final ByteVector ONE = ByteVector.broadcast(BYTES, (byte) 1);

                    private NarrowLoops() {}

                    static Loop loop(Op op, DType type) {
                        return switch (type) {
                %s            default -> null;
                        };
                    }
                %s}
                """.formatted(cases, methods);
    }

    private static String method(String name, Op op, DType type) {
        String load = (type == INT16 ? "ShortVector.fromMemorySegment(SHORTS" : "ByteVector.fromMemorySegment(BYTES");
        return """

                    static void %1$s%2$s {
                        long bytes = (long) n * %3$s;
                        long end = bytes & -STEP;
                        var outRun = out.asSlice(o, bytes);
                        var aRun = a.asSlice(p, bytes);
                        var bRun = b.asSlice(q, bytes);
                        for (long i = 0; i < end; i += STEP) {
                            var x = %4$s, aRun, i, ORDER);
                            var y = %4$s, bRun, i, ORDER);
                            %5$s.intoMemorySegment(outRun, i, ORDER);
                        }
                        if (end < bytes) {
                            Loops.narrowTail(Op.%6$s, DType.%7$s, out, o + end, a, p + end, b, q + end, (int) (bytes - end));
                        }
                    }
                """.formatted(name, LoopSource.PARAMETERS, type.byteSize(), load, form(op, type), op, type.name());
    }
}
