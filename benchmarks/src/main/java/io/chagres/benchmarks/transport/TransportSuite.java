package io.chagres.benchmarks.transport;

import io.chagres.benchmarks.Row;
import io.chagres.benchmarks.Suite;
import io.chagres.transport.Kind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Latency and bandwidth beside {@code ucx_perftest}'s tagged messages. The two take turns, and medians are compared. */
public final class TransportSuite implements Suite {
    /** Each end gets a core of its own, as UCX advises. */
    private static final String UCX = """
            export UCX_TLS=$1 UCX_NET_DEVICES=lo UCX_WARN_UNUSED_ENV_VARS=n UCX_LOG_LEVEL=error
            port=$2; shift 2
            cores=$(taskset -pc $$ | sed 's/.*: //; s/[,-]/ /g'); first=${cores%% *}; last=${cores##* }
            ucx_perftest -p "$port" -c "$first" > /dev/null 2>&1 &
            for attempt in 1 2 3 4 5; do
              sleep 0.2
              if ucx_perftest 127.0.0.1 -p "$port" -c "$last" -f -v "$@"; then wait; exit 0; fi
            done
            kill $!; exit 1
            """;

    private static final String FETCH = "transport shuffle fetch over tcp, for one core";

    @Override
    public void run(Run run) throws IOException, InterruptedException {
        if (run.wants(FETCH)) {
            fetch(run);
        }
        boolean ucx = Processes.isInstalled("ucx_perftest");
        if (!ucx) {
            System.out.println("transport: ucx_perftest is not installed (Debian: ucx-utils), so ours runs alone");
        }
        for (Kind kind : List.of(Kind.SHM, Kind.TCP)) {
            String latency = "transport " + kind + " latency 8 B";
            String bandwidth = "transport " + kind + " bandwidth 1 MiB";
            if (!run.wants(latency) && !run.wants(bandwidth)) {
                continue;
            }
            StringBuilder output = new StringBuilder();
            for (int round = 0; round < (run.quick() ? 1 : 5); round++) {
                System.out.println("transport: " + kind + ", round " + (round + 1));
                int scale = run.quick() ? 1 : 12;
                int trips = scale * (kind == Kind.SHM ? 25_000 : 2_000);
                int blocks = scale * 100;
                output.append(Processes.ranks(2, PingPong.class, kind.name(), "" + trips, "" + blocks));
                if (ucx) {
                    double mebibytes =
                            ucx(kind, "tag_bw", PingPong.BLOCK, blocks).mebibytesPerSecond();
                    output.append("figure ucxBandwidth " + mebibytes * (1 << 20) / 1e9 + "\n");
                    output.append("figure ucxLatency "
                            + ucx(kind, "tag_lat", 8, trips).microseconds() + "\n");
                }
            }
            Map<String, Double> figures = Processes.figures(output);
            if (run.wants(latency)) {
                double target = kind == Kind.SHM ? 1 : 1 / 1.3;
                run.rows()
                        .accept(Row.ofTime(
                                latency, "UCX", "us", get(figures, "latency"), get(figures, "ucxLatency"), target));
            }
            if (run.wants(bandwidth)) {
                run.rows()
                        .accept(Row.ofRate(
                                bandwidth,
                                "UCX",
                                "GB/s",
                                get(figures, "bandwidth"),
                                get(figures, "ucxBandwidth"),
                                1.0));
            }
            System.out.printf(
                    "transport: %s: read of 1 MiB %.2f GB/s; heap bytes for a round trip %.1f, a send of 1 MiB %.1f, a read %.1f%n",
                    kind,
                    get(figures, "read"),
                    get(figures, "latencyGarbage"),
                    get(figures, "bandwidthGarbage"),
                    get(figures, "readGarbage"));
        }
    }

    private static void fetch(Run run) throws IOException, InterruptedException {
        Path checkout = run.checkout().toAbsolutePath();
        StringBuilder output = new StringBuilder();
        for (int round = 0; round < (run.quick() ? 1 : 3); round++) {
            System.out.println("transport: shuffle fetch, round " + (round + 1));
            for (String side : List.of("ours", "stock")) {
                List<String> command =
                        new ArrayList<>(List.of(checkout.resolve("bin/spark").toString(), "submit"));
                command.addAll(List.of(
                        "--master", "local[2]", "--driver-memory", "4g", "--class", FetchDriver.class.getName()));
                command.addAll(
                        List.of("--driver-class-path", checkout + "/shuffle-adapter/target/chagres-shuffle.jar"));
                command.addAll(List.of(checkout + "/benchmarks/target/chagres-benchmarks.jar", side));
                output.append(Processes.together(List.of(command)));
            }
        }
        Map<String, Double> figures = Processes.figures(output);
        run.rows().accept(Row.ofRate(FETCH, "Spark's Netty", "GB/s", get(figures, "ours"), get(figures, "stock"), 1.3));
    }

    private static double get(Map<String, Double> figures, String name) {
        return figures.getOrDefault(name, Double.NaN);
    }

    private static UcxResult ucx(Kind kind, String test, int size, int count) throws IOException, InterruptedException {
        String transports = kind == Kind.SHM ? "sm" : "tcp";
        String port = "" + Processes.freePort();
        return UcxResult.parse(Processes.peer(
                UCX, transports, port, "-t", test, "-s", "" + size, "-n", "" + count, "-w", "" + count / 4));
    }
}
