package io.chagres.benchmarks.shuffle;

import java.util.Map;

/** Whose code runs. The sides of a case differ only in the settings that switch that on. */
enum Side {
    CHAGRES,
    STOCK,
    /** Apache DataFusion Comet. It needs memory off the heap, which it gets on top of the same heap. */
    COMET;

    private static final String MANAGER = "spark.shuffle.manager";
    private static final String OUR_MANAGER = "io.chagres.shuffle.ChagresShuffleManager";

    Map<String, String> conf(Setup setup) {
        return switch (this) {
            case STOCK -> Map.of();
            case CHAGRES ->
                setup.operators()
                        ? Map.of(MANAGER, OUR_MANAGER, "spark.sql.extensions", "io.chagres.sql.ChagresSqlExtensions")
                        : Map.of(MANAGER, OUR_MANAGER);
            case COMET ->
                Map.of(
                        MANAGER,
                        "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager",
                        "spark.plugins",
                        "org.apache.spark.CometPlugin",
                        "spark.memory.offHeap.enabled",
                        "true",
                        "spark.memory.offHeap.size",
                        "1g");
        };
    }
}
