package io.chagres.benchmarks.transport;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.Iterator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.FallbackStorageRpcEndpointRef;
import scala.Option;
import scala.Tuple2;

/**
 * Reads a shuffle of large blocks over TCP, and prints gigabytes for each second of CPU time. One local Spark serves
 * the blocks to itself under another executor's name, so the time covers the server, the reducer and the kernel.
 */
public final class FetchDriver {
    private static final int MAPS = 8;
    private static final int REDUCERS = 4;
    private static final int RECORDS = 4096;
    private static final int VALUE = 16 << 10;
    private static final int READS_PER_TURN = 3;

    /** Spark's scheduler runs only a few times in a turn, and until it is compiled the JIT takes a quarter of the CPU. */
    private static final int WARM_TURNS = 12;

    private FetchDriver() {}

    public static void main(String[] arguments) {
        SparkConf conf = new SparkConf()
                .set("spark.ui.enabled", "false")
                .set("spark.driver.host", "127.0.0.1")
                .set("spark.shuffle.compress", "false")
                .set("spark.shuffle.readHostLocalDisk", "false")
                .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer");
        if (arguments[0].equals("ours")) {
            conf.set("spark.shuffle.manager", "io.chagres.shuffle.ChagresShuffleManager")
                    .set("spark.chagres.transport", "tcp");
        }
        OperatingSystemMXBean system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        try (JavaSparkContext spark = new JavaSparkContext(conf)) {
            spark.setLogLevel("ERROR");
            JavaPairRDD<Integer, byte[]> shuffled = shuffle(spark);
            for (int turn = -WARM_TURNS; turn < 5; turn++) {
                long start = system.getProcessCpuTime();
                for (int read = 0; read < READS_PER_TURN; read++) {
                    if (shuffled.count() != MAPS * RECORDS) {
                        throw new IllegalStateException("records are missing");
                    }
                }
                double bytes = (double) READS_PER_TURN * MAPS * RECORDS * VALUE;
                if (turn >= 0) {
                    System.out.println("figure " + arguments[0] + " " + bytes / (system.getProcessCpuTime() - start));
                }
            }
        }
    }

    private static JavaPairRDD<Integer, byte[]> shuffle(JavaSparkContext spark) {
        JavaPairRDD<Integer, byte[]> shuffled = spark.parallelize(
                        IntStream.range(0, MAPS).boxed().toList(), MAPS)
                .flatMapToPair(FetchDriver::records)
                .partitionBy(new HashPartitioner(REDUCERS));
        shuffled.count();
        SparkEnv env = SparkEnv.get();
        int port = env.blockManager().blockManagerId().port();
        BlockManagerId other = BlockManagerId.apply("other", "127.0.0.1", port, Option.empty());
        var nobody = new FallbackStorageRpcEndpointRef(env.conf(), spark.hadoopConfiguration());
        env.blockManager().master().registerBlockManager(other, new String[0], 0, 0, nobody, false);
        int id = ((ShuffleDependency<?, ?, ?>) shuffled.rdd().dependencies().head()).shuffleId();
        MapOutputTrackerMaster tracker = (MapOutputTrackerMaster) env.mapOutputTracker();
        for (MapStatus map : List.of(tracker.shuffleStatuses().apply(id).mapStatuses())) {
            tracker.updateMapOutput(id, map.mapId(), other);
        }
        return shuffled;
    }

    private static Iterator<Tuple2<Integer, byte[]>> records(int map) {
        SplittableRandom random = new SplittableRandom(map);
        return IntStream.range(0, RECORDS)
                .mapToObj(key -> {
                    byte[] value = new byte[VALUE];
                    random.nextBytes(value);
                    return new Tuple2<>(key, value);
                })
                .iterator();
    }
}
