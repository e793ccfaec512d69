package io.chagres.benchmarks.cli;

import io.chagres.benchmarks.Row;
import io.chagres.benchmarks.Suite;
import io.chagres.benchmarks.collectives.CollectivesSuite;
import io.chagres.benchmarks.onnx.OnnxSuite;
import io.chagres.benchmarks.shuffle.ShuffleOptions;
import io.chagres.benchmarks.shuffle.ShuffleSuite;
import io.chagres.benchmarks.shuffle.SqlSuite;
import io.chagres.benchmarks.soak.SoakSuite;
import io.chagres.benchmarks.tensor.TensorSuite;
import io.chagres.benchmarks.train.TrainSuite;
import io.chagres.benchmarks.transport.TransportSuite;
import io.chagres.benchmarks.verbs.VerbsSuite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code bin/bench}. */
@Command(name = "bench", description = "Measures Chagres beside its peers in one run. Run nothing else meanwhile.")
public final class Bench implements Callable<Integer> {
    enum Subject {
        TENSOR,
        TRANSPORT,
        VERBS,
        COLLECTIVES,
        SHUFFLE,
        SQL,
        TRAIN,
        ONNX,
        SOAK;

        Suite suite(ShuffleOptions shuffle) {
            return switch (this) {
                case TENSOR -> new TensorSuite();
                case TRANSPORT -> new TransportSuite();
                case VERBS -> new VerbsSuite();
                case COLLECTIVES -> new CollectivesSuite();
                case SHUFFLE -> new ShuffleSuite(shuffle);
                case SQL -> new SqlSuite(shuffle);
                case TRAIN -> new TrainSuite();
                case ONNX -> new OnnxSuite();
                case SOAK -> new SoakSuite();
            };
        }
    }

    @Parameters(
            paramLabel = "SUBJECT",
            description =
                    "Any of ${COMPLETION-CANDIDATES}, in any case. The default is all but soak, which looks for leaks.")
    private List<Subject> subjects = List.copyOf(EnumSet.complementOf(EnumSet.of(Subject.SOAK)));

    @Option(names = "--json", paramLabel = "FILE", description = "Also writes the rows as a JSON array.")
    private @Nullable Path json;

    @Option(names = "--only", paramLabel = "REGEX", description = "Runs only the cases whose names have a match.")
    private Pattern only = Pattern.compile("");

    @Option(names = "--quick", description = "A brief run that shows that a suite works, and measures nothing well.")
    private boolean quick;

    @Option(
            names = "--profile",
            description = "For shuffle and sql: leaves JFR recordings in benchmarks/target/profiles.")
    private boolean profile;

    @Mixin
    private ShuffleOptions shuffle = new ShuffleOptions();

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    @SuppressWarnings("unused") // picocli reads it.
    private boolean help;

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Bench())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler((e, _, _) -> {
                    System.err.println("bench: " + (e.getMessage() == null ? e : e.getMessage()));
                    return 1;
                })
                .execute(arguments));
    }

    @Override
    public Integer call() throws Exception {
        List<Row> rows = new ArrayList<>();
        save(rows); // A path that cannot be written should not cost a whole run.
        Suite.Run run =
                new Suite.Run(Path.of(System.getProperty("chagres.checkout", "")), only, quick, profile, rows::add);
        try {
            for (Subject subject : subjects) {
                subject.suite(shuffle).run(run);
            }
        } finally {
            System.out.println("\n" + Row.HEADING);
            rows.forEach(row -> System.out.println(row.text()));
            save(rows);
        }
        return 0;
    }

    private void save(List<Row> rows) throws IOException {
        if (json != null) {
            Files.writeString(json, rows.stream().map(Row::json).collect(Collectors.joining(",\n ", "[", "]\n")));
        }
    }
}
