package io.chagres.tools.doctor;

import io.chagres.tools.cli.ExitCodes;
import io.chagres.tools.cli.Json;
import io.chagres.tools.cli.Subcommand;
import io.chagres.tools.network.ControlChannel;
import io.chagres.tools.network.LinkOptions;
import io.chagres.tools.network.Sockets;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code doctor HOST...}: tests both directions between this host and one other, or between all that are named. */
final class HostSurvey implements AutoCloseable {
    private static final String HERE = "this host";
    private static final Pattern WITH_PORT = Pattern.compile("(\\[.*]|[^:]*):(\\d{1,5})");

    private final Subcommand tool;
    private final Duration timeout;
    private final Map<String, ControlChannel> reached = new LinkedHashMap<>();
    private final List<Finding> findings = new ArrayList<>();
    private final List<PairCheck> tests = new ArrayList<>();

    HostSurvey(Subcommand tool, Duration timeout) {
        this.tool = tool;
        this.timeout = timeout;
    }

    int run(List<String> names, int port, LinkOptions link) {
        names.forEach(name -> reach(name, port));
        if (names.size() > 1) {
            testAll(names);
        } else {
            reached.forEach((name, control) -> testFromHere(name, control, link));
        }
        boolean passed = tests.stream().allMatch(test -> test.failure().isEmpty());
        boolean allReached = reached.size() == names.size();
        tool.printJson(Json.object(
                "ok",
                passed && allReached,
                "findings",
                findings.stream().map(Finding::json).toList(),
                "pairs",
                tests.stream().map(PairCheck::json).toList()));
        return !allReached ? ExitCodes.PEER : passed ? ExitCodes.OK : ExitCodes.FAILED;
    }

    private void reach(String name, int defaultPort) {
        Matcher parts = WITH_PORT.matcher(name);
        String step = "name";
        Finding finding;
        try {
            InetSocketAddress address = parts.matches()
                    ? Sockets.resolve(parts.group(1), Integer.parseInt(parts.group(2)))
                    : Sockets.resolve(name, defaultPort);
            step = "tcp";
            Socket socket = Sockets.connect(address, timeout);
            step = "greeting";
            reached.put(name, ControlChannel.open(socket, "doctor", timeout));
            finding = Finding.ok(
                    "tcp", name + " answers at " + address.getAddress().getHostAddress());
        } catch (IOException e) {
            finding = Finding.fail(
                    step, Subcommand.describe(e), "Run 'chagres doctor --listen' on " + name + ", with the same -p.");
        }
        findings.add(finding);
        tool.print(finding.text());
    }

    private void testFromHere(String name, ControlChannel control, LinkOptions link) {
        try (Agent here = new Agent(link, control.localAddress(), timeout)) {
            show(HERE + " to " + name, PairCheck.run(HERE, here, name, AgentClient.over(control)));
            if (tests.getLast().failure().isEmpty()) {
                show(name + " to " + HERE, PairCheck.run(name, AgentClient.over(control), HERE, here));
            }
        }
    }

    private void show(String title, PairCheck test) {
        tests.add(test);
        tool.print("\nFrom " + title);
        test.steps().forEach(step -> tool.print(step.text()));
    }

    private void testAll(List<String> names) {
        String cell = "%-"
                + (2
                        + Math.max(
                                14,
                                names.stream().mapToInt(String::length).max().orElse(0))) + "s";
        List<String> failures = new ArrayList<>();
        StringBuilder heading = new StringBuilder("\n").append(Subcommand.format(cell, "from \\ to"));
        names.forEach(name -> heading.append(Subcommand.format(cell, name)));
        tool.print(heading.toString().stripTrailing());
        for (String from : names) {
            StringBuilder row = new StringBuilder(Subcommand.format(cell, from));
            for (String to : names) {
                Optional<PairCheck> test = from.equals(to) ? Optional.empty() : test(from, to);
                row.append(Subcommand.format(
                        cell, from.equals(to) ? "-" : test.map(PairCheck::cell).orElse("unreached")));
                test.flatMap(PairCheck::failure)
                        .ifPresent(step -> failures.add("\nFrom " + from + " to " + to + "\n" + step.text()));
            }
            tool.print(row.toString().stripTrailing());
        }
        tool.print("Each cell has the MTU, and by how much the two ports' retry counters rose.");
        failures.forEach(tool::print);
    }

    private Optional<PairCheck> test(String from, String to) {
        ControlChannel source = reached.get(from);
        ControlChannel target = reached.get(to);
        if (source == null || target == null) {
            return Optional.empty();
        }
        tests.add(PairCheck.run(from, AgentClient.over(source), to, AgentClient.over(target)));
        return Optional.of(tests.getLast());
    }

    @Override
    public void close() {
        for (ControlChannel control : reached.values()) {
            try (control) {
                control.send(_ -> {});
            } catch (IOException _) {
                // A host that has gone needs no goodbye.
            }
        }
    }
}
