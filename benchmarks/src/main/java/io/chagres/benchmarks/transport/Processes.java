package io.chagres.benchmarks.transport;

import io.chagres.benchmarks.Median;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.TransportException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Runs the processes of one measurement, and reads their figures. */
public final class Processes {
    private static final long TIMEOUT_SECONDS = 300;

    private Processes() {}

    public static boolean isInstalled(String program) {
        return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(":", -1))
                .anyMatch(folder -> Files.isExecutable(Path.of(folder, program)));
    }

    public static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    /** Connects to a process that may not listen yet. */
    public static Connection connect(Endpoint endpoint, InetSocketAddress address)
            throws IOException, InterruptedException {
        for (int attempts = 500; ; attempts--) {
            try {
                return endpoint.connect(address);
            } catch (TransportException e) {
                if (attempts == 0) {
                    throw e;
                }
                Thread.sleep(20);
            }
        }
    }

    /** Starts a JVM for each rank, with the rank, the count and a port before its arguments. Returns what they print. */
    public static String ranks(int count, Class<?> main, String... arguments) throws IOException, InterruptedException {
        String port = String.valueOf(freePort());
        List<List<String>> commands = new ArrayList<>();
        for (int rank = 0; rank < count; rank++) {
            List<String> command = new ArrayList<>(List.of(
                    Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                    "--enable-native-access=ALL-UNNAMED",
                    "--add-modules=jdk.incubator.vector",
                    "-XX:-UsePerfData",
                    "-Xmx256m",
                    "-cp",
                    System.getProperty("java.class.path"),
                    main.getName(),
                    String.valueOf(rank),
                    String.valueOf(count),
                    port));
            command.addAll(List.of(arguments));
            commands.add(command);
        }
        return together(commands);
    }

    /**
     * Runs a peer's shell script with arguments. The peers listen on every interface, so where the system allows it they
     * get a network namespace that has only loopback.
     */
    public static String peer(String script, String... arguments) throws IOException, InterruptedException {
        List<String> isolated = List.of("unshare", "-rn", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh");
        List<String> command = new ArrayList<>(isolated);
        command.add("true");
        try {
            together(List.of(command));
            command.removeLast();
        } catch (IOException e) {
            command.clear();
        }
        command.addAll(List.of("sh", "-c", script, "sh"));
        command.addAll(List.of(arguments));
        return together(List.of(command));
    }

    public static String together(List<List<String>> commands) throws IOException, InterruptedException {
        Path log = Files.createTempFile("chagres-bench", ".log");
        List<Process> processes = new ArrayList<>();
        try {
            for (List<String> command : commands) {
                processes.add(new ProcessBuilder(command)
                        .redirectErrorStream(true)
                        .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
                        .start());
            }
            for (Process process : processes) {
                if (!process.waitFor(TIMEOUT_SECONDS, TimeUnit.SECONDS) || process.exitValue() != 0) {
                    throw new IOException(commands.getFirst().getFirst() + " failed or hung: " + Files.readString(log));
                }
            }
            return Files.readString(log);
        } finally {
            for (Process process : processes) {
                process.descendants().forEach(ProcessHandle::destroyForcibly);
                process.destroyForcibly();
            }
            Files.delete(log);
        }
    }

    /** The median for each name, over lines of the form {@code figure NAME VALUE}. */
    public static Map<String, Double> figures(CharSequence output) {
        Map<String, List<Double>> samples = new HashMap<>();
        output.toString()
                .lines()
                .filter(line -> line.startsWith("figure "))
                .map(line -> line.split(" ", -1))
                .forEach(words -> samples.computeIfAbsent(words[1], _ -> new ArrayList<>())
                        .add(Double.valueOf(words[2])));
        Map<String, Double> medians = new HashMap<>();
        samples.forEach((name, values) -> medians.put(name, Median.of(values)));
        return medians;
    }
}
