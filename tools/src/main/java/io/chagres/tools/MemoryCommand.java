package io.chagres.tools;

import io.chagres.memory.MemorySnapshotMXBean;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import javax.management.openmbean.TabularData;
import javax.management.remote.JMXConnector;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Shows another JVM's snapshot. It reads JMX's open types, so the two need not be of one version. */
@Command(
        name = "memory",
        description = "Shows the native memory of a running JVM by budget, beside its heap and its real limit.",
        footer = {
            "%nRun it as the JVM's user, and in its container.",
            "%nExamples:",
            "  chagres memory 4711",
            "  chagres memory 4711 --json"
        })
final class MemoryCommand extends Tool {
    private static final List<String> FIELDS = List.of(
            "Resident", "HeapUsed", "HeapCommitted", "HeapMax", "Limit", "Limits", "Budgets", "Owners", "Leaks");

    /** A JVM puts its snapshot on JMX a second after its first use of Chagres. */
    private static final int TRIES = 30;

    @Parameters(paramLabel = "PID", description = "The process.")
    private long pid;

    @Option(names = "--timeout", paramLabel = "SECONDS", description = "The longest wait. The default is 30.")
    private double timeout = 30;

    /** One for each class loader that holds Chagres. */
    private record Copy(String text, Map<String, Object> fields) {}

    @Override
    int run() {
        Duration patience = seconds("--timeout", timeout);
        range("PID", pid, 1, Integer.MAX_VALUE);
        if (ModuleLayer.boot().findModule("jdk.attach").isEmpty()) {
            return fail(Exit.FAILED, "this Java lacks the module jdk.attach. Use a JDK, or the chagres archive.");
        }
        // A stopped JVM would leave JMX waiting for ever.
        FutureTask<List<Copy>> reading = new FutureTask<>(this::read);
        Thread.ofPlatform().daemon().start(reading);
        List<Copy> copies;
        try {
            copies = reading.get(patience.toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            return fail(Exit.PEER, e.getCause() instanceof Exception cause ? describe(cause) : describe(e));
        } catch (TimeoutException | InterruptedException e) {
            reading.cancel(true);
            return fail(Exit.PEER, "process " + pid + " did not answer in " + timeout + " s. Is it stopped?");
        }
        if (copies.isEmpty()) {
            return fail(
                    Exit.FAILED,
                    "process " + pid + " has not used Chagres's memory, or runs with -Dchagres.memory.watch=false");
        }
        for (int i = 0; i < copies.size(); i++) {
            print((i == 0 ? "" : "\nAnother class loader has a copy of Chagres:\n") + copies.get(i).text);
        }
        printJson(copies.stream().map(Copy::fields).toList());
        return Exit.OK;
    }

    private List<Copy> read() throws IOException, JMException, InterruptedException {
        try (JMXConnector connector = LocalJvm.connect(pid)) {
            MBeanServerConnection server = connector.getMBeanServerConnection();
            Set<ObjectName> names = new TreeSet<>();
            for (int i = 0;
                    i < TRIES
                            && !names.addAll(server.queryNames(new ObjectName(MemorySnapshotMXBean.NAME + ",*"), null));
                    i++) {
                Thread.sleep(100);
            }
            List<Copy> copies = new ArrayList<>();
            for (ObjectName name : names) {
                Map<String, Object> fields = Json.object("pid", pid);
                for (String field : FIELDS) {
                    String key = Character.toLowerCase(field.charAt(0)) + field.substring(1);
                    fields.put(key, plain(server.getAttribute(name, field)));
                }
                copies.add(new Copy(server.getAttribute(name, "Report").toString(), fields));
            }
            return copies;
        }
    }

    /** As maps and lists. A table's rows each hold a key, and a value that repeats it. */
    private static Object plain(Object value) {
        return switch (value) {
            case TabularData table ->
                table.values().stream()
                        .map(row -> plain(((CompositeData) row).get("value")))
                        .toList();
            case CompositeData data -> {
                Map<String, Object> fields = Json.object();
                data.getCompositeType().keySet().forEach(key -> fields.put(key, plain(data.get(key))));
                yield fields;
            }
            case Object[] array -> Stream.of(array).map(MemoryCommand::plain).toList();
            default -> value;
        };
    }
}
