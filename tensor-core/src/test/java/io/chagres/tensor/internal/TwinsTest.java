package io.chagres.tensor.internal;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TwinsTest {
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
        DType dtype = List.of(DType.FLOAT32, DType.FLOAT64, DType.INT32, DType.INT64)
                .get(List.of(Lane.values()).indexOf(lane));
        SplittableRandom random = new SplittableRandom(1);
        for (Op op : Op.values()) {
            Body body = new Body(lane, new ArrayList<>());
            if (Formulas.of(op, body) != null && body.vectorized) {
                for (int n : new int[] {0, 1, 7, 8, 9, 15, 16, 33, 150}) {
                    compare(
                            op,
                            Loops.of(op, dtype, true),
                            Loops.of(op, dtype, false),
                            op.rule() == Op.Rule.TEST ? DType.BOOL : dtype,
                            n,
                            n,
                            values(dtype, random),
                            values(dtype, random));
                }
            }
        }
        for (Op op : List.of(Op.ADD, Op.MULTIPLY, Op.MAXIMUM, Op.MINIMUM)) {
            Tensor x = Tensor.of(random.doubles(200, -9, 9).toArray()).astype(dtype);
            compare(
                    op,
                    Loops.stripe(op, dtype, true),
                    Loops.stripe(op, dtype, false),
                    dtype,
                    96,
                    32 / lane.width,
                    x,
                    x);
        }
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
            for (boolean vectors : new boolean[] {true, false}) {
                outcomes.add(Tensor.zeros(DType.INT64, n + 8).segment().fill((byte) 77));
                Loops.cast(from, to, vectors).run(outcomes.getLast(), 3, in, 0, in, 0, in, 0, n);
            }
            assertThat(outcomes.getFirst().mismatch(outcomes.getLast()))
                    .as("to %s", to)
                    .isEqualTo(-1);
        }
    }

    @Test
    void narrowLoopsGiveWhatWideningDoes() {
        SplittableRandom random = new SplittableRandom(1);
        int compared = 0;
        for (DType type : DType.values()) {
            for (Op op : Op.values()) {
                Loop narrow = Loops.narrow(op, type);
                if (narrow != null) {
                    Tensor a = Tensor.of(random.longs(200)
                            .map(bits -> bits & random.nextLong() & random.nextLong())
                            .toArray());
                    compare(op, narrow, widening(op, type), type, 150, 150, a, a);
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
            Loops.cast(type, DType.INT32, false).run(x, 0, a, p, a, p, a, p, n);
            Loops.cast(type, DType.INT32, false).run(y, 0, b, q, b, q, b, q, n);
            Loops.of(op, DType.INT32, false).run(x, 0, x, 0, y, 0, x, 0, n);
            Loops.cast(DType.INT32, type, false).run(out, o, x, 0, x, 0, x, 0, n);
        };
    }

    private static void compare(Op op, Loop vector, Loop scalar, DType result, int n, int written, Tensor a, Tensor b) {
        List<double[]> outcomes = new ArrayList<>();
        for (Loop loop : List.of(vector, scalar)) {
            MemorySegment out = Tensor.zeros(DType.INT8, 2000).segment().fill((byte) 77);
            loop.run(out, 3, a.segment(), 8, b.segment(), 16, a.segment(), 0, n);
            MemorySegment inside = out.asSlice(3, (long) written * result.byteSize());
            outcomes.add(Tensor.wrap(inside, result, written).toDoubleArray());
            inside.fill((byte) 77);
            assertThat(out.toArray(JAVA_BYTE)).as("%s of %s", op, n).containsOnly(77);
        }
        assertThat(outcomes.getFirst()).as("%s of %s", op, n).isEqualTo(outcomes.getLast());
    }
}
