package io.chagres.benchmarks.collectives;

import io.chagres.benchmarks.Row;
import io.chagres.benchmarks.Suite;
import io.chagres.benchmarks.transport.Processes;
import io.chagres.transport.Kind;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** In-place all-reduce of floats beside {@code MPI_Allreduce}. The two take turns, and medians are compared. */
public final class CollectivesSuite implements Suite {
    private static final String MPI = """
            ranks=$1; btl=$2; shift 2
            exec mpirun --allow-run-as-root --oversubscribe -np "$ranks" --mca pml ob1 --mca btl "self,$btl" \\
              --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo "$@"
            """;

    /** Both sides first make this many times the calls that are timed. Our kernels need that to be compiled. */
    private static final int WARM_UP = 4;

    private record Case(int floats, int calls, @Nullable Double target) {}

    private record Series(Kind kind, int ranks, List<Case> cases) {
        String name(Case of) {
            return "allReduce " + kind + " " + ranks + " ranks " + of.floats() + " floats";
        }
    }

    private static final List<Series> SERIES = List.of(
            new Series(
                    Kind.SHM,
                    2,
                    List.of(
                            new Case(1, 200_000, null),
                            new Case(1000, 100_000, 1.0),
                            new Case(256_000, 1000, 1.0),
                            new Case(10_000_000, 30, 1.5))),
            new Series(
                    Kind.TCP,
                    2,
                    List.of(new Case(1000, 20_000, null), new Case(256_000, 500, null), new Case(10_000_000, 20, 1.1))),
            new Series(Kind.SHM, 8, List.of(new Case(1000, 10_000, null), new Case(1_000_000, 100, null))));

    @Override
    public void run(Run run) throws IOException, InterruptedException {
        Path program = compile(run.checkout().resolve("benchmarks/target/mpi"));
        for (Series series : SERIES) {
            List<Case> cases = series.cases().stream()
                    .filter(one -> run.wants(series.name(one)))
                    .toList();
            if (!cases.isEmpty()) {
                measure(run, series, cases, program);
            }
        }
    }

    private static void measure(Run run, Series series, List<Case> cases, @Nullable Path program)
            throws IOException, InterruptedException {
        List<String> work = cases.stream()
                .map(one -> {
                    int calls = Math.max(1, one.calls() / (run.quick() ? 20 : 1));
                    return one.floats() + "x" + calls + "x" + WARM_UP * calls;
                })
                .toList();
        StringBuilder ours = new StringBuilder();
        StringBuilder theirs = new StringBuilder();
        for (int round = 0; round < (run.quick() || series.ranks() > 2 ? 1 : 3); round++) {
            System.out.println(
                    "collectives: " + series.ranks() + " ranks over " + series.kind() + ", round " + (round + 1));
            ours.append(Processes.ranks(
                    series.ranks(), AllReduce.class, series.kind().name(), String.join(",", work)));
            if (program != null) {
                String btl = series.kind() == Kind.SHM ? "vader" : "tcp";
                List<String> arguments = new ArrayList<>(List.of("" + series.ranks(), btl, program.toString()));
                arguments.addAll(work);
                theirs.append(Processes.peer(MPI, arguments.toArray(String[]::new)));
            }
        }
        Map<String, Double> ourFigures = Processes.figures(ours);
        Map<String, Double> theirFigures = Processes.figures(theirs);
        for (Case one : cases) {
            String key = "" + one.floats();
            double time = ourFigures.getOrDefault(key, Double.NaN);
            double peer = theirFigures.getOrDefault(key, Double.NaN);
            run.rows().accept(Row.ofTime(series.name(one), "Open MPI", "us", time, peer, one.target()));
            System.out.printf("%s: %.0f heap bytes a call%n", series.name(one), ourFigures.get(key + "Garbage"));
        }
    }

    /** Builds the Open MPI program in a folder, or says what is missing and returns null. */
    public static @Nullable Path compile(Path folder) throws IOException, InterruptedException {
        if (!Processes.isInstalled("mpicc") || !Processes.isInstalled("mpirun")) {
            System.out.println(
                    "collectives: Open MPI is not installed (Debian: openmpi-bin libopenmpi-dev), so ours runs alone");
            return null;
        }
        Path source = Files.createDirectories(folder).resolve("allreduce.c");
        try (InputStream text = CollectivesSuite.class.getResourceAsStream("allreduce.c")) {
            Files.write(source, Objects.requireNonNull(text).readAllBytes());
        }
        Path program = folder.resolve("allreduce").toAbsolutePath();
        Processes.together(List.of(List.of("mpicc", "-O2", "-o", program.toString(), source.toString())));
        return program;
    }
}
