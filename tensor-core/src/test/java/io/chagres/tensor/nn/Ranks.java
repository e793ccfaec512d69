package io.chagres.tensor.nn;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BrokenBarrierException;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Ranks that are threads, and add up through a barrier. */
final class Ranks {
    private Ranks() {}

    /** What each of that many returns, given its number and its peers. */
    static <T> List<T> run(int count, BiFunction<Integer, Peers, T> work)
            throws InterruptedException, ExecutionException {
        Tensor[] terms = new Tensor[count];
        CyclicBarrier barrier = new CyclicBarrier(count);
        List<Callable<T>> ranks = IntStream.range(0, count)
                .<Callable<T>>mapToObj(rank -> () -> work.apply(rank, tensor -> {
                    try (Scope.Entry _ = Scope.automatic().enter()) {
                        terms[rank] = tensor.astype(tensor.dtype().isFloating() ? DType.FLOAT64 : DType.INT64)
                                .copy();
                    }
                    meet(barrier);
                    tensor.copyFrom(Stream.of(terms).reduce(Tensor::add).orElseThrow());
                    meet(barrier);
                }))
                .toList();
        List<T> results = new ArrayList<>();
        try (ExecutorService pool = Executors.newCachedThreadPool()) {
            for (Future<T> rank : pool.invokeAll(ranks)) {
                results.add(rank.get());
            }
        }
        return results;
    }

    private static void meet(CyclicBarrier barrier) throws IOException {
        try {
            barrier.await(20, TimeUnit.SECONDS);
        } catch (InterruptedException | BrokenBarrierException | TimeoutException e) {
            throw new IOException(e);
        }
    }
}
