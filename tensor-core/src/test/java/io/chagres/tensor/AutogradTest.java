package io.chagres.tensor;

import static io.chagres.tensor.DType.FLOAT32;
import static io.chagres.tensor.DType.FLOAT64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.tensor.internal.elementwise.EagerOps;
import io.chagres.tensor.internal.elementwise.TypeRules;
import io.chagres.tensor.internal.layout.Shapes;
import io.chagres.tensor.internal.loops.Op;
import io.chagres.tensor.linalg.Linalg;
import java.util.EnumSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class AutogradTest {
    /** Compares both gradients of a randomly weighted sum of squares with central differences. */
    private static void check(SplittableRandom random, long[] aShape, long[] bShape, BinaryOperator<Tensor> function) {
        Tensor a = Tensor.normal(FLOAT64, random, aShape);
        Tensor b = Tensor.normal(FLOAT64, random, bShape);
        Tensor weights = Tensor.normal(FLOAT64, random, function.apply(a, b).shape());
        BinaryOperator<Tensor> loss = (x, y) -> {
            Tensor value = function.apply(x, y);
            return value.multiply(value).multiply(weights).sum();
        };
        Tensor trackedA = a.withGrad();
        Tensor trackedB = b.withGrad();
        Gradients gradients = loss.apply(trackedA, trackedB).backward();
        compare(gradients.of(trackedA), a, x -> loss.apply(x, b));
        compare(gradients.of(trackedB), b, y -> loss.apply(a, y));
    }

    private static void compare(Tensor gradient, Tensor input, UnaryOperator<Tensor> loss) {
        assertThat(gradient.shape()).isEqualTo(input.shape());
        for (long[] index : Samples.indices(input.shape())) {
            Tensor step = Tensor.zeros(FLOAT64, input.shape());
            step.setDouble(1e-5, index);
            double slope = (loss.apply(input.add(step)).item()
                            - loss.apply(input.subtract(step)).item())
                    / 2e-5;
            assertThat(gradient.getDouble(index)).isCloseTo(slope, within(1e-6 * (1 + Math.abs(slope))));
        }
    }

    @Test
    void matmulAgreesWithFiniteDifferences() {
        Samples.forSeeds(150, random -> {
            long[] batch = Samples.anyShape(random, random.nextInt(3));
            long[] mkn = Samples.anyShape(random, 3);
            long[] vector = {mkn[1]};
            check(
                    random,
                    random.nextInt(5) == 0 ? vector : Shapes.append(Samples.shrink(random, batch), mkn[0], mkn[1]),
                    random.nextInt(5) == 0 ? vector : Shapes.append(Samples.shrink(random, batch), mkn[1], mkn[2]),
                    Tensor::matmul);
        });
    }

    @Test
    void broadcastArithmeticAgreesWithFiniteDifferences() {
        Samples.forSeeds(60, random -> {
            long[] shape = Samples.anyShape(random, random.nextInt(4));
            check(
                    random,
                    Samples.shrink(random, shape),
                    Samples.shrink(random, shape),
                    (a, b) -> a.multiply(b).subtract(b.multiply(0.5)).add(a.add(1)));
        });
    }

    @Test
    void viewsAgreeWithFiniteDifferences() {
        Samples.forSeeds(
                3,
                random -> check(
                        random,
                        new long[] {2, 3, 4},
                        new long[] {2},
                        (a, b) -> a.permute(2, 0, 1)
                                .flip(0, -1)
                                .narrow(0, 1, 3)
                                .reshape(9, 2)
                                .matmul(b.broadcastTo(2, 2).contiguous())
                                .sum(1)
                                .add(a.select(1, 2).sum())));
    }

    @Test
    void everyElementwiseOperationAgreesWithFiniteDifferences() {
        for (Op op : Op.values()) {
            if (EnumSet.of(Op.Rule.TEST, Op.Rule.LOGIC, Op.Rule.BITS, Op.Rule.SHIFT)
                            .contains(op.rule())
                    || op == Op.GELU_GRAD) {
                continue;
            }
            Samples.forSeeds(
                    2,
                    random -> check(random, new long[] {2, 3}, new long[] {3}, (a, b) -> {
                        Tensor x = switch (op) {
                            case SQRT, LOG, LOG1P, LOG2, LOG10, POW, ACOSH, RECIPROCAL ->
                                a.abs().add(1.1);
                            case ASIN, ACOS, ATANH, TAN -> a.tanh().multiply(0.9);
                            default -> a;
                        };
                        var y = (op == Op.DIVIDE ? b.abs().add(0.5) : b).tree();
                        return op == Op.WHERE
                                ? a.greater(0).where(a, b)
                                : EagerOps.compute(
                                        op.arity() == 1
                                                ? TypeRules.apply(op, x.tree())
                                                : TypeRules.apply(op, x.tree(), y));
                    }));
        }
    }

    @Test
    void operationsAlongAxesAgreeWithFiniteDifferences() {
        Tensor rows = Tensor.of(new int[] {2, 0, 2, -1});
        List<BinaryOperator<Tensor>> functions = List.of(
                (a, b) -> a.mean(0).add(b.mean()),
                (a, b) -> a.prod(1).multiply(b.prod()),
                (a, b) -> a.max(0).multiply(b.min()),
                (a, b) -> a.var(0).add(b.std(new int[0], 1)),
                (a, b) -> a.logsumexp(1).multiply(b.logsumexp()),
                (a, b) -> a.softmax(0).multiply(b.logSoftmax(0)),
                (a, b) -> a.cumulativeSum(0).add(b.sort(0, true)),
                (a, b) -> a.take(rows, 0).add(b.take(rows, 0)),
                (a, b) -> a.take(rows, 1).add(a.topK(1, 1).values()),
                (a, b) -> b.expandDims(0).takeAlongAxis(rows.reshape(2, 2), 1),
                (a, b) -> Tensor.concat(List.of(a, Tensor.stack(List.of(b, b.exp()), 0)), 0),
                (a, b) -> a.clip(-0.5, 0.5).add(a.clip(b, b.add(1))),
                (a, b) -> a.roll(1, 1).add(b.roll(-1)).add(a.tril().multiply(a.triu(-1))),
                (a, b) -> a.repeat(2, 1).add(b.tile(3, 2)).repeat(Tensor.of(new int[] {0, 2, 1}), 0),
                (a, b) -> a.pad(1, 0, 2, 1)
                        .add(b.pad(new long[] {1, 2}, Padding.REFLECT))
                        .diff(1, 2),
                (a, b) -> a.moveaxis(0, 1)
                        .diagonal(-1)
                        .multiply(b.median())
                        .add(a.keepdims().quantile(0.3)),
                (a, b) -> a.compress(rows, 1).multiply(b.extract(rows)).cumulativeSum(0, true),
                (a, b) -> a.scatterAdd(rows.reshape(4, 1), b, 0).add(rows.abs().bincount(b, 4)),
                (a, b) -> Tensor.einsum("ij,j,kj,kk->i", a, b, a, a.narrow(1, 0, 3))
                        .add(a.vecdot(b))
                        .tensordot(a, 1),
                (a, b) -> Linalg.outer(Linalg.cross(a, a.square(), 0).sum(1), b).add(Linalg.trace(a)),
                (a, b) -> Linalg.matrixPower(a.narrow(1, 1, 3).tanh(), 3).multiply(Linalg.vectorNorm(b, 3)),
                (a, b) ->
                        Linalg.vectorNorm(a, 2, 1).add(Linalg.matrixNorm(a, 1)).add(Linalg.vectorNorm(b, -1)),
                (a, b) -> a.expandDims(0).matmul(a.multiply(b).matrixTranspose()));
        for (BinaryOperator<Tensor> function : functions) {
            Samples.forSeeds(2, random -> check(random, new long[] {3, 4}, new long[] {4}, function));
        }
    }

    @Test
    void cornersFollowPyTorch() {
        Tensor x = Tensor.of(new float[] {0, 2, 2}).withGrad();
        assertThat(x.relu().sum().backward().of(x).toFloatArray()).containsExactly(0, 1, 1);
        assertThat(x.max().backward().of(x).toFloatArray()).containsExactly(0, 0.5f, 0.5f);
        assertThat(x.maximum(2).sum().backward().of(x).toFloatArray()).containsExactly(0, 0.5f, 0.5f);
        assertThat(x.clip(0, 2).sum().backward().of(x).toFloatArray()).containsExactly(1, 1, 1);
        assertThat(x.prod().backward().of(x).toFloatArray()).containsExactly(4, 0, 0);
        assertThat(x.pow(0).sum().backward().of(x).toFloatArray()).containsExactly(0, 0, 0);
        Tensor y = x.exp();
        y.detach().addInPlace(1);
        assertThatThrownBy(y.sum()::backward).hasMessageContainingAll("exp", "written in place");
    }

    @Test
    void aGradientHasItsLeafsTypeAndItsOwnMemory() {
        Tensor a = Tensor.of(new float[] {1, 2}).withGrad();
        Tensor b = Tensor.of(new float[] {3, 4}).withGrad();
        Tensor unused = Tensor.of(new float[] {5}).withGrad();
        Gradients gradients =
                a.add(b).multiply(Tensor.of(new double[] {2, 3})).sum().backward();
        assertThat(gradients.of(a).dtype()).isEqualTo(FLOAT32);
        gradients.of(a).setDouble(0, 0);
        assertThat(gradients.of(b).toFloatArray()).containsExactly(2, 3);
        assertThat(gradients.of(unused).toFloatArray()).containsExactly(0);
        assertThat(gradients.of(b).requiresGrad()).isFalse();
        assertThat(a.multiply(a.detach()).sum().backward().of(a).toFloatArray()).containsExactly(1, 2);
    }

    @Test
    void changingASavedValueIsAnError() {
        Tensor x = Tensor.full(FLOAT32, 1, 2, 2);
        Tensor w = Tensor.full(FLOAT32, 1, 2, 2).withGrad();
        Tensor loss = x.matmul(w).sum();
        w.detach().setDouble(5, 0, 0); // Only the gradient of x would need w.
        assertThat(loss.backward().of(w).toFloatArray()).containsOnly(2);
        x.select(0, 1).setDouble(5, 0);
        assertThatThrownBy(loss::backward).hasMessageContainingAll("matmul", "written in place");
        assertThatThrownBy(() -> w.setDouble(1, 0, 0)).hasMessageContaining("detach()");
    }

    @Test
    void misuseIsNamed() {
        Tensor w = Tensor.zeros(FLOAT32, 2).withGrad();
        assertThatThrownBy(w::backward).hasMessageContaining("not a single number");
        assertThatThrownBy(() -> w.detach().sum().backward()).hasMessageContaining("withGrad()");
        assertThatThrownBy(() -> w.sum().backward().of(w.flip())).hasMessageContaining("withGrad()");
        assertThatThrownBy(() -> Tensor.zeros(DType.INT32).withGrad()).hasMessageContaining("int32");
        Tensor loss;
        try (Scope scope = Scope.open()) {
            loss = scope.keep(w.matmul(Tensor.zeros(FLOAT32, 2)));
        }
        assertThatThrownBy(loss::backward).hasMessageContainingAll("backward of matmul", "closed");
    }

    @Test
    void aHistoryMayBeDeeperThanTheStack() {
        try (Scope scope = Scope.open()) {
            Tensor x = Tensor.zeros(FLOAT64).withGrad();
            Tensor y = x;
            for (int i = 0; i < 30_000; i++) {
                y = y.add(x);
            }
            assertThat(y.backward().of(x).item()).isEqualTo(30_001);
        }
    }

    @Test
    void twoThreadsFitTwoModelsInConstantMemory() {
        Tensor x = Tensor.normal(FLOAT32, new SplittableRandom(1), 64, 2);
        CompletableFuture<float[]> other =
                CompletableFuture.supplyAsync(() -> fit(x, 3, -1), Thread::startVirtualThread);
        assertThat(fit(x, -2, 5)).containsExactly(new float[] {-2, 5}, within(1e-3f));
        assertThat(other.join()).containsExactly(new float[] {3, -1}, within(1e-3f));
    }

    private static float[] fit(Tensor x, float... truth) {
        try (Budget budget = Budget.root().child("fit", 32 << 10);
                Scope model = Scope.open(budget)) {
            Tensor y = x.matmul(Tensor.of(truth));
            Tensor w = Tensor.zeros(FLOAT32, 2).withGrad();
            long live = budget.live();
            for (int step = 0; step < 200; step++) {
                try (Scope scope = Scope.open()) {
                    Tensor error = x.matmul(w).subtract(y);
                    Tensor gradient = error.multiply(error).sum().backward().of(w);
                    w.detach().copyFrom(w.detach().subtract(gradient.multiply(0.002)));
                }
            }
            assertThat(budget.live()).isEqualTo(live);
            return w.toFloatArray();
        }
    }
}
