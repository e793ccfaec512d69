package io.chagres.tensor.internal.loops;

import io.chagres.tensor.DType;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The source of the scans of one type: sums, products, extremes and a search, plain and in vectors.
 *
 * <p>A vector that is carried from step to step is always an argument, never the receiver. After enough wrong guesses elsewhere in
 * the JVM, the compiler stops guessing a receiver's class, and would then allocate that vector in every step.
 */
final class ScanSource {
    private static final String VECTOR_SCAN = """

                static long METHOD(MemorySegment a, long p, int n, long sought) {
                    var run = a.asSlice(p, (long) n * WIDTH);
            BODY    }
            """;

    private static final String PLAIN_SCAN = """

                static final class CLASS extends TieredReduceLoop {
                    static final TieredReduceLoop SCAN = new CLASS();

                    private CLASS() {
                        super(ARRAY_TYPE);
                    }

                    @Override
                    long overArray(Object values, int start, int n, long sought) {
                        var x = (ELEMENT[]) values;
            BODY        }

                    @Override
                    ReduceLoop vectorForm() {
                        return VECTOR_CLASS::METHOD;
                    }
                }
            """;

    /**
     * The order of a floating sum or product, which is the same however wide a vector is. Each element of a stripe of 128
     * bytes is folded with those at its place in up to 15 more stripes. The four quarters of that block's stripe are
     * folded into one, and that onto those of the blocks before. Its lanes, and then the elements after the last whole
     * stripe, are folded in float64.
     */
    private static final String PLAIN_FOLD = """
            int end = n & -(4 * QUARTER);
            double total = IDENTITY;
            for (int lane = 0; lane < QUARTER && end > 0; lane += one) {
                ELEMENT blocks = (ELEMENT) IDENTITY;
                for (int block = 0; block < end; block += 64 * QUARTER * one) {
                    blocks = blocks SIGN block(x, start + block + lane, start + Math.min(block + 64 * QUARTER, end));
                }
                total = total SIGN blocks;
            }
            for (int i = start + end, step = one; i < start + n; i += step) {
                total = total SIGN x[i];
            }
            return Double.doubleToRawLongBits(total);
            }

            private static ELEMENT block(ELEMENT[] x, int first, int end) {
            ELEMENT s0 = (ELEMENT) IDENTITY, s1 = s0, s2 = s0, s3 = s0;
            for (int i = first, step = 4 * QUARTER * one; i < end; i += step) {
                s0 = s0 SIGN x[i];
                s1 = s1 SIGN x[i + QUARTER];
                s2 = s2 SIGN x[i + 2 * QUARTER];
                s3 = s3 SIGN x[i + 3 * QUARTER];
            }
            return (s0 SIGN s1) SIGN (s2 SIGN s3);
            """;

    private static final String VECTOR_FOLD = """
            int end = n * WIDTH & -128;
            double total = IDENTITY;
            var identity = VECTOR.broadcast(NARROW, (ELEMENT) IDENTITY);
            for (int lane = 0; lane < 32 && end > 0; lane += NARROW.vectorByteSize()) {
                var blocks = identity;
                for (int block = 0; block < end; block += 2048) {
                    var s0 = identity; var s1 = identity; var s2 = identity; var s3 = identity;
                    for (long i = block + lane, last = Math.min(block + 2048, end); i < last; i += stripe) {
                        var part = run.asSlice(i, 96 + NARROW.vectorByteSize());
                        s0 = VECTOR.fromMemorySegment(NARROW, part, 0, ORDER).lanewise(OPERATOR, s0);
                        s1 = VECTOR.fromMemorySegment(NARROW, part, 32, ORDER).lanewise(OPERATOR, s1);
                        s2 = VECTOR.fromMemorySegment(NARROW, part, 64, ORDER).lanewise(OPERATOR, s2);
                        s3 = VECTOR.fromMemorySegment(NARROW, part, 96, ORDER).lanewise(OPERATOR, s3);
                    }
                    blocks = s0.lanewise(OPERATOR, s1).lanewise(OPERATOR, s2.lanewise(OPERATOR, s3)).lanewise(OPERATOR, blocks);
                }
            EACH_LANE}
            for (long i = end; i < n * WIDTH; i += WIDTH) {
                total = total SIGN run.get(LAYOUT, i);
            }
            return Double.doubleToRawLongBits(total);
            """;

