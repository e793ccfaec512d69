package io.chagres.examples;

import io.chagres.examples.cluster.Workspace;
import io.chagres.examples.train.Pictures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code bin/demo train}. */
@Command(name = "train", description = "Trains a classifier on two executors, and then predicts through SQL.")
final class TrainCommand implements Callable<Integer> {
    @Option(
            names = "--data",
            paramLabel = "DIR",
            description = "Fashion-MNIST's four IDX files, gzipped or not. The default is Debian's"
                    + " dataset-fashion-mnist, and else generated data.")
    private @Nullable Path data;

    @Option(
            names = "--network",
            paramLabel = "KIND",
            description = "dense, or cnn for convolutions (${DEFAULT-VALUE}).")
    private String network = "dense";

    @Option(names = "--epochs", description = "Passes over the data (${DEFAULT-VALUE}).")
    private int epochs = 6;

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (epochs < 1) {
            throw new IllegalArgumentException("--epochs is " + epochs + ", but must be 1 or more");
        }
        if (!List.of("dense", "cnn").contains(network)) {
            throw new IllegalArgumentException("--network is " + network + ", but must be dense or cnn");
        }
        Path folder =
                data != null ? data.toAbsolutePath() : Files.isDirectory(Pictures.DEBIAN) ? Pictures.DEBIAN : null;
        Map<String, String> report;
        try (Workspace workspace = Workspace.open()) {
            report = cluster.submit(
                    workspace,
                    epochs * (network.equals("cnn") ? 3_000_000L : 100_000L),
                    "io.chagres.examples.train.Classifier",
                    List.of(
                            folder == null ? "" : folder.toString(),
                            Integer.toString(epochs),
                            workspace.folder().resolve("model").toString(),
                            network));
        }
        System.out.println();
        Table.row(
                "data",
                "%s",
                folder != null ? folder : "generated, since there is no Fashion-MNIST (Debian: dataset-fashion-mnist)");
        for (String step : List.of("train", "predict")) {
            Table.row(step, "%s", Objects.requireNonNull(report.get(step)));
        }
        return 0;
    }
}
