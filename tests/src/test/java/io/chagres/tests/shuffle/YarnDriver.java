package io.chagres.tests.shuffle;

import io.chagres.examples.cluster.Driver;
import io.chagres.tests.support.Jobs;
import java.io.File;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.ExecutorLostFailure;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import scala.Tuple2;

/** Shuffles under dynamic allocation, as executors are released and killed. It is Java 17 source. */
public final class YarnDriver extends SparkListener {
    private final AtomicInteger maps = new AtomicInteger();
    private final AtomicInteger killed = new AtomicInteger();

    private YarnDriver() {}

    /** The argument is a file that does not exist. */
    public static void main(String[] arguments) throws IOException {
        Driver.run(() -> {
            try (JavaSparkContext spark =
                    new JavaSparkContext(Driver.withChagres().setAppName("yarn"))) {
                return new YarnDriver().run(spark, new File(arguments[0]));
            }
        });
    }

    private Map<String, String> run(JavaSparkContext spark, File marker) throws Exception {
        spark.sc().addSparkListener(this);
        Map<String, String> report = new TreeMap<>();
        JavaPairRDD<Long, String> input =
                Jobs.pairs(spark, 200_000, (random, i) -> new Tuple2<>(random.nextLong(), "v" + i));
        report.put("expected", Jobs.anyOrder(input));
        JavaPairRDD<Long, String> sorted = input.sortByKey();
        report.put("first", Jobs.anyOrder(sorted));

        while (spark.sc().getExecutorIds().nonEmpty()) {
            Thread.sleep(200);
        }
        report.put("after the release", Jobs.anyOrder(sorted));
        spark.sc().listenerBus().waitUntilEmpty();
        report.put("maps", Integer.toString(maps.get()));

        // Amid reading one shuffle and writing the next.
        JavaPairRDD<Long, String> losing = sorted.mapToPair(record -> {
                    if (record._2().equals("v150000") && marker.createNewFile()) {
                        Runtime.getRuntime().halt(137);
                    }
                    return record;
                })
                .partitionBy(new HashPartitioner(3));
        report.put("after the loss", Jobs.anyOrder(losing));
        report.put("report", LineDriver.report());
        spark.sc().listenerBus().waitUntilEmpty();
        report.put("killed", Integer.toString(killed.get()));
        report.put("application", spark.sc().applicationId());
        return report;
    }

    @Override
    public void onTaskEnd(SparkListenerTaskEnd task) {
        if (task.taskType().equals("ShuffleMapTask")) {
            maps.incrementAndGet();
        }
        if (task.reason() instanceof ExecutorLostFailure) {
            killed.incrementAndGet();
        }
    }
}