    /** Integers give the same in any order. */
    private static final String PLAIN_EXACT = """
            ELEMENT total = IDENTITY;
            for (int i = 0; i < n; i++) {
                ELEMENT next = x[start + i];
                total = STEP;
            }
            return total;
            """;

    private static final String VECTOR_EXACT = """
            int end = n & -LANES;
            var lanes = VECTOR.broadcast(S, (ELEMENT) IDENTITY);
            for (long i = 0; i < end; i += LANES) {
                lanes = VECTOR.fromMemorySegment(S, run, i * WIDTH, ORDER).lanewise(OPERATOR, lanes);
            }
            ELEMENT total = lanes.reduceLanes(OPERATOR);
            for (long i = end; i < n; i++) {
                ELEMENT next = run.get(LAYOUT, i * WIDTH);
                total = STEP;
            }
            return total;
            """;

    private static final String PLAIN_WIDE_SUM = """
            long total = 0;
            for (int i = 0; i < n; i++) {
                total += x[start + i];
            }
            return total;
            """;

    /** The sum of the upper halves cannot overflow, and the sum that wraps around then gives that of the lower halves. */
    private static final String VECTOR_WIDE_SUM = """
            int end = n & -LANES;
            var wrapped = IntVector.zero(S); var uppers = wrapped;
            for (long i = 0; i < end; i += LANES) {
                var next = IntVector.fromMemorySegment(S, run, i * WIDTH, ORDER);
                wrapped = next.lanewise(ADD, wrapped);
                uppers = next.lanewise(ASHR, 16).lanewise(ADD, uppers);
            }
            long upper = (long) uppers.reduceLanes(ADD) << 16;
            long total = upper + (wrapped.reduceLanes(ADD) - (int) upper);
            for (long i = end; i < n; i++) {
                total += run.get(LAYOUT, i * WIDTH);
            }
            return total;
            """;

    /** Few elements are the best so far, so one comparison deals with most. */
    private static final String PLAIN_EXTREME = """
            ELEMENT best = x[start];
            int i = start;
            for (int last = start + n - 4, step = 4 * one; i <= last; i += step) {
                if (!(x[i] LOSES best && x[i + 1] LOSES best && x[i + 2] LOSES best && x[i + 3] LOSES best)) {
                    best = Math.FUNCTION(Math.FUNCTION(best, x[i]), Math.FUNCTION(x[i + 1], Math.FUNCTION(x[i + 2], x[i + 3])));
                }
            }
            for (int end = start + n, step = one; i < end; i += step) {
                best = Math.FUNCTION(best, x[i]);
            }
            return Double.doubleToLongBits(best);
            """;

    /**
     * Floating extremes are found among the bits as integers, which is several times as fast as minding NaN and the zeros. An
     * element may be read twice, so the first and the last vectors overlap the others, which can then be aligned.
     */
    private static final String VECTOR_BITS = """
            long size = LANES * WIDTH, last = (long) n * WIDTH - 2 * size;
            if (last < 0) {
                return PLAIN_CLASS.CLASS.SCAN.overTile(a, p, n, sought);
            }
            var sign = WHOLE_VECTOR.broadcast(BITS, BOX.MIN_VALUE);
            var highs = WHOLE_VECTOR.fromMemorySegment(BITS, run, 0, ORDER);
            var lows = highs; var flippeds = highs.lanewise(XOR, sign);
            for (long i = -run.address() & (size - WIDTH), end = last + 2 * size; i < end; i += stripe * size / 64) {
                var pair = run.asSlice(i < last ? i : last, 2 * size);
                var one = WHOLE_VECTOR.fromMemorySegment(BITS, pair, 0, ORDER);
                var other = WHOLE_VECTOR.fromMemorySegment(BITS, pair, size, ORDER);
                highs = one.lanewise(MAX, other).lanewise(MAX, highs);
                lows = one.lanewise(MIN, other).lanewise(MIN, lows);
                flippeds = one.lanewise(XOR, sign).lanewise(MAX, other.lanewise(XOR, sign)).lanewise(MAX, flippeds);
            }
            return ScalarMath.extreme(
                    LARGEST, highs.reduceLanes(MAX), lows.reduceLanes(MIN), flippeds.reduceLanes(MAX) ^ BOX.MIN_VALUE);
            """;

