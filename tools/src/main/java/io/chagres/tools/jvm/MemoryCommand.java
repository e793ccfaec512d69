package io.chagres.tools.jvm;

import io.chagres.memory.internal.Owner;
import io.chagres.memory.internal.limits.Limit;
import io.chagres.memory.internal.monitor.Snapshot;
import io.chagres.memory.internal.monitor.Snapshot.Usage;
import io.chagres.memory.internal.monitor.SnapshotReport;
import io.chagres.tools.cli.ExitCodes;
import io.chagres.tools.cli.Json;
import io.chagres.tools.cli.Subcommand;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Shows another JVM's snapshot. */
@Command(
        name = "memory",
        description = "Shows the native memory of a running JVM by budget, beside its heap and its real limit.",
        footer = {
            "%nRun it as the JVM's user, and in its container. It opens no port and sends no signal.",
            "%nExamples:",
            "  chagres memory 4711",
            "  chagres memory 4711 --json"
        })
public final class MemoryCommand extends Subcommand {
    @Parameters(paramLabel = "PID", description = "The process.")
    private long pid;

    @Option(names = "--timeout", paramLabel = "SECONDS", description = "The longest wait. The default is 30.")
    private double timeout = 30;

    @Override
    protected int run() throws IOException {
        Duration patience = seconds("--timeout", timeout);
        range("PID", pid, 1, Integer.MAX_VALUE);
        List<SnapshotReport> copies;
        try {
            copies = new LocalJvm(pid, patience).snapshots();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for process " + pid);
        }
        if (copies.isEmpty()) {
            return fail(
                    ExitCodes.FAILED,
                    "process " + pid + " has not used Chagres's memory. Or it runs with -Dchagres.memory.watch=false,"
                            + " cannot write to its java.io.tmpdir, or has another release of Chagres than this tool.");
        }
        for (int i = 0; i < copies.size(); i++) {
            print((i == 0 ? "" : "\nAnother class loader has a copy of Chagres:\n")
                    + copies.get(i).text());
        }
        printJson(copies.stream().map(copy -> fields(copy.snapshot())).toList());
        return ExitCodes.OK;
    }

    private Map<String, Object> fields(Snapshot report) {
        Map<String, Object> fields = Json.object("pid", pid, "resident", report.resident());
        fields.put("heapUsed", report.heapUsed());
        fields.put("heapCommitted", report.heapCommitted());
        fields.put("heapMax", report.heapMax());
        fields.put("limit", json(report.limits().getFirst()));
        fields.put("limits", report.limits().stream().map(MemoryCommand::json).toList());
        fields.put("budgets", report.budgets().stream().map(MemoryCommand::json).toList());
        fields.put("owners", report.owners().stream().map(MemoryCommand::json).toList());
        fields.put("leaks", report.leaks().stream().map(MemoryCommand::json).toList());
        return fields;
    }

    private static Map<String, Object> json(Limit limit) {
        return Json.object("bytes", limit.bytes(), "source", limit.source(), "used", limit.used());
    }

    private static Map<String, Object> json(Usage use) {
        Map<String, Object> fields = Json.object("limit", use.limit(), "live", use.live(), "mapped", use.mapped());
        fields.putAll(Json.object("path", use.path(), "peak", use.peak(), "pinned", use.pinned()));
        fields.put("pooled", use.pooled());
        return fields;
    }

    private static Map<String, Object> json(Owner owner) {
        return Json.object("bytes", owner.bytes(), "name", owner.name(), "openedAt", owner.openedAt());
    }
}
