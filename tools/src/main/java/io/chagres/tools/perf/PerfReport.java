package io.chagres.tools.perf;

import static io.chagres.tools.cli.Subcommand.format;

import io.chagres.tools.cli.Json;
import io.chagres.tools.cli.Subcommand;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Prints results in perftest's columns and units: its MB is 2^20 bytes, and its Gb 10^9 bits. */
final class PerfReport {
    private static final String RULE = "-".repeat(87);

    private final Subcommand tool;
    private final Plan plan;
    private final boolean gigabits;
    private final Map<String, Object> settings;
    private final List<Map<String, Object>> rows = new ArrayList<>();

    PerfReport(Subcommand tool, Plan plan, Backend backend, boolean gigabits) {
        this.tool = tool;
        this.plan = plan;
        this.gigabits = gigabits;
        settings = Json.object("test", plan.test(), "transport", plan.transport());
        settings.putAll(backend.settings());
        settings.put("qps", plan.queuePairs());
        settings.put("bidirectional", plan.bidirectional());
        settings.put("data_check", plan.check());
        tool.print(RULE);
        settings.forEach((name, value) -> tool.print(format(" %-18s: %s", name, value)));
        tool.print(RULE);
    }

    void add(Round round, Measurement result) {
        // As in perftest, a bidirectional run counts one side's iterations.
        long iterations = result.messages() / (plan.bidirectional() ? 2 : 1);
        Map<String, Object> row = Json.object("bytes", round.size(), "iterations", iterations);
        if (plan.test().latency) {
            addLatency(round, result, row);
        } else {
            addBandwidth(round.size(), iterations, result, row);
        }
        rows.add(row);
    }

    private void addBandwidth(long size, long iterations, Measurement result, Map<String, Object> row) {
        double unit = gigabits ? 1e9 / Byte.SIZE : 1 << 20;
        String name = gigabits ? "Gb/sec" : "MB/sec";
        double peak = result.peakRate() * size / unit;
        double average = result.rate() * size / unit;
        heading(" #bytes     #iterations    BW peak[" + name + "]    BW average[" + name + "]   MsgRate[Mpps]");
        tool.print(format(" %-10d %-14d %-18.2f %-20.2f %.6f", size, iterations, peak, average, result.rate() / 1e6));
        row.putAll(Json.object(
                "unit", name, "bw_peak", peak, "bw_average", average, "msg_rate_mpps", result.rate() / 1e6));
    }

    private void addLatency(Round round, Measurement result, Map<String, Object> row) {
        Measurement.Latency t = result.latency();
        if (round.nanos() > 0) {
            heading(" #bytes        #iterations       t_avg[usec]    tps average");
            tool.print(format(" %-13d %-17d %-14.2f %.2f", round.size(), result.messages(), t.mean(), result.rate()));
        } else {
            heading(" #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    t_stdev[usec]"
                    + "   99% percentile[usec]   99.9% percentile[usec]");
            tool.print(format(
                    " %-7d %-13d %-14.2f %-12.2f %-18.2f %-14.2f %-15.2f %-22.2f %.2f",
                    round.size(),
                    result.messages(),
                    t.min(),
                    t.max(),
                    t.median(),
                    t.mean(),
                    t.deviation(),
                    t.p99(),
                    t.p999()));
        }
        row.putAll(Json.object("unit", "usec", "t_min", t.min(), "t_max", t.max(), "t_typical", t.median()));
        row.putAll(Json.object("t_avg", t.mean(), "t_stdev", t.deviation(), "p99", t.p99(), "p99_9", t.p999()));
    }

    private void heading(String columns) {
        if (rows.isEmpty()) {
            tool.print(columns);
        }
    }

    void finish() {
        tool.print(RULE);
        settings.put("results", rows);
        tool.printJson(settings);
    }
}
