package io.chagres.tensor;

import static io.chagres.tensor.DType.BFLOAT16;
import static io.chagres.tensor.DType.FLOAT16;
import static io.chagres.tensor.DType.FLOAT32;
import static io.chagres.tensor.DType.FLOAT64;
import static io.chagres.tensor.DType.INT16;
import static io.chagres.tensor.DType.INT32;
import static io.chagres.tensor.DType.INT64;
import static io.chagres.tensor.DType.INT8;
import static io.chagres.tensor.DType.UINT8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.tensor.internal.elementwise.Copies;
import io.chagres.tensor.linalg.Linalg;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** What the results recorded from NumPy cannot show: refusals, memory, views, and the limits of the types. */
class FunctionsTest {
    private static final Tensor X = Tensor.arange(FLOAT32, 0, 6, 1).reshape(2, 3);

    @Test
    void misuseIsRefusedInTheOperationsName() {
        Tensor negative = Tensor.of(new int[] {1, -1});
        List<Map.Entry<String, ThrowingCallable>> calls = List.of(
                Map.entry("einsum: 'ij,jk' must have a term", () -> Tensor.einsum("ij,jk", X)),
                Map.entry("einsum: 'i' has 'i' for", () -> Tensor.einsum("i", X)),
                Map.entry("einsum: 'i.j' has", () -> Tensor.einsum("i.j", X)),
                Map.entry("einsum: 'ij->ii' has a letter", () -> Tensor.einsum("ij->ii", X)),
                Map.entry("einsum: '...j->j' needs ...", () -> Tensor.einsum("...j->j", X)),
                Map.entry("einsum: the axes 'j'", () -> Tensor.einsum("ij,jk", X, X)),
                Map.entry("einsum: the axes 'i'", () -> Tensor.einsum("ii", X)),
                Map.entry("tensordot", () -> X.tensordot(X, 1)),
                Map.entry("vecdot", () -> X.vecdot(X.narrow(1, 0, 1))),
                Map.entry("pad", () -> X.pad(1, 1)),
                Map.entry("pad", () -> X.narrow(0, 0, 0).pad(new long[] {1, 0, 0, 0}, Padding.EDGE)),
                Map.entry("repeat", () -> X.repeat(negative, 0)),
                Map.entry("tile", () -> X.tile(Long.MAX_VALUE)),
                Map.entry("bincount", () -> negative.bincount()),
                Map.entry("quantile", () -> X.quantile(50)),
                Map.entry("compress", () -> X.compress(negative, 1)),
                Map.entry("uniqueValues", () -> X.withGrad().uniqueValues()),
                Map.entry("matrixNorm", () -> Linalg.matrixNorm(X, 3)),
                Map.entry("cross", () -> Linalg.cross(X, X, 0)));
        calls.forEach(call -> assertThatIllegalArgumentException()
                .isThrownBy(call.getValue())
                .withMessageStartingWith(call.getKey()));
    }

    @Test
    void aResultIsAContiguousCopyAndNothingElseStays() {
        Tensor square = X.narrow(1, 0, 2).copy();
        List<UnaryOperator<Tensor>> functions = List.of(
                x -> x.tile(1),
                x -> x.repeat(1, 0),
                x -> x.roll(0),
                x -> x.diff(0, 0),
                x -> x.pad(new long[4], Padding.WRAP),
                x -> Tensor.einsum("ij", x),
                x -> Tensor.einsum("ij,jk->ki", x, x),
                x -> Linalg.matrixPower(x, 1),
                x -> x.keepdims().median(1),
                Tensor::uniqueValues,
                Tensor::tril,
                Linalg::pinv,
                Linalg::vectorNorm);
        for (UnaryOperator<Tensor> function : functions) {
            try (Budget budget = Budget.root().child("function", 1 << 20);
                    Scope scope = Scope.open(budget)) {
                Tensor result = function.apply(square);
                assertThat(result.isContiguous() && !Copies.overlaps(result, square))
                        .isTrue();
                assertThat(budget.live()).isEqualTo(64);
            }
        }
    }

    @Test
    void aDiagonalIsAWritableView() {
        Tensor x = Tensor.zerosLike(X);
        x.diagonal(1).addInPlace(1);
        assertThat(x.toFloatArray())
                .containsExactly(0, 1, 0, 0, 0, 1)
                .isEqualTo(Tensor.eye(FLOAT32, 2, 3, 1).toFloatArray());
        assertThat(x.diagonal(Long.MIN_VALUE).shape()).containsExactly(0);
    }

