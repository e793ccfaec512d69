package io.chagres.tensor.internal.loops;

import static io.chagres.tensor.DType.BOOL;
import static io.chagres.tensor.DType.INT16;
import static io.chagres.tensor.DType.INT8;
import static io.chagres.tensor.DType.UINT8;

import io.chagres.tensor.DType;
import java.util.List;
import java.util.Map;

/** The source of loops that compute in 8 or 16 bits, where widening would give the same result. */
final class NarrowSource {
    private NarrowSource() {}

    /** An operation on {@code x} and {@code y}. */
    private record Form(String vector, String scalar) {
        static Form of(String operator, String scalar) {
            return new Form("x.lanewise(" + operator + ", y)", scalar);
        }

        /** The scalar form has the truth in its highest bit. */
        static Form truth(String mask, String scalar) {
            return new Form("ZERO.blend(ONE, " + mask + ")", "(" + scalar + ") >>> 31");
        }
    }

    /** Null if the operation goes through 32 bits. */
    private static Form form(Op op, DType type) {
        if (type == BOOL) { // In wrapped memory, any byte but 0 is true.
            return switch (op) {
                case LOGICAL_AND, BITWISE_AND ->
                    Form.truth("x.compare(NE, ZERO).and(y.compare(NE, ZERO))", "(x | -x) & (y | -y)");
                case LOGICAL_OR, BITWISE_OR -> Form.truth("x.lanewise(OR, y).compare(NE, ZERO)", "x | -x | y | -y");
                case LOGICAL_XOR, BITWISE_XOR ->
                    Form.truth("x.compare(EQ, ZERO).xor(y.compare(EQ, ZERO))", "(x | -x) ^ (y | -y)");
                case LOGICAL_NOT -> Form.truth("x.compare(EQ, ZERO)", "~(x | -x)");
                default -> null;
            };
        }
        return switch (op) {
            case ADD -> Form.of("ADD", "x + y");
            case SUBTRACT -> Form.of("SUB", "x - y");
            case MULTIPLY -> Form.of("MUL", "x * y");
            case MAXIMUM ->
                type == UINT8 ? Form.of("UMAX", "Math.max(x & 0xff, y & 0xff)") : Form.of("MAX", "Math.max(x, y)");
            case MINIMUM ->
                type == UINT8 ? Form.of("UMIN", "Math.min(x & 0xff, y & 0xff)") : Form.of("MIN", "Math.min(x, y)");
            case BITWISE_AND -> Form.of("AND", "x & y");
            case BITWISE_OR -> Form.of("OR", "x | y");
            case BITWISE_XOR -> Form.of("XOR", "x ^ y");
            default -> null;
        };
    }

    /** By the names of the classes. */
    static Map<String, String> files() {
        StringBuilder cases = new StringBuilder();
        StringBuilder classes = new StringBuilder();
        StringBuilder methods = new StringBuilder();
        for (DType type : List.of(BOOL, UINT8, INT8, INT16)) {
            cases.append("            case %s -> switch (op) {\n".formatted(type.name()));
            for (Op op : Op.values()) {
                Form form = form(op, type);
                if (form != null) {
                    String name = op.operation() + type.name();
                    String title = PlainLoop.capitalized(name);
                    String value = "(" + PlainLoop.primitive(type) + ") (" + form.scalar + ")";
                    cases.append("                case %s -> %s.LOOP;\n".formatted(op, title));
                    classes.append(
                            new PlainLoop(title, type, type, 2, List.of(), value, "VectorNarrowLoops::" + name).text());
                    methods.append(method(name, op, type));
                }
            }
            cases.append("                default -> null;\n            };\n");
        }
        String table = """
                    static TieredLoop of(Op op, DType type) {
                        return switch (type) {
                %s            default -> null;
                        };
                    }
                """.formatted(cases);
        String fields = """
                    private static final VectorSpecies<Byte> BYTES =
                            ByteVector.SPECIES_PREFERRED.vectorBitSize() >= 256 ? ByteVector.SPECIES_256 : ByteVector.SPECIES_128;
                    private static final VectorSpecies<Short> SHORTS = BYTES.withLanes(short.class);
                    private static final int STEP = BYTES.vectorByteSize();
                    private static final ByteOrder ORDER = ByteOrder.nativeOrder();
                    private static final ByteVector ZERO = ByteVector.zero(BYTES);
                    private static final ByteVector ONE = ByteVector.broadcast(BYTES, (byte) 1);
                """;
        return Map.of(
                "NarrowLoops", KernelSources.file("NarrowLoops", false, table + classes),
                "VectorNarrowLoops", KernelSources.file("VectorNarrowLoops", true, fields + methods));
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
                            NarrowLoops.%6$s.LOOP.overMemory(out, o + end, a, p + end, b, q + end, c, r, (int) (bytes - end) / %3$s);
                        }
                    }
                """.formatted(
                name, PlainLoop.PARAMETERS, type.byteSize(), load, form(op, type).vector, PlainLoop.capitalized(name));
    }
}
