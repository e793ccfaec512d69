package io.chagres.tensor.internal.loops;

import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The source of the vector form of {@code Transpose}. It loads a square of 256-bit vectors, and interleaves the first half of them
 * with the second. After doing that once for each bit of the side, the square is transposed.
 */
final class TransposeSource {
    private TransposeSource() {}

    static String text() {
        return KernelSources.file("VectorTranspose", true, """
                    static final boolean FITS = IntVector.SPECIES_PREFERRED.vectorBitSize() >= 256;
                    private static final ByteOrder ORDER = ByteOrder.nativeOrder();

                    /** A field, since with a constant step the compiler would unroll a loop that is long already. */
                    private static long step = 32;

                    static void copy(int width, Span source, Span target, int rows, int columns) {
                        for (int column = 0; column < columns && rows > 0; column += 32 / width) {
                            long p = (source.offset() + column * source.stride()) * width;
                            long o = (target.offset() + column) * width;
                            if (width == 4) {
                                ints(source.memory(), p, source.stride() * 4, target.memory(), o, target.stride() * 4, rows);
                            } else {
                                longs(source.memory(), p, source.stride() * 8, target.memory(), o, target.stride() * 8, rows);
                            }
                        }
                    }
                """ + method(Lane.INT) + method(Lane.LONG));
    }

    /** It does one strip, as wide as a vector. */
    private static String method(Lane lane) {
        int side = 32 / lane.width;
        String vector = lane.title + "Vector";
        StringBuilder body = new StringBuilder();
        for (int i = 0; i < side; i++) {
            body.append("var v0%1$d = %2$s.fromMemorySegment(%2$s.SPECIES_256, source, at + %1$d * fromStep, ORDER);\n"
                    .formatted(i, vector));
        }
        int rounds = Integer.numberOfTrailingZeros(side);
        for (int round = 0; round < rounds; round++) {
            for (int i = 0; i < side; i++) {
                body.append("var v%d%d = %s%d.selectFrom(v%d%d, v%d%d);\n"
                        .formatted(round + 1, i, lane, i % 2, round, i / 2, round, (i + side) / 2));
            }
        }
        for (int i = 0; i < side; i++) {
            body.append("v%1$d%2$d.intoMemorySegment(target, o + %2$d * toStep, ORDER);\n".formatted(rounds, i));
        }
        return interleaving(lane, 0)
                + interleaving(lane, 1)
                + """

                    private static void %ss(MemorySegment from, long p, long fromStep, MemorySegment to, long o, long toStep, int rows) {
                        var source = from.asSlice(0);
                        var target = to.asSlice(0);
                        for (long at = p, end = p + rows * %dL; at < end; at += step, o += %d * toStep) {
                %s        }
                    }
                """.formatted(
                        lane.primitive(), lane.width, side, body.toString().indent(12));
    }

    /** The indices that interleave the lower or the upper halves of two vectors. */
    private static String interleaving(Lane lane, int half) {
        int side = 32 / lane.width;
        String indices = IntStream.range(0, side)
                .mapToObj(i -> Integer.toString((half * side + i) / 2 + i % 2 * side))
                .collect(Collectors.joining(", "));
        return "    private static final %1$sVector %2$s%3$d = %1$sVector.fromArray(%1$sVector.SPECIES_256, new %4$s[] {%5$s}, 0);\n"
                .formatted(lane.title, lane, half, lane.primitive(), indices);
    }
}
