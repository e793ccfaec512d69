package io.chagres.examples;

import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.Workspace;
import io.chagres.examples.search.Passages;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code bin/demo search}. */
@Command(name = "search", description = "Embeds passages with a SQL query, and prints those nearest to a question.")
final class SearchCommand implements Callable<Integer> {
    @Parameters(paramLabel = "QUESTION", arity = "1..*", description = "What to look for.")
    private List<String> words = List.of();

    @Option(
            names = "--text",
            paramLabel = "PATH",
            description = "A text file, or a folder of .md and .txt files. The default is this project's docs.")
    private Path text = ClusterOptions.CHECKOUT.resolve("docs");

    @Option(
            names = "--model",
            paramLabel = "DIR",
            description =
                    "An embedding model's folder, with model.onnx and tokenizer.json. The default is all-MiniLM-L6-v2.")
    private Path model = ClusterOptions.CHECKOUT.resolve(LocalCluster.MINILM);

    @Option(names = "--top", description = "How many passages to print (${DEFAULT-VALUE}).")
    private int top = 3;

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Override
    public Integer call() throws IOException, InterruptedException {
        String question = String.join(" ", words);
        if (question.isBlank() || top < 1) {
            throw new IllegalArgumentException(
                    top < 1 ? "--top is " + top + ", but must be 1 or more" : "the question is empty");
        }
        int passages = Passages.read(text).size();
        if (passages == 0) {
            throw new IllegalArgumentException(
                    text + " has no text. Name a text file, or a folder of .md and .txt files");
        }
        Map<String, String> report;
        try (Workspace workspace = Workspace.open()) {
            Path asked = Files.writeString(workspace.folder().resolve("question"), question);
            report = cluster.submitWithOnnx(
                    workspace,
                    passages * 10_000L,
                    "io.chagres.examples.search.Search",
                    List.of(
                            model.toAbsolutePath().toString(),
                            text.toAbsolutePath().toString(),
                            asked.toString(),
                            Integer.toString(top)));
        }
        System.out.println();
        Table.row("query", "%s", Objects.requireNonNull(report.get("query")));
        for (int i = 0; i < Math.min(top, passages); i++) {
            String wrapped = Objects.requireNonNull(report.get("text " + i))
                    .replaceAll("(.{1,100})(\\s+|$)", "$1\n")
                    .strip();
            Table.row(
                    Objects.requireNonNull(report.get("score " + i)),
                    "%s\n%s",
                    Objects.requireNonNull(report.get("place " + i)),
                    wrapped);
        }
        return 0;
    }
}
