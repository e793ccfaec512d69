package io.chagres.examples;

import io.chagres.examples.cluster.Workspace;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code bin/demo tensors}. */
@Command(name = "tensors", description = "Shuffles tensors of 4 MiB between two executors, with no serializer.")
final class TensorsCommand implements Callable<Integer> {
    @Option(names = "--count", description = "How many tensors to shuffle (${DEFAULT-VALUE}).")
    private int count = 128;

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (count < 1) {
            throw new IllegalArgumentException("--count is " + count + ", but must be 1 or more");
        }
        Map<String, String> report;
        try (Workspace workspace = Workspace.open()) {
            report = cluster.submit(
                    workspace, count * 40_000L, "io.chagres.examples.TensorShuffle", List.of(Integer.toString(count)));
        }
        System.out.println();
        Table.row("tensors", "%s", Objects.requireNonNull(report.get("tensors")));
        Table.row("  written", "%s", Objects.requireNonNull(report.get("written")));
        Table.row("  transport", "%s", Objects.requireNonNull(report.get("transport")));
        return 0;
    }
}
