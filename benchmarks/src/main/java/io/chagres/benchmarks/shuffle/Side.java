package io.chagres.benchmarks.shuffle;

import java.util.Map;

/** Whose shuffle runs, with which settings. Stock Spark is also given host-local reads wherever ours may use files. */
enum Side {
    CHAGRES("Chagres"),
    DEFAULT("default Spark"),
    UNCOMPRESSED("Spark without compression or reference tracking"),
    UNTRACKED("Spark without reference tracking");

    final String label;

    Side(String label) {
        this.label = label;
    }

    Map<String, String> conf() {
        return switch (this) {
            case CHAGRES -> Map.of("spark.shuffle.manager", "io.chagres.shuffle.ChagresShuffleManager");
            case DEFAULT -> Map.of();
            case UNCOMPRESSED ->
                Map.of(
                        "spark.kryo.referenceTracking", "false",
                        "spark.shuffle.compress", "false",
                        "spark.shuffle.spill.compress", "false");
            case UNTRACKED -> Map.of("spark.kryo.referenceTracking", "false");
        };
    }
}
