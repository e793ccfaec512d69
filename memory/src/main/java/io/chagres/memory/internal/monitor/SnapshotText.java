package io.chagres.memory.internal.monitor;

import static io.chagres.memory.internal.Sizes.format;

import io.chagres.memory.internal.Lifetime;
import io.chagres.memory.internal.Owner;
import io.chagres.memory.internal.limits.Limit;
import io.chagres.memory.internal.monitor.Snapshot.Usage;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A snapshot as people read it. */
public final class SnapshotText {
    private SnapshotText() {}

    public static String of(Snapshot snapshot) {
        StringBuilder text = new StringBuilder();
        line(text, "resident", format(snapshot.resident()));
        line(
                text,
                "heap",
                format(snapshot.heapUsed()) + " used, " + format(snapshot.heapCommitted()) + " committed, "
                        + format(snapshot.heapMax()) + " at most");
        String label = "limit";
        for (Limit limit : snapshot.limits()) {
            line(text, label, limit.describe());
            label = "then";
        }
        text.append('\n');
        row(text, Stream.of("at most", "live", "peak", "pooled", "pinned", "mapped"), "budget");
        for (Usage use : snapshot.budgets()) {
            Stream<String> sizes = LongStream.of(
                            use.limit(), use.live(), use.peak(), use.pooled(), use.pinned(), use.mapped())
                    .mapToObj(bytes -> bytes == Long.MAX_VALUE ? "none" : format(bytes));
            row(text, sizes, use.path());
        }
        list(text, "Largest owners", snapshot.owners());
        list(text, "Leaked scopes", snapshot.leaks());
        if (!Lifetime.TRACING && !snapshot.owners().isEmpty()) {
            text.append("\nTo see where scopes were opened, run with -D" + Lifetime.TRACE_SETTING + "=true.");
        }
        return text.toString().stripTrailing();
    }

    static String withStacks(List<Owner> owners) {
        return owners.stream()
                .map(owner -> String.format("%n%10s  %s", format(owner.bytes()), owner.name())
                        + owner.openedAt()
                                .lines()
                                .map(frame -> "\n" + " ".repeat(14) + "at " + frame)
                                .collect(Collectors.joining()))
                .collect(Collectors.joining());
    }

    private static void line(StringBuilder text, String label, String value) {
        text.append(String.format("%-10s%s%n", label, value));
    }

    private static void row(StringBuilder text, Stream<String> cells, String name) {
        cells.forEach(cell -> text.append(String.format("%10s ", cell)));
        text.append(' ').append(name).append('\n');
    }

    private static void list(StringBuilder text, String heading, List<Owner> owners) {
        if (!owners.isEmpty()) {
            text.append('\n').append(heading).append(withStacks(owners)).append('\n');
        }
    }
}
