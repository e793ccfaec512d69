package io.chagres.tools.perf;

import io.chagres.memory.internal.Sizes;
import io.chagres.tools.cli.ExitCodes;
import io.chagres.tools.cli.Subcommand;
import io.chagres.tools.network.ControlChannel;
import io.chagres.tools.network.LinkOptions;
import io.chagres.tools.network.Sockets;
import io.chagres.transport.Kind;
import io.chagres.verbs.QueuePairOptions;
import io.chagres.verbs.VerbsUnavailableException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The seven measuring commands, with perftest's options. */
@Command(
        footer = {
            "%nThe server takes the sizes, counts, depths, -b, -q, -I, -R and --check from the client.",
            "The port, the marking, -o and -e are each side's own. Both sides must be chagres.",
            "%nExamples:",
            "  chagres ${COMMAND-NAME}                       the server",
            "  chagres ${COMMAND-NAME} node1                 the client",
            "  chagres ${COMMAND-NAME} node1 -D 10 --tclass 106 --check --json"
        })
public final class PerfCommand extends Subcommand {
    private static final long LARGEST_OF_ALL = 1 << 23;

    private final PerfKind test;

    @Parameters(arity = "0..1", paramLabel = "HOST", description = "The server. Without it, this is the server.")
    private @Nullable String host;

    @Option(
            names = {"-p", "--port"},
            paramLabel = "PORT",
            description = "The TCP port (18515). A server takes any for 0.")
    private int port = Sockets.DEFAULT_PORT;

    @Option(names = "--bind", paramLabel = "ADDRESS", description = "Listens only at this address.")
    private @Nullable String bind;

    @Option(
            names = "--transport",
            paramLabel = "KIND",
            description = "One of ${COMPLETION-CANDIDATES} (verbs). The others need no RDMA; give it on both sides.")
    private Kind transport = Kind.VERBS;

    @Option(
            names = {"-s", "--size"},
            paramLabel = "BYTES",
            description = "The message size, such as 4096 or 64K (65536; for latency 2).")
    private @Nullable String size;

    @Option(
            names = {"-a", "--all"},
            description = "Every power of two from 2 to 2^23 bytes.")
    private boolean all;

    @Option(
            names = {"-n", "--iters"},
            paramLabel = "COUNT",
            description = "Messages on each queue pair (1000; for write-bw 5000).")
    private @Nullable Long iterations;

    @Option(
            names = {"-D", "--duration"},
            paramLabel = "SECONDS",
            description = "Runs for this long instead.")
    private @Nullable Double duration;

    @Option(
            names = "--warm-up",
            paramLabel = "SECONDS",
            description = "Untimed traffic first, while the JVM compiles (1).")
    private double warmUp = 1;

    @Option(
            names = {"-b", "--bidirectional"},
            description = "Both sides send, and the result is the sum.")
    private boolean bidirectional;

    @Option(
            names = {"-q", "--qp"},
            paramLabel = "COUNT",
            description = "Queue pairs or connections (1).")
    private int queuePairs = 1;

    @Option(
            names = {"-t", "--tx-depth"},
            paramLabel = "DEPTH",
            description = "Unfinished requests on each queue pair (128).")
    private int sendDepth = 128;

    @Option(
            names = {"-r", "--rx-depth"},
            paramLabel = "DEPTH",
            description = "Receives kept posted (512).")
    private int receiveDepth = 512;

    @Option(
            names = {"-I", "--inline_size"},
            paramLabel = "BYTES",
            description = "Sends up to this much inline (0; for latency 220 if the device can).")
    private @Nullable Integer inline;

    @Option(
            names = {"-o", "--outs"},
            paramLabel = "COUNT",
            description = "READs and atomics in flight. By default, the device's most.")
    private int outstanding = 254;

    @Option(
            names = {"-e", "--events"},
            description = "Sleeps on completion events instead of polling.")
    private boolean events;

    @Option(
            names = {"-R", "--rdma_cm"},
            description = "Connects through rdma_cm, where HOST's address picks the port.")
    private boolean connectionManager;

    @Mixin
    @SuppressWarnings("FieldMayBeFinal") // picocli fills it.
    private LinkOptions link = new LinkOptions();

    @Option(names = "--check", description = "Verifies every byte of every message, which costs speed.")
    private boolean check;

    @Option(names = "--report_gbits", description = "Reports bandwidth in Gb/sec.")
    private boolean gigabits;

