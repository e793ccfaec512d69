package io.chagres.tensor.internal.loops;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LoopFormsTest {
    private static Tensor values(DType dtype, SplittableRandom random) {
        double[] special = {0, -0.0, 1, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, 1e-40, -100, 730
        };
        return Tensor.of(random.doubles(200, -9, 9)
                        .map(v -> random.nextInt(5) == 0 ? special[random.nextInt(special.length)] : v)
                        .toArray())
                .astype(dtype);
    }

    @ParameterizedTest
    @EnumSource
    void vectorAndScalarLoopsAgreeAtAwkwardLengthsAndStayInBounds(Lane lane) {
        DType dtype = lane.dtype;
        SplittableRandom random = new SplittableRandom(1);
        for (Op op : Op.values()) {
            Body body = new Body(lane, new ArrayList<>());
            if (Formulas.of(op, body) != null && !(op == Op.POW && !lane.real())) {
                for (int n : new int[] {1, 7, 8, 9, 15, 16, 17, 33, 150}) {
                    compare(
                            op,
                            forms(Loops.forms(op, dtype)),
                            op.rule() == Op.Rule.TEST ? DType.BOOL : dtype,
                            n,
                            values(dtype, random),
                            values(dtype, random));
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"INT32", "INT64"})
    void bothFormsTransposeABlockAndNothingElse(DType type) {
        Tensor source = Tensor.arange(type, 1, 1 + 150 * 170, 1).reshape(150, 170);
        Tensor expected = Tensor.zeros(type, 140, 125);
        expected.narrow(0, 2, 136)
                .narrow(1, 3, 120)
                .copyFrom(source.narrow(0, 1, 120).narrow(1, 5, 136).matrixTranspose());
        for (boolean vectors : new boolean[] {false, VectorTranspose.FITS}) {
            Tensor target = Tensor.zerosLike(expected);
            Span from = new Span(source.segment(), 175, 170);
            Span to = new Span(target.segment(), 253, 125);
            if (vectors) {
                VectorTranspose.copy(type.byteSize(), from, to, 136, 120);
            } else {
                Transpose.plain(type.byteSize(), from, to, 136, 120);
            }
            assertThat(target.toLongArray()).isEqualTo(expected.toLongArray());
        }
    }

    /** All that a loop may run as. The last is the one that chooses among the others. */
    private static List<Loop> forms(TieredLoop loop) {
        return Stream.<Loop>of(loop.vectorForm(), loop::overMemory, loop::overTile, loop)
                .filter(Objects::nonNull)
                .toList();
    }

    @ParameterizedTest
    @EnumSource
    void vectorAndPlainScansAgreeWithEachOtherAndWithTheDefinition(Lane lane) {
        SplittableRandom random = new SplittableRandom(1);
        for (int n : new int[] {1, 2, 15, 16, 17, 31, 32, 33, 199, 511, 512, 513, 1500, ReduceLoop.LONGEST}) {
            for (int turn = 0; turn < 12; turn++) {
                Tensor x = Tensor.of(random.doubles(n + 1, turn % 3 == 1 ? 0.5 : -1.5, turn % 3 == 2 ? -0.5 : 1.5)
                                .toArray())
                        .multiply(lane.real() ? 1 : 1000)
                        .astype(lane.dtype);
                double[] odd = {Double.NaN, Double.longBitsToDouble(-1), Double.NEGATIVE_INFINITY, 0.0, -0.0, 0.0};
                if (turn >= 6 && lane.real()) {
                    x.setDouble(odd[turn - 6], 1 + random.nextInt(n));
                }
                double[] values = x.narrow(0, 1, n).toDoubleArray();
                double sought = values[random.nextInt(n)];
                assertThat(scan(Op.MAXIMUM, lane, x, 0))
                        .isEqualTo(Double.valueOf(Arrays.stream(values).max().orElseThrow()));
                assertThat(scan(Op.MINIMUM, lane, x, 0))
                        .isEqualTo(Double.valueOf(Arrays.stream(values).min().orElseThrow()));
                assertThat(scan(Op.ADD, lane, x, 0))
                        .isCloseTo(Arrays.stream(values).sum(), within(1e-6 * n));
                assertThat(scan(Op.EQUAL, lane, x, sought).intValue())
                        .isEqualTo(IntStream.range(0, n)
                                .filter(i -> values[i] == sought || (Double.isNaN(values[i]) && Double.isNaN(sought)))
                                .findFirst()
                                .orElseThrow());
                assertThat(scan(Op.EQUAL, lane, x, 77_777).intValue()).isEqualTo(n);
                Double _ = scan(Op.MULTIPLY, lane, x, 0);
            }
        }
    }

    /** Scans all but the first element in both forms, which must agree. */
    private static Double scan(Op op, Lane lane, Tensor x, double sought) {
        TieredReduceLoop scan = Loops.fold(op, lane.dtype);
        long bits = lane.real() ? Double.doubleToRawLongBits(sought) : (long) sought;
        long plain = scan.overTile(x.segment(), lane.width, (int) x.size() - 1, bits);
        long vector = scan.vectorForm().run(x.segment(), lane.width, (int) x.size() - 1, bits);
        if (lane.real() && op != Op.EQUAL) {
            assertThat(Double.valueOf(Double.longBitsToDouble(vector)))
                    .isEqualTo(Double.valueOf(Double.longBitsToDouble(plain)));
            return Double.longBitsToDouble(plain);
        }
        assertThat(vector).as("%s", op).isEqualTo(plain);
        return (double) plain;
    }

    /** {@link ScanSource} says why. */
    @Test
    void noLoopCallsAMethodOnTheVectorThatItCarries() {
        assertThat(KernelSources.all().values().stream().flatMap(String::lines))
                .filteredOn(line -> line.contains(".lanewise("))
                .isNotEmpty()
                .noneMatch(line -> line.matches("\\s*(\\w+) = \\1\\..*"));
    }

    @Test
    void bothFormsSumIntsWithoutOverflow() {
        SplittableRandom random = new SplittableRandom(1);
        TieredReduceLoop scan = IntScans.WideSum.SCAN;
        for (int n : new int[] {1, 17, 999, HeapTiles.LONGEST}) {
            for (int least : new int[] {Integer.MIN_VALUE, -50_000, -100, Integer.MAX_VALUE - 100}) {
                int[] values = random.ints(n, least, least + 100).toArray();
                MemorySegment ints = Tensor.of(values).segment();
                long expected = Arrays.stream(values).asLongStream().sum();
                assertThat(scan.overTile(ints, 0, n, 0)).isEqualTo(expected);
                assertThat(scan.vectorForm().run(ints, 0, n, 0)).isEqualTo(expected);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"FLOAT", "DOUBLE"})
    void anExtremeIsFoundAtEveryPlaceAndAlignmentAndNeverOutside(Lane lane) {
        ReduceLoop scan = Loops.fold(Op.MAXIMUM, lane.dtype).vectorForm();
        for (int start = 1; start <= 17; start++) {
            for (int n : new int[] {16, 31, 32, 33, 63, 64, 70}) {
                Tensor x = Tensor.full(lane.dtype, 9, 100);
                x.narrow(0, start, n).copyFrom(Tensor.zeros(lane.dtype, n));
                for (int place = start; place < start + n; place++) {
                    x.setDouble(1, place);
                    assertThat(Double.longBitsToDouble(scan.run(x.segment(), (long) start * lane.width, n, 0)))
                            .isEqualTo(1);
                    x.setDouble(0, place);
                }
            }
        }
    }

    @Test
    void powAgreesInAllFormsOnOrdinaryValues() {
        SplittableRandom random = new SplittableRandom(1);
        for (int turn = 0; turn < 40; turn++) {
            Tensor x = Tensor.uniform(DType.FLOAT32, random, 410).multiply(20).subtract(turn % 2 * 10L);
            Tensor y = Tensor.uniform(DType.FLOAT32, random, 410).multiply(8);
            compare(
                    Op.POW,
                    forms(Loops.forms(Op.POW, DType.FLOAT32)),
                    DType.FLOAT32,
                    400,
                    turn % 3 == 0 ? x.trunc() : x,
                    turn % 4 < 2 ? y.ceil() : y);
        }
    }

    @Test
    void bothFormsCountEveryByteButZero() {
        MemorySegment bytes =
                Tensor.arange(DType.INT32, 0, 1000, 1).astype(DType.INT8).segment();
        TieredReduceLoop scan = ByteScans.Nonzero.SCAN;
        assertThat(scan.overTile(bytes, 1, 999, 0)).isEqualTo(996);
        assertThat(scan.vectorForm().run(bytes, 1, 999, 0)).isEqualTo(996);
    }

    @ParameterizedTest
    @EnumSource
    void vectorCastsGiveTheScalarBitsForAnyBits(DType from) {
        int n = 70_003;
        SplittableRandom random = new SplittableRandom(1);
        MemorySegment in = Tensor.of(random.longs(n).toArray()).segment();
        for (int i = 0; i < 1 << 16; i++) { // Every half, and floats that lie midway between two.
            if (from.byteSize() == 2) {
                in.setAtIndex(JAVA_SHORT, i, (short) i);
            } else if (i % 2 == 0) {
                in.setAtIndex(JAVA_INT, i, i << 16 | random.nextInt(16) << 12);
            }
        }
        for (DType to : DType.values()) {
            List<MemorySegment> outcomes = new ArrayList<>();
            for (Loop loop : forms(Casts.of(from, to))) {
                outcomes.add(Tensor.zeros(DType.INT64, n + 8).segment().fill((byte) 77));
                loop.run(outcomes.getLast(), 3, in, 0, in, 0, in, 0, n);
                assertThat(outcomes.getFirst().mismatch(outcomes.getLast()))
                        .as("to %s", to)
                        .isEqualTo(-1);
            }
        }
    }

    @Test
    void narrowLoopsGiveWhatWideningDoes() {
        SplittableRandom random = new SplittableRandom(1);
        int compared = 0;
        for (DType type : DType.values()) {
            for (Op op : Op.values()) {
                TieredLoop narrow = NarrowLoops.of(op, type);
                if (narrow != null) {
                    Tensor a = Tensor.of(random.longs(200)
                            .map(bits -> bits & random.nextLong() & random.nextLong())
                            .toArray());
                    compare(
                            op,
                            Stream.concat(forms(narrow).stream(), Stream.of(widening(op, type)))
                                    .toList(),
                            type,
                            150,
                            a,
                            a);
                    compared++;
                }
            }
        }
        assertThat(compared).isGreaterThan(20);
    }

    private static Loop widening(Op op, DType type) {
        return (out, o, a, p, b, q, _, _, n) -> {
            MemorySegment x = Tensor.zeros(DType.INT32, n).segment();
            MemorySegment y = Tensor.zeros(DType.INT32, n).segment();
            Loops.cast(type, DType.INT32).run(x, 0, a, p, a, p, a, p, n);
            Loops.cast(type, DType.INT32).run(y, 0, b, q, b, q, b, q, n);
            Loops.of(op, DType.INT32).run(x, 0, x, 0, y, 0, x, 0, n);
            Loops.cast(DType.INT32, type).run(out, o, x, 0, x, 0, x, 0, n);
        };
    }

    private static void compare(Op op, List<Loop> forms, DType result, int n, Tensor a, Tensor b) {
        List<double[]> outcomes = new ArrayList<>();
        for (Loop loop : forms) {
            MemorySegment out = Tensor.zeros(DType.INT8, 2000).segment().fill((byte) 77);
            loop.run(out, 3, a.segment(), 8, b.segment(), 16, a.segment(), 0, n);
            MemorySegment inside = out.asSlice(3, (long) n * result.byteSize());
            outcomes.add(Tensor.wrap(inside, result, n).toDoubleArray());
            inside.fill((byte) 77);
            assertThat(out.toArray(JAVA_BYTE)).as("%s of %s", op, n).containsOnly(77);
        }
        outcomes.forEach(outcome -> assertThat(outcome).as("%s of %s", op, n).isEqualTo(outcomes.getFirst()));
    }
}
