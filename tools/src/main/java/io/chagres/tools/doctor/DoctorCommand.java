package io.chagres.tools.doctor;

import io.chagres.tools.cli.ExitCodes;
import io.chagres.tools.cli.Json;
import io.chagres.tools.cli.Subcommand;
import io.chagres.tools.network.LinkOptions;
import io.chagres.tools.network.Sockets;
import io.chagres.transport.Kind;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.Memlock;
import io.chagres.verbs.PortInfo;
import java.io.File;
import java.io.IOException;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Checks this host, or the ways between hosts. */
@Command(
        name = "doctor",
        description = "Checks this host, or the RDMA paths between hosts, and says how to fix what is wrong.",
        footer = {
            "%nThe options for the port and the marking apply to the host where they are given.",
            "%nExamples:",
            "  chagres doctor                      this host, ending in a real transfer",
            "  chagres doctor --listen             on each host to be tested, then",
            "  chagres doctor node1                from this host to node1 and back",
            "  chagres doctor node1 node2 node3    every pair of these, as a matrix"
        })
public final class DoctorCommand extends Subcommand {
    @Parameters(paramLabel = "HOST[:PORT]", description = "Hosts that run 'chagres doctor --listen'.")
    private List<String> hosts = List.of();

    @Option(
            names = "--listen",
            description = "Answers other hosts' doctors. It asks for no secret, so stop it afterwards.")
    private boolean listen;

    @Option(names = "--count", paramLabel = "COUNT", description = "With --listen, exits after this many doctors.")
    private int count;

    @Option(names = "--bind", paramLabel = "ADDRESS", description = "Listens only at this address.")
    private @Nullable String bind;

    @Option(
            names = {"-p", "--port"},
            paramLabel = "PORT",
            description = "The TCP port (18515).")
    private int port = Sockets.DEFAULT_PORT;

    @Mixin
    @SuppressWarnings("FieldMayBeFinal") // picocli fills it.
    private LinkOptions link = new LinkOptions();

    @Option(names = "--timeout", paramLabel = "SECONDS", description = "The longest wait in each step (10).")
    private int timeoutSeconds = 10;

    private final List<Finding> findings = new ArrayList<>();

    @Override
    protected int run() throws IOException {
        Duration timeout = Duration.ofSeconds(range("--timeout", timeoutSeconds, 2, 86400));
        link.queuePair(); // A wrong option is no finding.
        if (listen && !hosts.isEmpty()) {
            throw new IllegalArgumentException("give --listen or hosts, not both");
        }
        if (listen) {
            range("--count", count, 0, Integer.MAX_VALUE);
            try (ServerSocket listener = Sockets.listen(Sockets.local(bind, port), this)) {
                new DoctorServer(this, link, timeout).serve(listener, count);
            }
            printJson(Json.object("served", count));
            return ExitCodes.OK;
        }
        if (hosts.isEmpty()) {
            return checkThisHost(timeout);
        }
        try (HostSurvey survey = new HostSurvey(this, timeout)) {
            return survey.run(hosts.stream().distinct().toList(), port, link);
        }
    }

    private int checkThisHost(Duration timeout) {
        add(HostChecks.jdk());
        add(HostChecks.flags());
        add(HostChecks.vectorApi());
        add(HostChecks.blas());
        Optional<LocalPort> usable = RdmaChecks.run(link, this::add);
        add(HostChecks.memlock(Memlock.limit()));
        add(HostChecks.memory());
        add(HostChecks.sharedMemory(new File("/dev/shm")));
        usable.ifPresent(found -> add(loopback(found, timeout)));
        for (Kind kind : Kind.values()) {
            if (kind != Kind.VERBS) {
                add(Loopback.through(kind, timeout));
            }
        }
        int exitCode = usable.isEmpty()
                ? ExitCodes.NO_RDMA
                : findings.stream().anyMatch(Finding::failed) ? ExitCodes.FAILED : ExitCodes.OK;
        print(
                exitCode == ExitCodes.OK
                        ? "\nRDMA works on this host."
                        : "\nRDMA is not ready on this host; see the lines marked FAIL.");
        printJson(Json.object(
                "ok",
                exitCode == ExitCodes.OK,
                "findings",
                findings.stream().map(Finding::json).toList()));
        return exitCode;
    }

    private Finding loopback(LocalPort found, Duration timeout) {
        String check = "loopback verbs";
        if (found.port().fabric() == PortInfo.Fabric.IWARP) {
            return Finding.warn(
                    check, "not tried, as " + found.device() + " is iWARP", "Test it with 'chagres rping'.");
        }
        try (Agent one = new Agent(link, null, timeout);
                Agent other = new Agent(link, null, timeout)) {
            return PairCheck.run("one end", one, "the other", other)
                    .failure()
                    .map(step -> Finding.fail(
                            check, step.check() + ": " + step.detail(), "Correct the findings above, and see dmesg."))
                    .orElse(Finding.ok(check, "SEND, WRITE and READ crossed " + found.device() + " and were verified"));
        }
    }

    private void add(Finding finding) {
        findings.add(finding);
        print(finding.text());
    }
}
