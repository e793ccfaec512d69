package io.chagres.benchmarks.verbs;

import io.chagres.benchmarks.Row;
import io.chagres.benchmarks.Suite;
import io.chagres.benchmarks.collectives.CollectivesSuite;
import io.chagres.benchmarks.transport.Processes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** The transport and the collectives over Soft-RoCE, beside UCX and Open MPI. {@link StackRace} runs in the lab. */
final class StackCases {
    private static final String BANDWIDTH = "verbs transport: bandwidth 1 MiB";
    private static final String ALL_REDUCE = "verbs allReduce: 2 ranks, 4 MiB";

    private StackCases() {}

    static void run(Suite.Run run, Path folder) throws IOException, InterruptedException {
        if (!run.wants(BANDWIDTH) && !run.wants(ALL_REDUCE)) {
            return;
        }
        String what = "verbs: the comparison with UCX and Open MPI";
        Path program = CollectivesSuite.compile(folder);
        if (program == null || !Processes.isInstalled("ucx_perftest")) {
            System.out.println(what + " is left out: it needs both (Debian: ucx-utils openmpi-bin libopenmpi-dev)");
            return;
        }
        if (!Programs.hasLab(run, what)) {
            return;
        }
        System.out.println("verbs: taking turns with UCX and Open MPI in the lab");
        List<String> command = new ArrayList<>(List.of(Programs.lab(run, "run")));
        command.addAll(Programs.java(
                Programs.STREAM_FLAGS, StackRace.class, List.of(run.quick() ? "1" : "5", program.toString())));
        Map<String, Double> figures = Processes.figures(Processes.together(List.of(command)));
        ToDoubleFunction<String> figure = name -> figures.getOrDefault(name, Double.NaN);
        run.rows()
                .accept(Row.ofRate(
                        BANDWIDTH,
                        "UCX, lab",
                        "MiB/s",
                        figure.applyAsDouble("bandwidth"),
                        figure.applyAsDouble("ucx"),
                        1.0));
        run.rows()
                .accept(Row.ofTime(
                        ALL_REDUCE,
                        "Open MPI, lab",
                        "us",
                        figure.applyAsDouble("allReduce"),
                        figure.applyAsDouble("mpi"),
                        1.0));
    }
}
