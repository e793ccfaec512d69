package io.chagres.tools;

import static io.chagres.tools.Invocation.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Child;
import io.chagres.testing.Lab;
import io.chagres.tools.cli.ExitCodes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Runs in both guests of a pair: the first is the server. */
final class TwoHosts {
    private static final boolean SERVER = System.getenv("LAB_HOST").equals("1");
    private static final String PEER = System.getenv("LAB_PEER");

    private static int meetings;

    private TwoHosts() {}

    public static void main(String[] arguments) throws IOException {
        String doctor =
                start("doctor --timeout 100 -u 18", "--listen --count 1", "").ends(0);
        assertThat(SERVER || doctor.contains("From " + PEER + " to this host"))
                .as(doctor)
                .isTrue();
        System.out.println("the doctor passed\n" + doctor);
        marking("");
        marking("-R");
        loss();
        cut();
    }

    private static void marking(String option) throws IOException {
        String line = "tcpdump -Z root -i lab0 -n -v -l -c 20 udp dst port 4791";
        try (Child capture = Child.start(List.of("sh", "-c", "exec " + line + " and greater 1000"))) {
            capture.awaitLine("listening on", PATIENCE);
            start("send-bw --timeout 100 -u 18 --tclass 104", "", "--warm-up 0 -b -n 40 -s 1024 " + option)
                    .ends(0);
            List<String> headers = capture.await(PATIENCE)
                    .ok()
                    .lines()
                    .filter(packet -> packet.contains("(tos "))
                    .toList();
            assertThat(headers).hasSize(20).allMatch(header -> header.contains("(tos 0x68,"));
        }
        System.out.println("packets are marked " + option);
    }

    private static void loss() throws IOException {
        netem("add", "delay 5ms 2ms loss 3%");
        long before = repeats();
        for (String test : List.of("send-bw", "write-bw", "read-bw")) {
            start(test + " --timeout 100", "", "--warm-up 0 -b -n 100 -s 3000 -t 8 --check")
                    .ends(0);
        }
        assertThat(repeats()).isGreaterThan(before);
        System.out.println("nothing was lost or doubled, after " + (repeats() - before) + " repeats");
    }

    private static long repeats() {
        return Lab.counters().get("completer_retry_err") + Lab.counters().get("out_of_seq_request");
    }

    private static void cut() throws IOException {
        netem("change", "delay 1ms");
        Invocation side = start("send-bw --timeout 10", "", "--warm-up 0 -D 1000 -s 1024");
        Invocation.until("the heading", () -> side.output().contains("data_check"));
        meet();
        netem("change", "loss 100%");
        System.out.println("a cut link gives: " + side.fails(ExitCodes.PEER));
    }

    private static void netem(String verb, String fault) {
        Child.run(PATIENCE, List.of("sh", "-c", "tc qdisc " + verb + " dev lab0 root netem " + fault))
                .ok();
    }

    private static Invocation start(String line, String serverOptions, String clientOptions) throws IOException {
        if (SERVER) {
            Invocation server = new Invocation(line + " " + serverOptions);
            server.port();
            meet();
            return server;
        }
        meet();
        return new Invocation(line + " " + PEER + " " + clientOptions);
    }

    private static void meet() throws IOException {
        Path folder = Path.of(System.getenv("LAB_SHARED"));
        meetings++;
        Files.createFile(folder.resolve(meetings + "-" + SERVER));
        Invocation.until("the other guest", () -> Files.exists(folder.resolve(meetings + "-" + !SERVER)));
    }
}
