package io.chagres.tools.network;

import io.chagres.tools.cli.Subcommand;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.QueuePairOptions;
import java.net.InetAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** This side's port, and how its packets are marked and repeated, under perftest's names. */
public final class LinkOptions {
    @Mixin
    @SuppressWarnings("FieldMayBeFinal") // picocli fills it.
    private PortOptions ports = new PortOptions();

    @Option(
            names = {"-x", "--gid-index"},
            paramLabel = "INDEX",
            description = "The GID. By default, RoCE v2 with a routable address.")
    private @Nullable Integer gidIndex;

    @Option(
            names = {"-m", "--mtu"},
            paramLabel = "BYTES",
            description = "The largest MTU, 256 to 4096. By default, the port's.")
    private int mtu = 4096;

    @Option(
            names = "--tclass",
            paramLabel = "CLASS",
            description = "The traffic class: DSCP times 4 plus ECN. Lossless RoCE often needs 106.")
    private int trafficClass;

    @Option(
            names = {"-S", "--sl"},
            paramLabel = "LEVEL",
            description = "The service level (0).")
    private int serviceLevel;

    @Option(
            names = "--pkey",
            paramLabel = "KEY",
            description = "The partition key, such as 0x8001. By default, the port's first.")
    private String partitionKey = "0";

    @Option(
            names = {"-u", "--qp-timeout"},
            paramLabel = "CODE",
            description = "Repeats a packet after 4 us times 2 to this power (14).")
    private int timeoutCode = 14;

    @Option(names = "--retry_count", paramLabel = "COUNT", description = "How often to repeat it, 0 to 7 (7).")
    private int retries = 7;

    public LocalPort choose(@Nullable InetAddress preferred) {
        return ports.choose(gidIndex, preferred);
    }

    public QueuePairOptions queuePair() {
        return QueuePairOptions.defaults()
                .withMtu(mtu)
                .withTrafficClass(trafficClass)
                .withServiceLevel(serviceLevel)
                .withPartitionKey(partitionKey())
                .withAckTimeout(Duration.ofNanos(4096L << Subcommand.range("--qp-timeout", timeoutCode, 1, 31)))
                .withRetries(retries);
    }

    private int partitionKey() {
        try {
            return Integer.decode(partitionKey);
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException("--pkey '" + partitionKey + "' is not a number such as 0x8001", e);
        }
    }
}