    @Test
    void creationAndEmptyInputs() {
        assertThat(Tensor.linspace(FLOAT32, 0, 1, 4, false).toFloatArray()).containsExactly(0, 0.25f, 0.5f, 0.75f);
        assertThat(Tensor.fullLike(X, 2.5)
                        .add(Tensor.onesLike(X))
                        .add(Tensor.emptyLike(X))
                        .toFloatArray())
                .hasSize(6)
                .containsOnly(3.5f);
        assertThat(Tensor.broadcastShapes(new long[] {2, 1}, new long[] {3}, new long[0]))
                .containsExactly(2, 3);
        Tensor nothing = Tensor.zeros(INT32, 0);
        assertThat(nothing.median().item()).isNaN();
        assertThat(nothing.uniqueAll().counts().shape()).containsExactly(0);
        assertThat(nothing.bincount(2).toLongArray()).containsExactly(0, 0);
        assertThat(Linalg.vectorNorm(nothing).item()).isZero();
        assertThat(Linalg.matrixRank(nothing.reshape(0, 3)).item()).isZero();
    }

    @Test
    void theLimitsOfTheTypes() {
        assertThat(FLOAT16.finfo()).isEqualTo(new DType.Finfo(16, 0x1p-10, -65504, 65504, 0x1p-14));
        assertThat(BFLOAT16.finfo()).isEqualTo(new DType.Finfo(16, 0x1p-7, -0x1.fep127, 0x1.fep127, Float.MIN_NORMAL));
        assertThat(FLOAT64.finfo())
                .isEqualTo(new DType.Finfo(64, Math.ulp(1.0), -Double.MAX_VALUE, Double.MAX_VALUE, Double.MIN_NORMAL));
        assertThat(INT64.iinfo()).isEqualTo(new DType.Iinfo(64, Long.MIN_VALUE, Long.MAX_VALUE));
        assertThat(UINT8.iinfo()).isEqualTo(new DType.Iinfo(8, 0, 255));
        assertThat(DType.resultType(UINT8, INT8, FLOAT16)).isEqualTo(FLOAT16);
        assertThat(Stream.of(DType.values()).filter(INT16::canCast))
                .containsExactly(INT16, INT32, INT64, FLOAT32, FLOAT64);
        assertThat(Stream.of(DType.values()).filter(type -> type.isdtype("signed integer")))
                .containsExactly(INT8, INT16, INT32, INT64);
    }

    @Test
    void aLoopCarriesItsStateInFlatMemory() {
        try (Budget budget = Budget.root().child("loop", 16 << 10);
                Scope scope = Scope.open(budget)) {
            Tensor first = Tensor.zeros(FLOAT64, 128);
            // The second part is made in the first pass alone, and must outlive all later ones.
            TopK last = Scope.iterate(
                    new TopK(first, first),
                    1000,
                    state -> new TopK(
                            state.values().multiply(2).add(2).divide(2),
                            state.values().getDouble(0) == 0 ? first.add(7) : state.indices()));
            assertThat(last.values().add(last.indices()).toDoubleArray()).containsOnly(1007);
            assertThat(budget.live()).isEqualTo(4 * 1024);
            assertThat(Scope.iterate(first, x -> x.max().item() < 5, x -> x.add(2))
                            .max()
                            .item())
                    .isEqualTo(6);
            long live = budget.live();
            assertThatThrownBy(() -> Scope.iterate(first, 9, x -> x.getDouble(0) < 3 ? x.add(1) : x.reshape(7)))
                    .hasMessageContaining("reshape");
            assertThat(budget.live()).isEqualTo(live);
            assertThat(Scope.current()).isSameAs(scope);
        }
    }

    @Test
    void aNormsGradientIsRightAtZerosAndAtTheEndsOfItsType() {
        assertThat(normGradient(0.5, 1, 0, 4, -4)).containsExactly(new double[] {0, 2, -2}, within(1e-6));
        assertThat(normGradient(0.5, 1, 0, 0)).containsExactly(new double[] {0, 0}, within(0.0));
        assertThat(normGradient(-1, 1, 0, 4)).containsExactly(new double[] {0, 0}, within(0.0));
        assertThat(normGradient(-1, 1, Double.POSITIVE_INFINITY, 4)).containsExactly(new double[] {0, 1}, within(0.0));
        assertThat(normGradient(2, 100, 3e37, -4e37)).containsExactly(new double[] {60, -80}, within(1e-4));
        assertThat(normGradient(2, 1e-20, 3e-30, 4e-30)).containsExactly(new double[] {6e-21, 8e-21}, within(1e-26));
    }

    private static double[] normGradient(double order, double factor, double... values) {
        Tensor x = Tensor.of(values).astype(FLOAT32).withGrad();
        Tensor norm = Linalg.vectorNorm(x, order);
        assertThat(norm.item()).isEqualTo(Linalg.vectorNorm(x.detach(), order).item());
        return norm.multiply(factor).backward().of(x).toDoubleArray();
    }
}
