package io.chagres.benchmarks;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One case against one peer.
 *
 * @param speedup above 1 when we win
 * @param target the least speedup that we aim for, if one is set
 */
public record Row(
        String name,
        String peer,
        String unit,
        double ours,
        double theirs,
        double speedup,
        @Nullable Double target) {
    public static final String HEADING = String.format(
            "%-62s %-16s %11s %11s %-7s %8s  %s", "case", "peer", "ours", "theirs", "unit", "speedup", "target");

    /** For a time, where less is better. */
    public static Row ofTime(
            String name, String peer, String unit, double ours, double theirs, @Nullable Double target) {
        return new Row(name, peer, unit, ours, theirs, theirs / ours, target);
    }

    /** For a rate, where more is better. */
    public static Row ofRate(
            String name, String peer, String unit, double ours, double theirs, @Nullable Double target) {
        return new Row(name, peer, unit, ours, theirs, ours / theirs, target);
    }

    public String text() {
        String verdict = target == null
                ? ""
                : String.format(Locale.ROOT, "%.2f %s", target, speedup >= target ? "met" : "MISSED");
        return String.format(
                        Locale.ROOT,
                        "%-62s %-16s %11.5g %11.5g %-7s %7.2fx  %s",
                        name,
                        peer,
                        ours,
                        theirs,
                        unit,
                        speedup,
                        verdict)
                .stripTrailing();
    }

    public String json() {
        ObjectNode row = JsonNodeFactory.instance.objectNode();
        row.put("case", name).put("peer", peer).put("unit", unit);
        row.put("ours", finite(ours)).put("theirs", finite(theirs)).put("speedup", finite(speedup));
        return (target == null ? row : row.put("target", finite(target))).toString();
    }

    /** JSON has no NaN and no infinity. */
    private static @Nullable Double finite(double value) {
        return Double.isFinite(value) ? value : null;
    }
}
