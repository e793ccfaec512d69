package io.chagres.tools.interop;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.chagres.memory.Scope;
import io.chagres.tools.cli.ExitCodes;
import io.chagres.tools.cli.Json;
import io.chagres.tools.cli.Subcommand;
import io.chagres.tools.network.PortOptions;
import io.chagres.tools.network.Sockets;
import io.chagres.verbs.Access;
import io.chagres.verbs.CompletionQueue;
import io.chagres.verbs.Completions;
import io.chagres.verbs.Device;
import io.chagres.verbs.Gid;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.MemoryRegion;
import io.chagres.verbs.Opcode;
import io.chagres.verbs.PortInfo;
import io.chagres.verbs.ProtectionDomain;
import io.chagres.verbs.QueuePair;
import io.chagres.verbs.QueuePairAddress;
import io.chagres.verbs.QueuePairOptions;
import io.chagres.verbs.Signal;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.Socket;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The options, protocol and output of rdma-core's {@code ibv_rc_pingpong}. */
@Command(
        name = "pingpong",
        description = "Exchanges SENDs. The other side may be ibv_rc_pingpong; give both the same -s, -m and -n.",
        footer = {
            "%nExamples:",
            "  chagres pingpong",
            "  chagres pingpong node1 -n 10000 -s 64",
            "  ibv_rc_pingpong -g 1 node1      against the first"
        })
public final class PingpongCommand extends Subcommand {
    /** The client zeroes the first byte of each page. Pages are a multiple of 4 KiB, but may be as large as this. */
    private static final int LARGEST_PAGE = 65536;

    private static final byte[] DONE = "done\0".getBytes(US_ASCII);
    private static final Gid NO_GID = new Gid(0, 0);

    @Parameters(arity = "0..1", paramLabel = "HOST", description = "The server. Without it, this is the server.")
    private @Nullable String host;

    @Option(
            names = {"-p", "--port"},
            paramLabel = "PORT",
            description = "The TCP port (18515).")
    private int tcpPort = Sockets.DEFAULT_PORT;

    @Option(names = "--bind", paramLabel = "ADDRESS", description = "Listens only at this address.")
    private @Nullable String bind;

    @Mixin
    @SuppressWarnings("FieldMayBeFinal") // picocli fills it.
    private PortOptions ports = new PortOptions();

    @Option(
            names = {"-g", "--gid-idx"},
            paramLabel = "INDEX",
            description = "The GID. By default the best on RoCE, and none on InfiniBand.")
    private @Nullable Integer gidIndex;

    @Option(
            names = {"-s", "--size"},
            paramLabel = "BYTES",
            description = "The message size (4096).")
    private int size = 4096;

    @Option(
            names = {"-m", "--mtu"},
            paramLabel = "BYTES",
            description = "The path MTU (1024).")
    private int mtu = 1024;

    @Option(
            names = {"-r", "--rx-depth"},
            paramLabel = "DEPTH",
            description = "Receives kept posted (500).")
    private int receiveDepth = 500;

    @Option(
            names = {"-n", "--iters"},
            paramLabel = "COUNT",
            description = "Exchanges (1000).")
    private int iterations = 1000;

    @Option(
            names = {"-l", "--sl"},
            paramLabel = "LEVEL",
            description = "The service level (0).")
    private int serviceLevel;

    @Option(
            names = {"-e", "--events"},
            description = "Sleeps on completion events instead of polling.")
    private boolean events;

    @Option(
            names = {"-c", "--chk"},
            description = "The server checks the received buffer. Give it to both sides.")
    private boolean check;

    @Option(
            names = {"-N", "--new_send"},
            description = "Has no effect: the packets are the same.")
    @SuppressWarnings("unused") // Scripts written for the C tool pass it.
    private boolean newSend;

    @Option(names = "--tclass", paramLabel = "CLASS", description = "The traffic class: DSCP times 4 plus ECN.")
    private int trafficClass;

    @Option(names = "--timeout", paramLabel = "SECONDS", description = "Gives up after this long with no answer (30).")
    private int timeoutSeconds = 30;

