package io.chagres.shuffle.internal.sort;

import io.chagres.shuffle.internal.format.BlockInput;
import io.chagres.shuffle.internal.format.BlockOutput;
import io.chagres.shuffle.internal.format.Encoding;
import io.chagres.shuffle.internal.format.Payload;
import io.chagres.shuffle.internal.resource.SpillFile;
import io.chagres.shuffle.internal.resource.Spiller;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * A sorter's runs on disk, in order of arrival. A file holds a few runs. When there are too many runs to open, those of
 * one file at a time are merged and the file is closed, so little is ever on disk twice. For one thread at a time.
 */
public final class SpilledRuns<R extends SortedRun> implements Closeable {
    /** Each open run has two frames of heap, like each spill that Spark's sorter merges. */
    private static final int MAX_OPEN = 64;

    private static final int RUNS_IN_A_FILE = 8;

    private record Extent(SpillFile file, long start, long end) {}

    private final Spiller spiller;
    private final RecordFormat<R> format;
    private final List<Closeable> opened = new ArrayList<>();
    private List<Extent> runs = new ArrayList<>();

    private boolean closed;
    /** The consumer that asked for a spill may catch its failure, and go on. */
    private boolean failed;

    public SpilledRuns(Spiller spiller, RecordFormat<R> format) {
        this.spiller = spiller;
        this.format = format;
    }

    public boolean isEmpty() {
        return runs.isEmpty();
    }

    public boolean isClosed() {
        return closed;
    }

    /** Throws if records have been lost, or freed. */
    public void checkUsable() throws IOException {
        if (closed) {
            throw new IOException("the task has ended, and its sorted records with it");
        }
        if (failed) {
            throw new IOException("an earlier spill failed, and sorted records were lost with it; see the log");
        }
    }

    public void add(Payload run, long memoryBytes) throws IOException {
        try {
            append(runs, memoryBytes, out -> {
                byte[] piece = new byte[SortedPages.PIECE_BYTES];
                while (run.nextLength() >= 0) {
                    out.write(Encoding.DIRECT, piece, 0, run.read(piece, 0));
                }
            });
        } catch (IOException | RuntimeException | Error e) {
            failed = true;
            throw e;
        }
    }

    /** Writes out what is left of a run that is being read, and returns its continuation. */
    Payload park(Payload rest, long memoryBytes) throws IOException {
        add(rest, memoryBytes);
        return open(runs.get(runs.size() - 1), opened);
    }

    private void append(List<Extent> list, long memoryBytes, Spiller.Content content) throws IOException {
        boolean full = list.size() % RUNS_IN_A_FILE == 0;
        SpillFile file = full ? spiller.newFile() : list.get(list.size() - 1).file;
        if (full) {
            opened.add(file);
        }
        long start = file.length();
        spiller.spill(memoryBytes, out -> file.append(out, 0, content));
        list.add(new Extent(file, start, file.length()));
    }

    /** Opens the runs, after merging neighbours if there are too many. */
    public List<R> openAll() throws IOException {
        while (runs.size() > MAX_OPEN) {
            List<Extent> merged = new ArrayList<>();
            int from = 0;
            for (; from < runs.size() && merged.size() + runs.size() - from > MAX_OPEN; from += RUNS_IN_A_FILE) {
                List<Extent> group = runs.subList(from, Math.min(from + RUNS_IN_A_FILE, runs.size()));
                append(merged, 0, out -> merge(group, out));
                group.get(0).file.close();
            }
            merged.addAll(runs.subList(Math.min(from, runs.size()), runs.size()));
            runs = merged;
        }
        return open(runs, opened);
    }

    private void merge(List<Extent> group, BlockOutput out) throws IOException {
        List<Closeable> inputs = new ArrayList<>();
        try {
            Merge<R> merge = new Merge<>(open(group, inputs), format.comparator());
            for (R least; (least = merge.next()) != null; ) {
                least.copyTo(out);
            }
        } finally {
            closeAll(inputs);
        }
    }

    private List<R> open(List<Extent> extents, List<Closeable> toClose) throws IOException {
        List<R> open = new ArrayList<>();
        for (Extent extent : extents) {
            open.add(format.open(open(extent, toClose)));
        }
        return open;
    }

    private Payload open(Extent extent, List<Closeable> toClose) throws IOException {
        BlockInput in = spiller.newInput();
        toClose.add(in);
        in.open(extent.file.block(0, extent.start, extent.end)).nextSection();
        return in;
    }

    private static void closeAll(List<Closeable> all) throws IOException {
        while (!all.isEmpty()) {
            all.remove(all.size() - 1).close();
        }
    }

    @Override
    public void close() throws IOException {
        closed = true;
        closeAll(opened);
    }
}
