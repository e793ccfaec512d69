package io.chagres.collectives;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.transport.Kind;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

final class CollectivesTest {
    /** In int64: on each side of the small limit, and past the chunk. */
    private static final int[] LENGTHS = {0, 1, 3, 1536, 1537, 70_001};

    @ParameterizedTest
    @EnumSource(names = {"SHM", "TCP"})
    void everyOperationWorksOnAnyRanksAndLength(Kind kind) throws Exception {
        for (int size = 1; size <= 9; size++) {
            Ranks.run(kind, size, group -> {
                for (int length : LENGTHS) {
                    Exercises.all(group, length);
                }
                if (group.size() <= 4) {
                    Exercises.all(group, 300_007);
                }
            });
        }
    }

    @Test
    @Tag("matrix")
    void thirtyTwoRanksWork() throws Exception {
        Ranks.run(32, _ -> Group.builder().timeout(Ranks.PATIENCE), group -> {
            for (int length : new int[] {0, 3, 2001, 40_001}) {
                Exercises.all(group, length);
            }
        });
    }

    @Test
    void everyReductionWorksInEveryType() throws Exception {
        int size = 5;
        Ranks.run(Kind.SHM, size, group -> {
            for (DType type : DType.values()) {
                for (Reduction reduction : Reduction.values()) {
                    if (reduction != Reduction.MEAN || type.isFloating()) {
                        checkReduction(group, type, reduction, 45);
                        checkReduction(group, type, reduction, 13_005);
                    }
                }
            }
        });
    }

    /** Small enough that every type holds every partial result exactly, or wraps. */
    private static double element(DType type, int rank, int index) {
        int value = (index * 7 + rank * (index % 5)) % 6 - 2;
        return type == DType.BOOL ? Math.abs(Integer.signum(value)) : type == DType.UINT8 ? value & 0xff : value;
    }

    private static void checkReduction(Group group, DType type, Reduction reduction, int length) throws Exception {
        double[] own = new double[length];
        double[] expected = new double[length];
        for (int i = 0; i < length; i++) {
            own[i] = element(type, group.rank(), i);
            expected[i] = element(type, 0, i);
            for (int rank = 1; rank < group.size(); rank++) {
                double next = element(type, rank, i);
                expected[i] = switch (reduction) {
                    case SUM, MEAN -> expected[i] + next;
                    case MIN -> Math.min(expected[i], next);
                    case MAX -> Math.max(expected[i], next);
                    case PRODUCT -> expected[i] * next;
                };
            }
            expected[i] /= reduction == Reduction.MEAN ? group.size() : 1;
        }
        Tensor input = Tensor.of(own).astype(type);
        Tensor whole = Tensor.of(expected).astype(type);
        long block = length / group.size();
        Tensor part = Tensor.zeros(type, block);
        group.reduceScatter(input, part, reduction);
        assertSame(part, whole.narrow(0, group.rank() * block, block), reduction);
        Tensor atRoot = input.copy();
        group.reduce(atRoot, reduction, 3);
        assertSame(atRoot, group.rank() == 3 ? whole : input, reduction);
        group.allReduce(input, reduction);
        assertSame(input, whole, reduction);
    }

    private static void assertSame(Tensor actual, Tensor expected, Reduction reduction) {
        assertThat(actual.segment().mismatch(expected.segment()))
                .as("%s of %s", reduction, actual.dtype())
                .isEqualTo(-1);
    }

    @Test
    void everyRankGetsTheSameBitsOnEveryKindAndRun() throws Exception {
        for (int length : new int[] {1000, 20_000, 400_000}) {
            Set<Integer> results = ConcurrentHashMap.newKeySet();
            for (Kind kind : new Kind[] {Kind.SHM, Kind.TCP}) {
                Ranks.run(kind, 6, group -> {
                    Tensor original = Tensor.normal(DType.FLOAT32, new SplittableRandom(group.rank()), length);
                    original.segment().set(ValueLayout.JAVA_INT, 0, 0xffc0_0100 + group.rank());
                    for (int run = 0; run < 3; run++) {
                        Tensor tensor = original.copy();
                        group.allReduce(tensor, Reduction.MEAN);
                        int[] bits = tensor.segment().toArray(ValueLayout.JAVA_INT);
                        assertThat(bits[0]).isEqualTo(Float.floatToRawIntBits(Float.NaN));
                        results.add(Arrays.hashCode(bits));
                    }
                });
            }
            assertThat(results).hasSize(1);
        }
    }

    @Test
    void everyFloatingTypeGivesOneNanAndKeepsInfinity() throws Exception {
        Ranks.run(Kind.SHM, 2, group -> {
            double infinity = Double.POSITIVE_INFINITY;
            for (DType type : new DType[] {DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32, DType.FLOAT64}) {
                Tensor tensor = Tensor.of(new double[] {1, infinity, group.rank() == 0 ? infinity : -infinity})
                        .astype(type);
                group.allReduce(tensor, Reduction.SUM);
                assertSame(
                        tensor,
                        Tensor.of(new double[] {2, infinity, Double.NaN}).astype(type),
                        Reduction.SUM);
            }
        });
    }

