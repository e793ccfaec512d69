package io.chagres.tensor.nn;

import static io.chagres.tensor.nn.Layers.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class PeersTest {
    private static final Optimizer SGD = Optimizer.sgd(0.05, 0.9);
    private static final Loss LOSS = new CrossEntropy().withClassWeights(1, 3, 0.5);

    /** Its two wide layers are a bucket each. */
    private static Layer network() {
        return sequential(
                dense(4, 200), batchNorm(200), tanh(), dense(200, 200), batchNorm(200), dense(200, 200), dense(200, 3));
    }

    private static Batch rows(long first, long count) {
        SplittableRandom random = new SplittableRandom(1);
        return Batch.of(Tensor.normal(DType.FLOAT64, random, 9, 4).narrow(0, first, count))
                .withTargets(Tensor.arange(DType.INT64, first, first + count, 1).remainder(3))
                .withWeights(Tensor.uniform(DType.FLOAT64, random, 9).narrow(0, first, count));
    }

    /** The metrics, and then all weights and state. */
    private static double[] train(Batch batch, Peers peers) {
        try (Model model = Model.create(network(), 1, DType.FLOAT64);
                Trainer trainer = Trainer.open(model, List.of(LOSS), SGD, 1, peers)) {
            Metrics metrics = Metrics.ofClasses();
            IntStream.range(0, 4).forEach(_ -> trainer.step(batch, metrics));
            return Stream.concat(
                            trainer.report(metrics).values().stream(),
                            model.weights().values().stream()
                                    .flatMap(weight -> Arrays.stream(weight.toDoubleArray())
                                            .boxed()))
                    .mapToDouble(value -> value)
                    .toArray();
        }
    }

    @Test
    void ranksWithUnequalRowsOrNoneEndAsOneTrainerDoes() throws Exception {
        List<Batch> shares = List.of(rows(0, 1), rows(1, 8), rows(4, 1).asStandIn());
        Set<String> threads = ConcurrentHashMap.newKeySet();
        double[] alone = train(rows(0, 9), _ -> {});
        assertThat(Ranks.run(
                        shares.size(),
                        (rank, peers) -> train(shares.get(rank), tensor -> {
                            threads.add(Thread.currentThread().getName());
                            peers.sum(tensor);
                        })))
                .allSatisfy(end -> assertThat(end).containsExactly(alone, within(1e-9)));
        assertThat(threads).as("buckets travel beside the backward pass").contains("chagres-gradients");
    }

    @Test
    void aWideFirstLayerTravelsInBandsWhileItIsComputed() throws Exception {
        Layer network = sequential(dense(3101, 131), tanh(), dense(131, 3));
        Tensor x = Tensor.normal(DType.FLOAT64, new SplittableRandom(1), 4, 3101);
        Tensor y = Tensor.of(new long[] {0, 1, 2, 1});
        AtomicLong beside = new AtomicLong();
        List<double[]> gradients = Ranks.run(3, (rank, peers) -> {
            Peers metered = tensor -> {
                boolean overlapped = Thread.currentThread().getName().equals("chagres-gradients");
                beside.addAndGet(overlapped && rank == 0 ? tensor.size() : 0);
                peers.sum(tensor);
            };
            try (Model model = Model.create(network, 1, DType.FLOAT64);
                    Trainer trainer = Trainer.open(model, List.of(LOSS), SGD, 1, metered)) {
                Batch half = Batch.of(x.narrow(0, rank % 2 * 2L, 2)).withTargets(y.narrow(0, rank % 2 * 2L, 2));
                trainer.differentiate(rank == 2 ? half.asStandIn() : half);
                return trainer.gradient().toDoubleArray();
            }
        });
        try (Model model = Model.create(network, 1, DType.FLOAT64);
                Trainer trainer = Trainer.open(model, LOSS, SGD, 1)) {
            trainer.differentiate(x, y);
            for (double[] gradient : gradients) {
                assertThat(trainer.gradient()
                                .subtract(Tensor.of(gradient))
                                .abs()
                                .max()
                                .item())
                        .isLessThan(1e-12);
            }
            assertThat(beside.get()).isGreaterThan(trainer.gradient().size() / 2);
        }
    }

    @Test
    void aBucketThatFailsFailsTheStep() {
        assertThatThrownBy(() -> train(rows(0, 9), tensor -> {
                    if (tensor.size() > 10_000) {
                        throw new IOException("rank 1 is gone");
                    }
                }))
                .isInstanceOf(UncheckedIOException.class)
                .hasMessage("rank 1 is gone");
    }
}
