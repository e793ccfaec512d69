package io.chagres.tests.shuffle;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.shuffle.ChagresShuffleManager;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.AbstractAppender;
import org.apache.logging.log4j.core.config.Property;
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
import org.apache.spark.storage.ShuffleBlockId;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import scala.Option;
import scala.Tuple2;

/** What a reducer of a large cluster costs, in counts. One local Spark serves each map under another executor's name. */
@Tag("slow")
class ManyPeersTest {
    private static final String LOOPBACK = "127.0.0.1";
    private static final String FIREWALLED = "127.0.0.2";

    private final List<LogEvent> events = new CopyOnWriteArrayList<>();
    private final List<Logger> loggers = Stream.of("Peers", "Directory")
            .map(name -> (Logger) LogManager.getLogger("io.chagres.shuffle.internal.peer." + name))
            .toList();
    private final AbstractAppender recorder = new AbstractAppender("events", null, null, true, Property.EMPTY_ARRAY) {
        @Override
        public void append(LogEvent event) {
            events.add(event.toImmutable());
        }
    };

    private JavaSparkContext spark;
    private int sparksPort;

    @BeforeEach
    void start() {
        spark = new JavaSparkContext(new SparkConf()
                .setMaster("local[2]")
                .setAppName("many peers")
                .set("spark.ui.enabled", "false")
                .set("spark.shuffle.manager", ChagresShuffleManager.class.getName())
                .set("spark.driver.bindAddress", LOOPBACK)
                .set("spark.shuffle.readHostLocalDisk", "false")
                .set("spark.cleaner.referenceTracking", "false")
                .set("spark.chagres.transport", "tcp")
                .set("spark.chagres.timeout", "4s"));
        sparksPort = SparkEnv.get().blockManager().blockManagerId().port();
        recorder.start();
        for (Logger logger : loggers) {
            logger.addAppender(recorder);
            logger.setAdditive(false);
        }
        loggers.forEach(logger -> logger.setLevel(Level.DEBUG));
    }

    @AfterEach
    void stop() {
        loggers.forEach(logger -> logger.removeAppender(recorder));
        spark.close();
    }

    @Test
    void connectionsWarningsAndWaitsDoNotGrowWithTheTasksOrThePeers() throws IOException {
        read("running", 200, 10, LOOPBACK, true);
        assertThat(count("Chagres reaches")).isEqualTo(200);
        assertThat(count("asks the driver")).isBetween(1L, 10L);

        read("departed", 100, 5, LOOPBACK, false);
        assertThat(count("it has left the application")).isEqualTo(500);
        assertThat(count("asks the driver")).isBetween(1L, 5L);
        assertThat(events).noneMatch(event -> event.getLevel().equals(Level.WARN));

        InetAddress host = InetAddress.getByName(FIREWALLED);
        try (ServerSocket _ = new ServerSocket(chagresPort(), 100, host);
                ServerSocket open = new ServerSocket(sparksPort, 100, host)) {
            Thread.startVirtualThread(() -> SparkFetcherTest.relay(open, sparksPort, new AtomicLong(-1)));
            read("firewalled", 40, 1, FIREWALLED, true);
        }
        assertThat(count("falls back")).isEqualTo(40);
        assertThat(count("no answer within"))
                .as("peers that were waited for, all at once")
                .isBetween(1L, 4L);
        assertThat(events)
                .filteredOn(event -> event.getLevel().equals(Level.WARN))
                .hasSize(1);
    }

    private long count(String text) {
        return events.stream()
                .filter(event -> event.getMessage().getFormattedMessage().contains(text))
                .count();
    }

    /** The reserved block has a version and then the port. */
    private static int chagresPort() throws IOException {
        ByteBuffer address = SparkEnv.get()
                .blockManager()
                .getLocalBlockData(new ShuffleBlockId(Integer.MAX_VALUE, 0, 0))
                .nioByteBuffer();
        return address.getChar(Integer.BYTES);
    }

    private void read(String name, int peers, int reducers, String host, boolean running) {
        List<Tuple2<Integer, Integer>> rows = IntStream.range(0, peers * reducers)
                .mapToObj(row -> new Tuple2<>(row % reducers, row))
                .toList();
        JavaPairRDD<Integer, Integer> shuffled =
                spark.parallelizePairs(rows, peers).partitionBy(new HashPartitioner(reducers));
        shuffled.count();
        int shuffle =
                ((ShuffleDependency<?, ?, ?>) shuffled.rdd().dependencies().head()).shuffleId();
        SparkEnv env = SparkEnv.get();
        MapOutputTrackerMaster tracker = (MapOutputTrackerMaster) env.mapOutputTracker();
        for (MapStatus map : List.of(tracker.shuffleStatuses().apply(shuffle).mapStatuses())) {
            String executor = name + map.mapId();
            if (running) {
                register(env, BlockManagerId.apply(executor, LOOPBACK, sparksPort, Option.empty()));
            }
            tracker.updateMapOutput(
                    shuffle, map.mapId(), BlockManagerId.apply(executor, host, sparksPort, Option.empty()));
        }
        events.clear();
        assertThat(new HashSet<>(shuffled.collect())).hasSize(rows.size()).isEqualTo(new HashSet<>(rows));
    }

    private void register(SparkEnv env, BlockManagerId executor) {
        var nobody = new FallbackStorageRpcEndpointRef(env.conf(), spark.hadoopConfiguration());
        env.blockManager().master().registerBlockManager(executor, new String[0], 0, 0, nobody, false);
    }
}