    @Test
    void halfTypesAreRoundedOnceAndDoNotOverflowOnTheWay() throws Exception {
        Ranks.run(Kind.SHM, 5, group -> {
            for (int length : new int[] {0, 5, 3070, 3075, 350_005}) {
                checkHalves(
                        group, DType.FLOAT16, Reduction.MEAN, length, 40_000, 40_000, 40_000, 40_000, 40_000, 40_000);
                checkHalves(group, DType.FLOAT16, Reduction.SUM, length, 2, 60_000, 60_000, -60_000, -60_000, 2);
                checkHalves(group, DType.FLOAT16, Reduction.PRODUCT, length, 3, 512, 512, 0x1p-9, 0x1p-9, 3);
                checkHalves(group, DType.BFLOAT16, Reduction.SUM, length, 260, 256, 1, 1, 1, 1);
            }
        });
    }

    private static void checkHalves(
            Group group, DType type, Reduction reduction, int length, double expected, double... byRank)
            throws Exception {
        try (Scope _ = Scope.open()) {
            Tensor own = Tensor.full(type, byRank[group.rank()], length);
            Tensor whole = Tensor.full(type, expected, length);
            Tensor tensor = own.copy();
            group.allReduce(tensor, reduction);
            assertSame(tensor, whole, reduction);
            tensor = own.copy();
            group.reduce(tensor, reduction, 1);
            assertSame(tensor, group.rank() == 1 ? whole : own, reduction);
            long block = length / group.size();
            Tensor part = own.narrow(0, group.rank() * block, block);
            group.reduceScatter(own, part, reduction);
            assertSame(part, whole.narrow(0, 0, block), reduction);
        }
    }

    @Test
    void theRingDividesAMeanOnce() throws Exception {
        Ranks.run(Kind.SHM, 3, group -> {
            Tensor tensor = Tensor.full(DType.FLOAT32, 2.0 * group.rank(), 250_001);
            group.allReduce(tensor, Reduction.MEAN);
            assertSame(tensor, Tensor.full(DType.FLOAT32, 2, 250_001), Reduction.MEAN);
        });
    }

    @Test
    void viewsAreTakenInCOrderAndTheirNeighboursAreLeftAlone() throws Exception {
        Ranks.run(Kind.SHM, 2, group -> {
            Tensor matrix = Tensor.of(new int[] {1, 2, 3, 4, 5, 6}, 2, 3).multiply(group.rank() + 1);
            int own = group.rank() + 1;
            group.allReduce(matrix.select(1, 1), Reduction.SUM);
            assertThat(matrix.toIntArray()).containsExactly(own, 6, 3 * own, 4 * own, 15, 6 * own);
            Tensor gathered = Tensor.zeros(DType.INT32, 2, 2);
            group.allGather(matrix.select(1, 0), gathered.matrixTranspose());
            assertThat(gathered.toIntArray()).containsExactly(1, 2, 4, 8);
        });
    }

    @Test
    void backwardRefusesAValueThatACallHasChangedAndNoOther() throws Exception {
        Ranks.run(Kind.SHM, 2, group -> {
            Tensor weight = Tensor.full(DType.FLOAT32, group.rank() + 1, 3).withGrad();
            Tensor loss = weight.multiply(weight).sum();
            group.broadcast(weight.detach(), 0);
            if (group.rank() == 0) {
                assertThat(loss.backward().of(weight).toFloatArray()).containsOnly(2);
            } else {
                assertThatThrownBy(loss::backward).hasMessageContaining("has been written in place");
            }
        });
    }

    @Test
    void nobodyLeavesABarrierBeforeAllHaveCome() throws Exception {
        AtomicInteger arrived = new AtomicInteger();
        Ranks.run(Kind.SHM, 7, group -> {
            for (int round = 0; round < 7; round++) {
                Thread.sleep(round == group.rank() ? 20 : 0);
                arrived.incrementAndGet();
                group.barrier();
                assertThat(arrived.get()).isGreaterThanOrEqualTo(7 * (round + 1));
            }
        });
    }

    @Test
    void misuseIsNamedAndCostsNothing() throws Exception {
        Ranks.run(Kind.TCP, 2, group -> {
            Tensor four = Tensor.zeros(DType.FLOAT32, 4);
            Tensor ints = Tensor.zeros(DType.INT32, 8);
            assertThatThrownBy(() -> group.broadcast(four, 2)).hasMessage("broadcast: rank 2 is not from 0 to 1");
            assertThatThrownBy(() -> group.send(four, group.rank())).hasMessageContaining("is this one");
            assertThatThrownBy(() -> group.allReduce(ints, Reduction.MEAN)).hasMessageContaining("does not fit int32");
            assertThatThrownBy(() -> group.allReduce(four.withGrad(), Reduction.SUM))
                    .hasMessageContaining("detach");
            assertThatThrownBy(() -> group.allGather(four, ints)).hasMessageContaining("the output is int32");
            assertThatThrownBy(() -> group.allGather(four, four)).hasMessageContaining("4 on 2 ranks");
            assertThatThrownBy(() -> group.allToAll(four, four)).hasMessageContaining("overlap");
            assertThatThrownBy(() -> group.reduceScatter(four, four.narrow(0, 1, 2), Reduction.SUM))
                    .hasMessageContaining("overlap");
            group.barrier();
            group.close();
            assertThatThrownBy(group::barrier).hasMessage("barrier: the group is closed");
        });
    }
}
