package io.chagres.examples;

import io.chagres.examples.cluster.Workspace;
import io.chagres.examples.terasort.Gensort;
import io.chagres.memory.Scope;
import io.chagres.tensor.Blas;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** {@code bin/demo}. */
@Command(
        name = "demo",
        description =
                "Runs TeraSort and a SQL join on two local executors, through Chagres and through stock Spark, and"
                        + " multiplies two tensors on OpenBLAS.",
        subcommands = {
            SortCommand.class,
            MatmulCommand.class,
            PullCommand.class,
            TensorsCommand.class,
            TrainCommand.class,
            SearchCommand.class
        })
public final class Demo implements Callable<Integer> {
    private static final int SIDE = 2048;
    private static final int PRODUCTS = 5;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Shows this help.")
    @SuppressWarnings("unused") // picocli reads it.
    private boolean help;

    @Option(names = "--records", description = "How many 100-byte records to sort (${DEFAULT-VALUE}, or 1 GB).")
    private long records = 10_000_000;

    @Mixin
    private LineOptions line = new LineOptions();

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Demo())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setExecutionStrategy(parsed -> {
                    if (parsed.hasSubcommand() && !parsed.matchedArgs().isEmpty() && !parsed.isUsageHelpRequested()) {
                        throw new CommandLine.ParameterException(
                                parsed.commandSpec().commandLine(), "options go after the command");
                    }
                    return new CommandLine.RunLast().execute(parsed);
                })
                .setParameterExceptionHandler((e, _) -> fail(e.getMessage() + " (see --help)", 2))
                .setExecutionExceptionHandler((e, _, _) -> fail(message(e), 1))
                .execute(arguments));
    }

    private static String message(Exception failure) {
        return Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    }

    private static int fail(String message, int exitCode) {
        if (!Workspace.isShuttingDown()) { // After Ctrl-C, a failure is only its echo.
            System.err.println("demo: " + message);
        }
        return exitCode;
    }

    @Override
    public Integer call() throws Exception {
        if (records < 1) {
            throw new IllegalArgumentException("--records is " + records + ", but must be 1 or more");
        }
        Blas blas = Blas.inUse(); // First, so that a bad setting does not cost a whole Spark run.
        Map<String, String> sort;
        try (Workspace workspace = Workspace.open()) {
            sort = cluster.submit(
                    workspace,
                    line.find(),
                    records,
                    "io.chagres.examples.compare.Comparison",
                    List.of(Long.toString(records)));
        }
        System.out.println("  multiplying two tensors");
        double product = bestProductSeconds();
        System.out.println();
        Table.row("TeraSort", "%s on 2 executors; order and checksum are right", size(records));
        compare(sort, "", Objects.requireNonNull(sort.get("spark")));
        Table.row("  transport", "%s", Objects.requireNonNull(sort.get("transport")));
        Table.row("SQL", "join and groupBy of %s; the results are equal", size(Math.max(records / 2, 2)));
        compare(sort, " sql", "");
        Table.row("matmul", "%d x %d float32; the product is right", SIDE, SIDE);
        Table.row("  Chagres", "%5.2f s   %.0f GFLOPS", product, 2.0 * SIDE * SIDE * SIDE / product / 1e9);
        Table.row("  BLAS", "%s: %s", blas, blas.reason());
        return 0;
    }

    private static void compare(Map<String, String> report, String job, String versions) {
        double ours = Double.parseDouble(Objects.requireNonNull(report.get("chagres" + job)));
        double stock = Double.parseDouble(Objects.requireNonNull(report.get("stock" + job)));
        Table.row("  stock", "%5.1f s%s", stock, versions.isEmpty() ? "" : "   " + versions);
        Table.row("  Chagres", "%5.1f s   %.1fx as fast", ours, stock / ours);
    }

    static String size(long records) {
        long bytes = records * Gensort.RECORD;
        int power = bytes >= 1_000_000_000 ? 9 : bytes >= 1_000_000 ? 6 : 3;
        return BigDecimal.valueOf(bytes, power)
                        .round(new MathContext(3))
                        .stripTrailingZeros()
                        .toPlainString()
                + (power == 9 ? " GB" : power == 6 ? " MB" : " kB");
    }

    private static double bestProductSeconds() {
        try (Scope scope = Scope.open()) {
            SplittableRandom random = new SplittableRandom(1);
            Tensor a = Tensor.uniform(DType.FLOAT32, random, SIDE, SIDE);
            Tensor b = Tensor.uniform(DType.FLOAT32, random, SIDE, SIDE);
            double best = Double.MAX_VALUE;
            for (int round = 0; round < PRODUCTS; round++) {
                try (Scope step = Scope.open()) {
                    long began = System.nanoTime();
                    Tensor product = a.matmul(b);
                    best = Math.min(best, (System.nanoTime() - began) / 1e9);
                    Products.spotCheck(a, b, product);
                }
            }
            return best;
        }
    }
}
