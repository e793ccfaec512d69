package io.chagres.shuffle.internal.plugin;

import static io.chagres.shuffle.internal.report.Figures.percent;
import static io.chagres.shuffle.internal.report.Figures.size;

import io.chagres.shuffle.internal.report.Counter;
import io.chagres.shuffle.internal.report.Counters;
import io.chagres.shuffle.internal.report.Figures;
import io.chagres.shuffle.internal.report.Operators;
import io.chagres.shuffle.internal.report.ShuffleReport;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** What the tab shows. */
final class Tables {
    private Tables() {}

    /** The shuffles are given oldest first, and shown newest first. */
    static Html shuffles(String headline, List<ShuffleReport> shuffles) {
        List<List<List<String>>> rows =
                new ArrayList<>(shuffles.stream().map(Tables::row).toList());
        Collections.reverse(rows);
        return Html.group(List.of(
                Html.text("p", headline),
                Html.text("h4", "Shuffles"),
                Html.table(
                        "chagres-shuffles",
                        List.of("ID", "Name, and what bounds the gain", "Path", "Bytes", "Task time", "Peak"),
                        rows)));
    }

    /** Nothing, unless the SQL extension has seen an operator. */
    static Html operators(Operators operators) {
        if (operators.isEmpty()) {
            return Html.group(List.of());
        }
        List<List<List<String>>> rows = operators.leftToSpark().stream()
                .map(left -> Stream.of(left.operator(), left.why(), Long.toString(left.times()), left.lastQuery())
                        .map(List::of)
                        .toList())
                .toList();
        return Html.group(List.of(
                Html.text("h4", "SQL operators"),
                Html.text("p", operators.headline()),
                Html.table("chagres-operators", List.of("Left to Spark", "Because", "Times", "Last query"), rows)));
    }

    static Html executors(List<ExecutorStatus> executors) {
        return Html.group(List.of(
                Html.text("h4", "Executors"),
                Html.table(
                        "chagres-executors",
                        List.of("ID", "Host", "Transport", "Findings", "Memory"),
                        executors.stream().map(Tables::row).toList())));
    }

    private static List<List<String>> row(ShuffleReport shuffle) {
        Figures figures = shuffle.figures();
        Counters counts = figures.counters();
        List<String> id = List.of(Integer.toString(shuffle.id()));
        List<String> name = List.of(shuffle.name(), shuffle.bound());
        String written = size(counts.get(Counter.WRITTEN_BYTES)) + " written";
        String time = String.format(Locale.ROOT, "%.1f s", figures.taskNanos() / 1e9);
        if (shuffle.whyStock() != null) {
            return List.of(id, name, List.of("Spark's own"), List.of(written), List.of(time + " writing"), List.of());
        }
        return List.of(
                id,
                name,
                shuffle.path(),
                List.of(
                        written,
                        size(counts.get(Counter.FILE_BYTES) + counts.get(Counter.SHM_BYTES)) + " read locally",
                        size(counts.get(Counter.VERBS_BYTES)) + " by verbs",
                        size(counts.get(Counter.TCP_BYTES)) + " by TCP",
                        size(counts.get(Counter.SPARK_FETCHER_BYTES)) + " by Spark's fetcher",
                        percent(figures.crossHostShare()) + " crossed hosts"),
                List.of(
                        time,
                        percent(figures.share(Counter.WRITE_NANOS)) + " write",
                        percent(figures.share(Counter.FETCH_WAIT_NANOS)) + " fetch wait",
                        percent(figures.share(Counter.FILE_READ_NANOS)) + " file reads",
                        percent(figures.share(Counter.SORT_NANOS)) + " sort",
                        percent(figures.share(Counter.SPILL_NANOS)) + " spill"),
                List.of(
                        size(counts.get(Counter.PEAK_NATIVE_BYTES)) + " native",
                        size(counts.get(Counter.PEAK_PINNED_BYTES)) + " pinned"));
    }

    private static List<List<String>> row(ExecutorStatus executor) {
        return List.of(
                List.of(executor.id()),
                List.of(executor.host()),
                List.of(executor.transport()),
                executor.findings(),
                List.of(
                        size(executor.count("nativeBytes")) + " native",
                        size(executor.count("peakNativeBytes")) + " at its peak",
                        size(executor.count("pinnedBytes")) + " pinned",
                        size(executor.count("offHeapPageBytes")) + " off-heap pages"));
    }
}
