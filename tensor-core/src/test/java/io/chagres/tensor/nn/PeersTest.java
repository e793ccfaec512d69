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
import java.util.concurrent.BrokenBarrierException;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Ranks are threads here, which add up through a barrier. */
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
        double[][] terms = new double[shares.size()][];
        CyclicBarrier barrier = new CyclicBarrier(shares.size());
        Set<String> threads = ConcurrentHashMap.newKeySet();
        List<Callable<double[]>> ranks = IntStream.range(0, shares.size())
                .<Callable<double[]>>mapToObj(rank -> () -> train(shares.get(rank), tensor -> {
                    threads.add(Thread.currentThread().getName());
                    terms[rank] = tensor.toDoubleArray();
                    meet(barrier);
                    tensor.copyFrom(Stream.of(terms)
                            .map(term -> Tensor.of(term, tensor.shape()))
                            .reduce(Tensor::add)
                            .orElseThrow());
                    meet(barrier);
                }))
                .toList();
        double[] alone = train(rows(0, 9), _ -> {});
        try (ExecutorService pool = Executors.newCachedThreadPool()) {
            for (Future<double[]> rank : pool.invokeAll(ranks)) {
                assertThat(rank.get()).containsExactly(alone, within(1e-9));
            }
        }
        assertThat(threads).as("buckets travel beside the backward pass").contains("chagres-gradients");
    }

    private static void meet(CyclicBarrier barrier) throws IOException {
        try {
            barrier.await(20, TimeUnit.SECONDS);
        } catch (InterruptedException | BrokenBarrierException | TimeoutException e) {
            throw new IOException(e);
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
