package io.chagres.benchmarks.train;

import io.chagres.benchmarks.Median;
import io.chagres.collectives.Group;
import io.chagres.collectives.Reduction;
import io.chagres.collectives.Seat;
import io.chagres.examples.cluster.Driver;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;

/** One exchange of 10 million floats between two executors: an all-reduce, or a broadcast and a {@code treeAggregate}. */
final class Rounds {
    private static final int FLOATS = 10_000_000;

    private Rounds() {}

    /** In milliseconds. */
    static TrainDriver.Times measure(JavaSparkContext spark, int turns) {
        List<Double> ours = new ArrayList<>();
        List<Double> theirs = new ArrayList<>();
        for (int turn = 0; turn < turns; turn++) {
            ours.add(Collections.max(
                    Driver.onEachExecutor(spark, Rounds::allReduce).values()));
            for (int round = 0; round < 3; round++) {
                theirs.add(throughTheDriver(spark));
            }
        }
        return new TrainDriver.Times(Median.of(ours), Median.of(theirs));
    }

    private static double allReduce() throws IOException {
        BarrierTaskContext task = BarrierTaskContext.get();
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (Scope scope = Scope.open();
                Seat seat = Group.builder().listen(new InetSocketAddress(loopback, 0));
                Group group = seat.join(
                        task.partitionId(),
                        Arrays.stream(task.allGather(
                                        Integer.toString(seat.address().getPort())))
                                .map(port -> new InetSocketAddress(loopback, Integer.parseInt(port)))
                                .toList())) {
            Tensor values = Tensor.ones(DType.FLOAT32, FLOATS);
            List<Double> times = new ArrayList<>();
            int rounds = 41;
            for (int round = 0; round < rounds; round++) {
                long began = System.nanoTime();
                group.allReduce(values, Reduction.SUM);
                times.add((System.nanoTime() - began) / 1e6);
            }
            check(values.getDouble(FLOATS - 1), Math.pow(2, rounds));
            return Median.of(times);
        }
    }

    private static double throughTheDriver(JavaSparkContext spark) {
        float[] weights = new float[FLOATS];
        Arrays.fill(weights, 1);
        long began = System.nanoTime();
        Broadcast<float[]> shared = spark.broadcast(weights);
        float[] sum = spark.parallelize(List.of(0, 1), 2)
                .treeAggregate(new float[0], (zero, _) -> add(zero, shared.value()), Rounds::add);
        double millis = (System.nanoTime() - began) / 1e6;
        shared.destroy();
        check(sum[FLOATS - 1], 2);
        return millis;
    }

    private static float[] add(float[] sum, float[] more) {
        if (sum.length == 0) {
            return more.clone();
        }
        for (int i = 0; i < more.length; i++) {
            sum[i] += more[i];
        }
        return sum;
    }

    private static void check(double sum, double expected) {
        if (sum != expected) {
            throw new IllegalStateException("the sum is " + sum + ", and not " + expected);
        }
    }
}
