package io.chagres.tensor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.tensor.internal.elementwise.TypeRules;
import io.chagres.tensor.internal.loops.Op;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ElementwiseTest {
    private static final double MARKER = 77;

    private static Expression call(Op op, Expression a, Expression b, Expression c) {
        return op == Op.WHERE
                ? a.where(b, c)
                : op.arity() == 2
                        ? a.finish(TypeRules.apply(op, a.tree(), b.tree()))
                        : a.finish(TypeRules.apply(op, a.tree()));
    }

    private static DType typeFor(Op op, SplittableRandom random) {
        while (true) {
            DType dtype = Samples.anyType(random);
            boolean refused = switch (op.rule()) {
                case BITS, SHIFT -> dtype.isFloating();
                case NO_BOOL -> dtype == DType.BOOL;
                default -> op == Op.POW && !dtype.isFloating();
            };
            if (!refused) {
                return dtype;
            }
        }
    }

    private static Expression element(Tensor tensor, long[] index) {
        return Tensor.full(tensor.dtype(), Samples.broadcastGet(tensor, index)).lazy();
    }

    /** The twin computes one element at a time, which only the scalar loops do. */
    @ParameterizedTest
    @EnumSource
    void everyOperationMatchesItsScalarTwinOnAnyViewBetweenMarkers(Op op) {
        Samples.forSeeds(30, random -> {
            long[] shape = random.nextInt(4) == 0
                    ? new long[] {2, random.nextInt(8, 40)}
                    : Samples.anyShape(random, random.nextInt(4));
            Tensor a = Samples.view(random, typeFor(op, random), shape);
            Tensor b = Samples.view(random, typeFor(op, random), Samples.shrink(random, shape));
            Tensor c = Samples.view(random, typeFor(op, random), Samples.shrink(random, shape));
            Expression expression = call(op, a.lazy(), b.lazy(), c.lazy());
            double[] expected = Samples.indices(shape).stream()
                    .mapToDouble(at -> call(op, element(a, at), element(b, at), element(c, at))
                            .evaluate()
                            .item())
                    .toArray();
            assertThat(expression.evaluate().toDoubleArray()).isEqualTo(expected);

            long step = random.nextInt(1, 3);
            Tensor frame = Tensor.zeros(expression.dtype(), a.size() * step + 32);
            frame.segment().fill((byte) MARKER);
            Tensor out = frame.slice(0, 16, 16 + a.size() * step, step);
            assertThat(expression
                            .into((random.nextBoolean() ? out : out.flip()).reshape(shape))
                            .toDoubleArray())
                    .isEqualTo(expected);
            Tensor markers = Tensor.zeros(frame.dtype(), frame.size());
            markers.segment().fill((byte) MARKER);
            out.copyFrom(markers.narrow(0, 0, 1));
            assertThat(frame.segment().mismatch(markers.segment())).isEqualTo(-1);
        });
    }

    @Test
    void aFusedChainHasTheBitsOfItsSteps() {
        List<Op> ops = List.of(
                Op.ADD,
                Op.MULTIPLY,
                Op.MAXIMUM,
                Op.DIVIDE,
                Op.RELU,
                Op.EXP,
                Op.LESS,
                Op.WHERE,
                Op.SQUARE,
                Op.LOGICAL_XOR);
        Samples.forSeeds(300, random -> {
            long[] shape =
                    random.nextInt(20) == 0 ? new long[] {35, 1100} : Samples.anyShape(random, random.nextInt(4));
            List<Expression> lazy = new ArrayList<>();
            List<Tensor> eager = new ArrayList<>();
            for (int i = 0; i < 3; i++) {
                eager.add(Samples.view(random, Samples.anyType(random), Samples.shrink(random, shape)));
                lazy.add(eager.getLast().lazy());
            }
            for (int i = random.nextInt(1, 10); i > 0; i--) {
                Op op = ops.get(random.nextInt(ops.size()));
                int b = random.nextInt(lazy.size());
                int c = random.nextInt(lazy.size());
                lazy.add(call(op, lazy.getLast(), lazy.get(b), lazy.get(c)));
                eager.add(call(
                                op,
                                eager.getLast().lazy(),
                                eager.get(b).lazy(),
                                eager.get(c).lazy())
                        .evaluate());
            }
            assertThat(Arrays.mismatch(
                            lazy.getLast().evaluate().toDoubleArray(),
                            eager.getLast().toDoubleArray()))
                    .isEqualTo(-1);
        });
    }

    @Test
    void aFusedChainNeedsNoTensorButItsResultHoweverDeep() {
        Tensor a = Tensor.full(DType.FLOAT32, 3, 100_000);
        try (Budget budget = Budget.root().child("fused", 500_000);
                Scope scope = Scope.open(budget)) {
            assertThat(a.lazy()
                            .multiply(a)
                            .add(a)
                            .multiply(2)
                            .relu()
                            .evaluate()
                            .min()
                            .item())
                    .isEqualTo(24);
            Tensor few = a.narrow(0, 0, 3);
            Expression deep = few.lazy();
            for (int i = 0; i < 30_000; i++) {
                deep = deep.add(few);
            }
            assertThat(deep.evaluate().toFloatArray()).containsOnly(90_003);
        }
    }

    @Test
    void anOutputMayOverlapItsInputs() {
        Samples.forSeeds(60, random -> {
            int n = random.nextBoolean() ? 5 : 70;
            Tensor base = Tensor.arange(DType.INT32, 0, n * n + 9, 1);
            // Wrapping hides that the two share a storage.
            MemorySegment memory = base.segment();
            Tensor out = base.narrow(0, random.nextInt(3), (long) n * n).reshape(n, n);
            Tensor other = Tensor.wrap(memory.asSlice(4L * random.nextInt(3), 4L * n * n), DType.INT32, n, n);
            other = List.of(other, other.flip(), other.matrixTranspose(), other.select(0, 1))
                    .get(random.nextInt(4));
            int[] expected = out.add(other).toIntArray();
            assertThat(out.addInPlace(other).toIntArray()).isEqualTo(expected);
        });
    }

    @Test
    void numbersAndBoundsKeepTheType() {
        Tensor bytes = Tensor.of(new byte[] {-100, 1, 100});
        assertThat(bytes.less(300).toBooleanArray()).containsOnly(true);
        assertThat(bytes.divide(400).toDoubleArray()).containsExactly(-0.25, 0.0025, 0.25);
        assertThat(bytes.clip(-0.5, Double.POSITIVE_INFINITY).toByteArray()).containsExactly(0, 1, 100);
        assertThat(bytes.clip(Tensor.of(new int[] {0}), Tensor.of(new long[] {9}))
                        .toString())
                .isEqualTo("Tensor(int8, [3]) [0, 1, 9]");
        assertThat(Tensor.of(new float[] {-1, -0f, Float.NaN, 2, -1, -0f, Float.NaN, 2})
                        .relu()
                        .toFloatArray())
                .isEqualTo(new float[] {0, 0, Float.NaN, 2, 0, 0, Float.NaN, 2});
        assertThat(bytes.pow(2).toShortArray()).containsExactly((short) 16, (short) 1, (short) 16);
        assertThat(bytes.reciprocal().getDouble(2)).isEqualTo(0.01);
    }

    @Test
    void misuseIsNamed() {
        Tensor integers = Tensor.zeros(DType.INT32, 2);
        assertThatThrownBy(() -> integers.divideInPlace(2))
                .hasMessageStartingWith("divideInPlace: a float64 result does not fit");
        assertThatThrownBy(() -> integers.addInPlace(Tensor.zeros(DType.INT32, 3, 2)))
                .hasMessageContaining("cannot broadcast [3, 2] to [2]");
        assertThatThrownBy(() -> integers.broadcastTo(2, 2).addInPlace(1)).hasMessageContaining("broadcast view");
        assertThatThrownBy(() -> integers.sqrt().bitwiseAnd(1)).hasMessageContaining("not defined for float64");
        assertThatThrownBy(() -> Tensor.zeros(DType.INT32, 1 << 19).pow(-1))
                .isInstanceOf(ArithmeticException.class)
                .hasMessageContaining("negative power");
    }
}
