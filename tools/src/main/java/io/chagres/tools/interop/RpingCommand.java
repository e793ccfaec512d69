package io.chagres.tools.interop;

import io.chagres.memory.Scope;
import io.chagres.tools.cli.ExitCodes;
import io.chagres.tools.cli.Json;
import io.chagres.tools.cli.Subcommand;
import io.chagres.tools.network.Sockets;
import io.chagres.verbs.Device;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.QueuePairOptions;
import io.chagres.verbs.RdmaConnection;
import io.chagres.verbs.RdmaListener;
import io.chagres.verbs.VerbsException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The options of rdma-core's {@code rping}. */
@Command(
        name = "rping",
        description = "Pings through rdma_cm with READ and WRITE. The other side may be the C rping.",
        footer = {"%nExamples:", "  chagres rping -s -v", "  chagres rping -c -a 10.0.0.1 -C 10 -V"})
public final class RpingCommand extends Subcommand {
    /** Room for the label of any ping. */
    private static final int MIN_SIZE = 25;

    @Option(names = "-s", description = "Be the server.")
    private boolean server;

    @Option(names = "-c", description = "Be the client.")
    private boolean client;

    @Option(
            names = "-a",
            paramLabel = "ADDRESS",
            description = "The server's address. A server takes all IPv4 ones by default; ::0 is all IPv6 ones.")
    private @Nullable String address;

    @Option(names = "-p", paramLabel = "PORT", description = "The port (7174).")
    private int port = 7174;

    @Option(names = "-I", paramLabel = "ADDRESS", description = "The client's own address.")
    private @Nullable String source;

    @Option(names = "-S", paramLabel = "BYTES", description = "The size of the client's text (64).")
    private int size = 64;

    @Option(names = "-C", paramLabel = "COUNT", description = "The client's pings. By default it goes on for ever.")
    private int count;

    @Option(names = "-v", description = "Shows each text.")
    private boolean verbose;

    @Option(names = "-V", description = "Checks that the text comes back unchanged.")
    private boolean validate;

    @Option(names = "-d", description = "Shows the steps of connecting.")
    private boolean debug;

    @Option(names = "-P", description = "Serves client after client, for ever.")
    private boolean persistent;

    @Option(names = "-q", description = "Has no effect: the queue pair is always our own.")
    @SuppressWarnings("unused") // Scripts written for the C tool pass it.
    private boolean ownQueuePair;

    @Option(names = "--tclass", paramLabel = "CLASS", description = "The traffic class: DSCP times 4 plus ECN.")
    private int trafficClass;

    @Option(names = "--timeout", paramLabel = "SECONDS", description = "Gives up after this long with no answer (30).")
    private int timeoutSeconds = 30;

    @Override
    protected int run() throws IOException {
        if (server == client || (client && address == null)) {
            throw new IllegalArgumentException("give -s, or -c with -a ADDRESS");
        }
        range("-S", size, MIN_SIZE, RpingPeer.MAX_SIZE);
        range("-C", count, 0, Integer.MAX_VALUE);
        Duration timeout = Duration.ofSeconds(range("--timeout", timeoutSeconds, 1, 86400));
        QueuePairOptions options = QueuePairOptions.defaults().withTrafficClass(trafficClass);
        InetSocketAddress at = Sockets.resolve(address == null ? "0.0.0.0" : address, port);
        if (client) {
            talk(
                    source == null
                            ? RdmaConnection.resolve(at, timeout)
                            : RdmaConnection.resolve(Sockets.resolve(source, 0).getAddress(), at, timeout),
                    options,
                    timeout);
            return ExitCodes.OK;
        }
        try (RdmaListener listener = RdmaListener.listen(at)) {
            progress("Listening on port " + listener.address().getPort());
            do {
                RdmaConnection request = listener.next(Duration.ofSeconds(Long.MAX_VALUE))
                        .orElseThrow(() -> new IOException("interrupted"));
                try {
                    talk(request, options, timeout);
                } catch (IOException | VerbsException e) {
                    if (!persistent) {
                        throw e;
                    }
                    progress(request.peer() + ": " + describe(e));
                }
            } while (persistent);
        }
        return ExitCodes.OK;
    }

    private void talk(RdmaConnection connection, QueuePairOptions options, Duration timeout) throws IOException {
        try (connection) {
            LocalPort local = connection.port();
            if (debug) {
                progress(Sockets.text(connection.peer()) + " is reached through " + local);
            }
            try (Scope scope = Scope.open();
                    Device device = Device.open(local.device())) {
                RpingPeer peer = new RpingPeer(connection, local, device, scope, options, timeout);
                Consumer<String> show = text -> {
                    if (verbose) {
                        print((client ? "" : "server ") + "ping data: " + text);
                    }
                };
                long pings = client ? peer.ping(count, size, validate, show) : peer.serve(show);
                printJson(Json.object("peer", connection.peer().getHostString(), "port", local, "pings", pings));
            }
        }
    }
}