    @Option(
            names = {"-F", "--CPU-freq"},
            description = "Has no effect: the clock used here does not depend on the frequency.")
    @SuppressWarnings("unused") // Scripts written for perftest pass it.
    private boolean anyFrequency;

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            description = "Gives up after this long with no progress (30).")
    private int timeoutSeconds = 30;

    private PerfCommand(PerfKind test) {
        this.test = test;
    }

    public static CommandLine of(PerfKind test) {
        CommandLine command = new CommandLine(new PerfCommand(test));
        command.getCommandSpec().name(test.toString()).usageMessage().description(test.description());
        return command;
    }

    @Override
    protected int run() throws IOException {
        Duration timeout = Duration.ofSeconds(range("--timeout", timeoutSeconds, 2, 86400));
        range("the port", port, 0, 65535);
        if (events && test == PerfKind.WRITE_LAT) {
            throw new IllegalArgumentException("-e does not work with write-lat: a WRITE makes no event at its target");
        }
        List<Round> rounds = rounds();
        Plan asked = new Plan(
                test,
                transport,
                rounds.getLast().size(),
                queuePairs,
                sendDepth,
                receiveDepth,
                inline == null ? -1 : (int) range("--inline_size", inline, 0, 65536),
                bidirectional,
                connectionManager,
                check);
        QueuePairOptions options = link.queuePair().withReadDepth(outstanding);
        boolean client = host != null;
        if (transport == Kind.VERBS) {
            try {
                link.choose(null); // Fails before anybody waits.
            } catch (VerbsUnavailableException e) {
                return fail(ExitCodes.NO_RDMA, describe(e) + "\nWithout RDMA, give both sides --transport tcp or shm.");
            }
        }
        try (ControlChannel control =
                ControlChannel.open(Sockets.meet(host, bind, port, timeout, this), test.toString(), timeout)) {
            try {
                if (client) {
                    control.send(asked::writeTo);
                }
                measure(client ? asked : Plan.readFrom(test, control.receive()), rounds, options, control);
            } catch (IOException | RuntimeException e) {
                control.fail(e);
                throw e;
            }
        }
        return ExitCodes.OK;
    }

    private void measure(Plan plan, List<Round> rounds, QueuePairOptions options, ControlChannel control)
            throws IOException {
        if (plan.transport() == Kind.VERBS) {
            try (VerbsBackend backend = new VerbsBackend(plan, control, events)) {
                backend.connect(host != null, link, options);
                runSession(plan, rounds, backend, control);
            }
        } else {
            try (TransportBackend backend = new TransportBackend(plan, control)) {
                backend.connect(host != null);
                runSession(plan, rounds, backend, control);
            }
        }
    }

    private void runSession(Plan plan, List<Round> rounds, Backend backend, ControlChannel control) throws IOException {
        PerfSession session =
                new PerfSession(plan, backend, control, new PerfReport(this, plan, backend, gigabits), events);
        if (host != null) {
            session.runClient(rounds);
        } else {
            session.runServer();
        }
    }

    private List<Round> rounds() {
        if (all && (size != null || test == PerfKind.ATOMIC_LAT)) {
            throw new IllegalArgumentException("-a goes with neither -s nor atomic-lat");
        }
        if (iterations != null && duration != null) {
            throw new IllegalArgumentException("give -n or -D, not both");
        }
        long usual = test == PerfKind.ATOMIC_LAT ? Long.BYTES : test.latency || all ? 2 : 65536;
        long first = range("--size", size == null ? usual : Sizes.parse("--size", size), 1, Plan.MAX_SIZE);
        long count = range(
                "--iters",
                iterations != null ? iterations : test == PerfKind.WRITE_BW ? 5000 : 1000,
                1,
                Integer.MAX_VALUE);
        long nanos = duration == null
                ? 0
                : Math.max(1, seconds("--duration", duration).toNanos());
        long warmNanos = seconds("--warm-up", warmUp).toNanos();
        List<Round> rounds = new ArrayList<>();
        // In parts, so that the code at the start and end of a round is compiled too.
        for (int part = 0; part < 4 && warmNanos >= 4; part++) {
            rounds.add(Round.timed(first, warmNanos / 4, false));
        }
        for (long bytes = first; bytes <= (all ? LARGEST_OF_ALL : first); bytes *= 2) {
            rounds.add(nanos > 0 ? Round.timed(bytes, nanos, true) : new Round(bytes, count, 0, true));
        }
        return rounds;
    }
}