    @Override
    protected int run() throws IOException {
        range("--size", size, 1, Integer.MAX_VALUE);
        range("--iters", iterations, 1, Integer.MAX_VALUE);
        Duration timeout = Duration.ofSeconds(range("--timeout", timeoutSeconds, 1, 86400));
        QueuePairOptions options = QueuePairOptions.defaults()
                .withSendDepth(1)
                .withReceiveDepth(receiveDepth)
                .withReadDepth(1)
                .withMtu(mtu)
                .withServiceLevel(serviceLevel)
                .withTrafficClass(trafficClass);
        ports.choose(gidIndex, null); // Fails before anybody waits.
        try (Socket socket = Sockets.meet(host, bind, tcpPort, timeout, this);
                Scope scope = Scope.open()) {
            socket.setSoTimeout(Sockets.millis(timeout));
            LocalPort port = ports.choose(gidIndex, socket.getLocalAddress());
            range("--mtu on " + port.device(), mtu, 256, port.port().mtu());
            try (Device device = Device.open(port.device())) {
                ProtectionDomain domain = device.createProtectionDomain();
                CompletionQueue queue = device.createCompletionQueue(receiveDepth + 1);
                QueuePair pair = domain.createQueuePair(port, queue, queue, options);
                MemoryRegion buffer = domain.register(payload(scope), Access.LOCAL_WRITE);
                while (pair.receiveSpace() > 0) {
                    pair.receive(0, buffer, 0, size);
                }
                connect(pair, socket);
                long start = System.nanoTime();
                exchange(pair, queue, buffer, timeout);
                report((System.nanoTime() - start) / 1e9, buffer.segment());
            }
        }
        return ExitCodes.OK;
    }

    private MemorySegment payload(Scope scope) {
        MemorySegment bytes = scope.allocate(size, 4096).fill((byte) 0x7b);
        for (long page = 0; host != null && page < size; page += 4096) {
            bytes.set(JAVA_BYTE, page, (byte) 0);
        }
        return bytes;
    }

    /** The server answers only once it is connected, so the client may send at once. */
    private void connect(QueuePair pair, Socket socket) throws IOException {
        boolean infiniband = pair.port().port().fabric() == PortInfo.Fabric.INFINIBAND;
        byte[] ours = PingpongRecord.write(
                pair.address(),
                infiniband && gidIndex == null ? NO_GID : pair.address().gid());
        print("  local address:  " + PingpongRecord.describe(pair.address()));
        if (host != null) {
            socket.getOutputStream().write(ours);
        }
        QueuePairAddress theirs = PingpongRecord.read(socket.getInputStream().readNBytes(PingpongRecord.BYTES), mtu);
        print("  remote address: " + PingpongRecord.describe(theirs));
        if (!infiniband && theirs.gid().equals(NO_GID)) {
            throw new IOException("the peer gave no GID, which RoCE needs; run it with -g INDEX");
        }
        pair.connect(theirs);
        socket.getOutputStream().write(host != null ? DONE : ours);
        if (host == null && socket.getInputStream().readNBytes(DONE.length).length != DONE.length) {
            throw new IOException("the client left before it had connected");
        }
    }

    private void exchange(QueuePair pair, CompletionQueue queue, MemoryRegion buffer, Duration timeout)
            throws IOException {
        Completions done = new Completions(2);
        int posted = 0;
        int sent = 0;
        long received = 0;
        long lastProgress = System.nanoTime();
        while (sent < iterations || received < iterations) {
            if (posted == sent && posted < iterations && posted < received + (host != null ? 1 : 0)) {
                pair.send(0, buffer, 0, size, Signal.ALWAYS);
                posted++;
            }
            int count = queue.poll(done);
            for (int i = 0; i < count; i++) {
                done.check(i);
                if (done.opcode(i) == Opcode.SEND) {
                    sent++;
                } else {
                    received++;
                    pair.receive(0, buffer, 0, size);
                }
            }
            if (count > 0) {
                lastProgress = System.nanoTime();
            } else if (events ? !queue.await(timeout) : System.nanoTime() - lastProgress > timeout.toNanos()) {
                throw new IOException("nothing has arrived for " + timeout.toSeconds() + " s, after " + received
                        + " of " + iterations + " exchanges. Give both sides the same -n and -m.");
            }
        }
    }

    private void report(double seconds, MemorySegment buffer) {
        for (long page = 0; check && host == null && page < size; page += LARGEST_PAGE) {
            if (buffer.get(JAVA_BYTE, page) != 0) {
                throw new IllegalStateException("invalid data at byte " + page + "; give the client -c too");
            }
        }
        long bytes = 2L * size * iterations;
        double megabits = bytes * 8e-6 / seconds;
        double micros = seconds * 1e6 / iterations;
        print(format("%d bytes in %.2f seconds = %.2f Mbit/sec", bytes, seconds, megabits));
        print(format("%d iters in %.2f seconds = %.2f usec/iter", iterations, seconds, micros));
        printJson(Json.object(
                "bytes",
                bytes,
                "iterations",
                iterations,
                "seconds",
                seconds,
                "mbit_per_sec",
                megabits,
                "usec_per_iter",
                micros));
    }
}