    private static final String PLAIN_SEARCH = """
            ELEMENT value = (ELEMENT) SOUGHT;
            for (int i = start, end = start + n, step = one; i < end; i += step) {
                if (x[i] == value || (value != value && x[i] != x[i])) {
                    return i - start;
                }
            }
            return n;
            """;

    private static final String VECTOR_SEARCH = """
            ELEMENT value = (ELEMENT) SOUGHT;
            var values = VECTOR.broadcast(S, value);
            int end = value == value ? n & -LANES : 0;
            for (int i = 0; i < end; i += LANES) {
                var equal = VECTOR.fromMemorySegment(S, run, (long) i * WIDTH, ORDER).compare(EQ, values);
                if (equal.anyTrue()) {
                    return i + equal.firstTrue();
                }
            }
            for (int i = end; i < n; i++) {
                ELEMENT next = run.get(LAYOUT, (long) i * WIDTH);
                if (value == value ? next == value : next != next) {
                    return i;
                }
            }
            return n;
            """;

    private static final String PLAIN_COUNT = """
            int count = 0;
            for (int i = 0; i < n; i++) {
                count += (x[start + i] | -x[start + i]) >>> 31;
            }
            return count;
            """;

    private static final String VECTOR_COUNT = """
            int end = n & -LANES;
            int count = 0;
            var zero = ByteVector.zero(S);
            for (long i = 0; i < end; i += LANES) {
                count += ByteVector.fromMemorySegment(S, run, i, ORDER).compare(NE, zero).trueCount();
            }
            for (long i = end; i < n; i++) {
                count += run.get(JAVA_BYTE, i) != 0 ? 1 : 0;
            }
            return count;
            """;

    private final String plainName;
    private final StringBuilder cases = new StringBuilder();
    private final StringBuilder classes = new StringBuilder();
    private final StringBuilder methods = new StringBuilder();

    private ScanSource(String title) {
        this.plainName = title + "Scans";
    }

    /** By the names of the classes. */
    static Map<String, String> files(Lane lane) {
        ScanSource source = new ScanSource(lane.title);
        source.arithmetic(lane, Op.ADD, "+", "ADD", lane.real() ? "-0.0" : "0");
        source.arithmetic(lane, Op.MULTIPLY, "*", "MUL", "1");
        source.extreme(lane, Op.MAXIMUM, "max", "MIN_VALUE");
        source.extreme(lane, Op.MINIMUM, "min", "MAX_VALUE");
        source.add(
                Op.EQUAL,
                lane.dtype,
                PLAIN_SEARCH,
                VECTOR_SEARCH,
                Map.of("SOUGHT", lane.real() ? "Double.longBitsToDouble(sought)" : "sought"));
        if (lane == Lane.INT) {
            source.add("wideSum", lane.dtype, PLAIN_WIDE_SUM, VECTOR_WIDE_SUM, Map.of());
        }
        // The stripe is a field, since with a constant the compiler would unroll loops that are only a few steps long.
        String fields = """
                    private static final VectorSpecies<%1$s> BITS = S.withLanes(%2$s.class);
                    private static final VectorSpecies<%3$s> NARROW = S.vectorBitSize() > 256 ? %4$sVector.SPECIES_256 : S;
                    private static long stripe = 128;
                """.formatted(lane.bits().box(), lane.bits().primitive(), lane.box(), lane.title);
        return source.files(
                KernelSources.table("TieredReduceLoop", source.cases), lane.vectorFields(512, List.of()) + fields);
    }

