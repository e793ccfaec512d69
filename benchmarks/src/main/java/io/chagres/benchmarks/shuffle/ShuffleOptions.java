package io.chagres.benchmarks.shuffle;

import io.chagres.benchmarks.Suite;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code bin/bench shuffle} and {@code bin/bench sql}. */
public final class ShuffleOptions {
    private static final String COMET_SPARK = "4.1";

    @Option(
            names = "--turns",
            paramLabel = "N",
            description = "For shuffle and sql: the timed runs of each side in a case.")
    private @Nullable Integer turns;

    @Option(names = "--uncompressed", description = "For shuffle and sql: neither side compresses blocks or spills.")
    private boolean uncompressed;

    @Option(
            names = "--conf",
            paramLabel = "KEY=VALUE",
            description = "For shuffle and sql: a Spark setting for both sides.")
    private Map<String, String> conf = new LinkedHashMap<>();

    @Option(names = "--list", description = "For shuffle and sql: only prints the names of the cases that would run.")
    private boolean list;

    @Option(
            names = "--scale",
            paramLabel = "N",
            description = "For shuffle and sql: the scale of TPC-H, about its gigabytes. The default is 1.")
    private int scale = 1;

    @Option(
            names = "--spark",
            paramLabel = "LINE",
            description = "For sql: the Spark line. The default is 4.1, where Comet runs too.")
    private String spark = COMET_SPARK;

    @Option(names = "--java", paramLabel = "N", description = "For sql: the JDK. The default is 17.")
    private int java = 17;

    @Option(names = "--no-comet", description = "For sql: leaves Comet out.")
    private boolean noComet;

    Setup sqlSetup() {
        return new Setup(spark, java, Layout.SAME_HOST, true, spark.equals(COMET_SPARK) && !noComet && !uncompressed);
    }

    String scale() {
        if (scale < 1) {
            throw new IllegalArgumentException("--scale is " + scale + ", but must be 1 or more");
        }
        return Integer.toString(scale);
    }

    boolean isUncompressed() {
        return uncompressed;
    }

    /** With {@code --list}, prints the names of the chosen cases and returns true, so that none is run. */
    boolean listInstead(Suite.Run run, Stream<String> cases, String... more) {
        if (list) {
            Stream.concat(cases, Stream.of(more)).filter(run::wants).forEach(System.out::println);
        }
        return list;
    }

    int turns(int byDefault) {
        if (turns != null && turns < 1) {
            throw new IllegalArgumentException("--turns is " + turns + ", but must be 1 or more");
        }
        return turns == null ? byDefault : turns;
    }

    Map<String, String> conf() {
        Map<String, String> all = new LinkedHashMap<>(conf);
        if (uncompressed) {
            all.put("spark.shuffle.compress", "false");
            all.put("spark.shuffle.spill.compress", "false");
        }
        return all;
    }

    /** Names a case in its rows, which must show any setting that is not the default. */
    String label(String name) {
        return name
                + (name.startsWith(TpchRace.NAME) && scale > 1 ? ", scale " + scale : "")
                + (uncompressed ? ", uncompressed" : "")
                + conf.entrySet().stream().map(setting -> ", " + setting).collect(Collectors.joining());
    }
}
