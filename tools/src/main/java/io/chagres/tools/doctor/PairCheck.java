package io.chagres.tools.doctor;

import io.chagres.tools.cli.Json;
import io.chagres.tools.cli.Subcommand;
import io.chagres.tools.network.ControlChannel;
import io.chagres.verbs.QueuePairAddress;
import io.chagres.verbs.RemoteRegion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Tests the way from one host to another step by step, and stops at the first step that fails. */
final class PairCheck {
    private static final String RUN_DOCTOR = "Run 'chagres doctor' on that host, or choose its port with -d.";
    private static final String SAME_NETWORK = "Choose ports of one network on both hosts, with -d SUBNET or -x.";
    private static final String LARGE_PACKETS =
            "Small packets pass and large ones do not: give the interfaces and every switch between them the same MTU, or lower ours with -m.";

    private final End from;
    private final End to;
    private final List<Finding> steps = new ArrayList<>();
    private final Map<String, Long> counters = new TreeMap<>();

    /** A host, and what it offered once its port is open. */
    private static final class End {
        final String name;
        final AgentClient host;
        String fabric = "";
        byte[] address = {};
        byte[] region = {};

        End(String name, AgentClient host) {
            this.name = name;
            this.host = host;
        }

        String open() throws IOException {
            ByteBuffer offer = host.request(Agent.OPEN);
            String port = ControlChannel.text(offer);
            fabric = ControlChannel.text(offer);
            address = ControlChannel.bytes(offer, QueuePairAddress.BYTES);
            region = ControlChannel.bytes(offer, RemoteRegion.BYTES);
            return name + ": " + port;
        }

        int mtu() {
            return QueuePairAddress.fromBytes(address).mtu();
        }
    }

    private interface Step {
        String run() throws IOException;
    }

    private PairCheck(End from, End to) {
        this.from = from;
        this.to = to;
    }

    static PairCheck run(String fromName, AgentClient from, String toName, AgentClient to) {
        PairCheck test = new PairCheck(new End(fromName, from), new End(toName, to));
        test.run();
        return test;
    }

    private void run() {
        if (step("source port", RUN_DOCTOR, from::open)
                && step("target port", RUN_DOCTOR, to::open)
                && step("connect", SAME_NETWORK, this::connect)) {
            if (step(
                            "small send",
                            "Packets do not get through: check the route between the two GIDs, the VLAN, the partition key, and that UDP port 4791 is open.",
                            this::send)
                    && step("full-MTU write", LARGE_PACKETS, () -> move(Agent.WRITE, "written"))) {
                step("full-MTU read", LARGE_PACKETS, () -> move(Agent.READ, "read back and verified"));
            }
            addCounters();
        }
    }

    private boolean step(String name, String fix, Step step) {
        try {
            steps.add(Finding.ok(name, step.run()));
            return true;
        } catch (IOException | RuntimeException e) {
            steps.add(Finding.fail(name, Subcommand.describe(e), fix));
            return false;
        }
    }

    private String connect() throws IOException {
        if (!from.fabric.equals(to.fabric)) {
            throw new IOException(from.name + " speaks " + from.fabric + " and " + to.name + " speaks " + to.fabric);
        }
        from.host.request(Agent.CONNECT, to.address);
        to.host.request(Agent.CONNECT, from.address);
        return "both queue pairs are ready";
    }

    private String send() throws IOException {
        from.host.request(Agent.SEND);
        return "8 bytes were acknowledged";
    }

    private String move(byte request, String done) throws IOException {
        from.host.request(request, to.region);
        return "16 KiB were " + done + " at MTU " + Math.min(from.mtu(), to.mtu());
    }

    private void addCounters() {
        String check = "retry counters";
        try {
            for (End end : List.of(from, to)) {
                for (ByteBuffer reply = end.host.request(Agent.COUNTERS); reply.hasRemaining(); ) {
                    counters.put(end.name + " " + ControlChannel.text(reply), reply.getLong());
                }
            }
            steps.add(
                    counters.isEmpty()
                            ? Finding.ok(check, "unchanged")
                            : Finding.warn(
                                    check,
                                    "rose by " + counters,
                                    "Packets are lost or late: check flow control (PFC) for this --tclass, and the cables."));
        } catch (IOException | RuntimeException e) {
            steps.add(Finding.warn(check, Subcommand.describe(e), "Run the test again."));
        }
    }

    List<Finding> steps() {
        return steps;
    }

    Optional<Finding> failure() {
        return steps.stream().filter(Finding::failed).findFirst();
    }

    /** For the matrix. */
    String cell() {
        long risen = counters.values().stream().mapToLong(Long::longValue).sum();
        return failure().isPresent() ? "FAIL" : "ok " + Math.min(from.mtu(), to.mtu()) + " +" + risen;
    }

    Map<String, Object> json() {
        return Json.object(
                "from",
                from.name,
                "to",
                to.name,
                "ok",
                failure().isEmpty(),
                "counters",
                counters,
                "steps",
                steps.stream().map(Finding::json).toList());
    }
}