    static Map<String, String> filesOfBytes() {
        ScanSource source = new ScanSource("Byte");
        source.add("nonzero", DType.BOOL, PLAIN_COUNT, VECTOR_COUNT, Map.of());
        return source.files("", """
                    private static final VectorSpecies<Byte> S = ByteVector.SPECIES_PREFERRED;
                    private static final int LANES = S.length();
                    private static final ByteOrder ORDER = ByteOrder.nativeOrder();
                """);
    }

    private Map<String, String> files(String table, String fields) {
        return Map.of(
                plainName,
                KernelSources.file(plainName, false, table + classes),
                "Vector" + plainName,
                KernelSources.file("Vector" + plainName, true, fields + methods));
    }

    private void arithmetic(Lane lane, Op op, String sign, String operator, String identity) {
        int quarter = 32 / lane.width;
        String eachLane = IntStream.range(0, quarter)
                .mapToObj(i ->
                        "    if (NARROW.length() > %1$d) total = total %2$s blocks.lane(%1$d);\n".formatted(i, sign))
                .collect(Collectors.joining());
        add(
                op,
                lane.dtype,
                lane.real() ? PLAIN_FOLD : PLAIN_EXACT,
                lane.real() ? VECTOR_FOLD : VECTOR_EXACT,
                Map.of(
                        "SIGN", sign,
                        "STEP", "total " + sign + " next",
                        "OPERATOR", operator,
                        "IDENTITY", identity,
                        "QUARTER", Integer.toString(quarter),
                        "EACH_LANE", eachLane));
    }

    private void extreme(Lane lane, Op op, String function, String identity) {
        add(
                op,
                lane.dtype,
                lane.real() ? PLAIN_EXTREME : PLAIN_EXACT,
                lane.real() ? VECTOR_BITS : VECTOR_EXACT,
                Map.of(
                        "STEP",
                        "Math." + function + "(total, next)",
                        "OPERATOR",
                        function.toUpperCase(Locale.ROOT),
                        "IDENTITY",
                        lane.box() + "." + identity,
                        "BOX",
                        lane.bits().box(),
                        "WHOLE_VECTOR",
                        lane.bits().title + "Vector",
                        "FUNCTION",
                        function,
                        "LOSES",
                        op == Op.MAXIMUM ? "<" : ">",
                        "LARGEST",
                        Boolean.toString(op == Op.MAXIMUM)));
    }

    private void add(Op op, DType read, String plain, String vector, Map<String, String> words) {
        cases.append("            case %s -> %s.SCAN;\n".formatted(op, PlainLoop.capitalized(op.operation())));
        add(op.operation(), read, plain, vector, words);
    }

    private void add(String name, DType read, String plain, String vector, Map<String, String> words) {
        Map<String, String> all = new HashMap<>(words);
        all.putAll(Map.of(
                "CLASS",
                PlainLoop.capitalized(name),
                "METHOD",
                name,
                "PLAIN_CLASS",
                plainName,
                "VECTOR_CLASS",
                "Vector" + plainName,
                "ARRAY_TYPE",
                PlainLoop.arrayType(read),
                "ELEMENT",
                PlainLoop.primitive(read),
                "VECTOR",
                PlainLoop.capitalized(PlainLoop.primitive(read)) + "Vector",
                "LAYOUT",
                PlainLoop.layout(read),
                "WIDTH",
                Integer.toString(read.byteSize())));
        classes.append(KernelSources.fill(PLAIN_SCAN.replace("BODY", plain.indent(12)), all));
        methods.append(KernelSources.fill(VECTOR_SCAN.replace("BODY", vector.indent(8)), all));
    }
}
