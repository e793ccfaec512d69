package io.chagres.tensor;

import io.chagres.memory.Scope;
import io.chagres.tensor.internal.Loop;
import io.chagres.tensor.internal.Loops;
import io.chagres.tensor.internal.Moves;
import io.chagres.tensor.internal.Op;
import io.chagres.tensor.internal.Scan;
import java.lang.foreign.MemorySegment;

/**
 * Folds some axes of a tensor that is not empty, pairwise along any of them. How the work is cut up depends on the
 * layout alone, so the bits do not depend on the threads.
 */
final class Reducer {
    private static final int COLUMNS = 4096;
    private static final int ROWS_IN_ORDER = 16;
    private static final int MOST_PARTS = 32;

    private final Op op;
    private final Tensor input;
    private final Tensor target;
    private final Layout kept;
    private final Layout folded;
    private final Layout outputs;
    private final long parts;
    private final int width;

    private Reducer(Op op, Tensor input, Layout kept, Layout folded, Tensor target, long parts) {
        this.op = op;
        this.input = input;
        this.target = target;
        this.kept = kept;
        this.folded = folded;
        this.outputs = Layout.contiguous("reduce", kept.shape);
        this.parts = parts;
        this.width = target.dtype().byteSize();
    }

    /** Computes in the type of {@code result}: a new tensor with an element for each position of the other axes. */
    static void run(Op op, Tensor input, boolean[] reduced, Tensor result) {
        Layout kept = input.layout.only(reduced, false);
        Layout folded = input.layout.only(reduced, true);
        // With few results, only cutting the folded axes gives every thread work.
        long parts = Math.clamp(Math.min(input.size() >> 17, folded.size >> 7), 1, MOST_PARTS);
        Reducer whole = new Reducer(op, input, kept, folded, result, 1);
        if (parts == 1 || kept.size > (whole.foldsAlongMemory() ? MOST_PARTS : 4 * COLUMNS)) {
            whole.run();
            return;
        }
        try (Scope temporary = Scope.open()) {
            Tensor partial = Creation.uninitialized("reduce", result.dtype(), new long[] {parts, kept.size});
            new Reducer(op, input, kept, folded, partial, parts).run();
            run(op, partial, new boolean[] {true, false}, result);
        }
    }

    private void run() {
        Tensor[] tensors = {input, target};
        if (kept.size == 1 || foldsAlongMemory()) {
            int tile = (int) Math.min(Scan.LONGEST, folded.size);
            Parallel.run(
                    parts * kept.size,
                    input.size(),
                    Stage.bytes(tile),
                    tensors,
                    (memory, scratch) -> along(tile, memory, scratch));
        } else {
            int columns = (int) Math.min(COLUMNS, kept.size);
            int levels = Long.SIZE + 1 - Long.numberOfLeadingZeros(folded.size / parts / ROWS_IN_ORDER + 1);
            long bytes = Stage.bytes(columns) + levels * (Stage.bytes(columns) / 2);
            Parallel.run(
                    parts * Math.ceilDiv(kept.size, columns),
                    input.size(),
                    bytes,
                    tensors,
                    (memory, scratch) -> new Across(columns, memory, scratch));
        }
    }

    private boolean foldsAlongMemory() {
        StridedIterator inner = new StridedIterator(1, folded);
        StridedIterator outer = new StridedIterator(1, kept, outputs);
        if (Math.min(inner.length(0), outer.length(0)) < 16) {
            return inner.length(0) >= outer.length(0);
        }
        return Math.abs(inner.step(0)) <= Math.abs(outer.step(0));
    }

    private long firstOf(long part) {
        return folded.size / parts * part + Math.min(part, folded.size % parts);
    }

    /** A unit is one part of one result. */
    private Parallel.Share along(int tile, MemorySegment[] memory, MemorySegment scratch) {
        Stage stage = new Stage(memory[0], input.dtype(), target.dtype(), tile, scratch, 0);
        Fold fold = new Fold(op, target.dtype());
        StridedIterator results = new StridedIterator(1, kept, outputs);
        boolean counts = op == Op.ADD
                && input.dtype() == DType.BOOL
                && target.dtype() == DType.INT64
                && new StridedIterator(1, folded).step(0) == 1;
        StridedIterator run = new StridedIterator(counts ? 4 * Scan.LONGEST : tile, folded);
        return (from, to) -> {
            for (long unit = from; unit < to; ) {
                long part = unit / kept.size;
                long count = Math.min(to, (part + 1) * kept.size) - unit;
                long first = firstOf(part);
                long length = firstOf(part + 1) - first;
                for (results.range(unit % kept.size, count); results.next(); ) {
                    for (run.range(first, length); run.next(); ) {
                        long start = results.offset(0) + run.offset(0) - kept.offset;
                        if (counts) {
                            fold.add(Loops.countNonzero().run(memory[0], start, (int) run.count(), 0));
                        } else {
                            stage.load(start, run.step(0), (int) run.count());
                            fold.add(stage.memory, stage.at, (int) run.count());
                        }
                    }
                    Moves.set(
                            width,
                            memory[1],
                            (part * kept.size + results.offset(1)) * width,
                            fold.stored(fold.finish()));
                }
                unit += count;
            }
        };
    }

    /** Combines whole rows of results at a time. A unit is one part of a tile of them. */
    private final class Across implements Parallel.Share {
        private final int columns;
        private final MemorySegment out;
        private final MemorySegment scratch;
        private final Stage stage;
        private final Loop combine = Loops.of(op, target.dtype());
        private final StridedIterator results = new StridedIterator(COLUMNS, kept, outputs);
        private final StridedIterator row = new StridedIterator(1, folded);

        Across(int columns, MemorySegment[] memory, MemorySegment scratch) {
            this.columns = columns;
            this.out = memory[1];
            this.scratch = scratch;
            this.stage = new Stage(memory[0], input.dtype(), target.dtype(), columns, scratch, 0);
        }

        @Override
        public void run(long from, long to) {
            long tiles = Math.ceilDiv(kept.size, columns);
            long sums = Stage.bytes(columns);
            for (long unit = from; unit < to; unit++) {
                long part = unit / tiles;
                long first = unit % tiles * columns;
                long rows = firstOf(part + 1) - firstOf(part);
                for (results.range(first, Math.min(columns, kept.size - first)); results.next(); ) {
                    row.range(firstOf(part), rows);
                    foldRows(rows, sums, (int) results.count());
                    long at = (part * kept.size + results.offset(1)) * width;
                    Moves.copy(width, scratch, sums, 1, out, at, results.step(1), (int) results.count());
                }
            }
        }

        /** Leaves the fold of the next rows at {@code at}, and uses the tiles after it. */
        private void foldRows(long rows, long at, int count) {
            if (rows > ROWS_IN_ORDER) {
                long other = at + Stage.bytes(columns) / 2;
                foldRows(rows / 2, at, count);
                foldRows(rows - rows / 2, other, count);
                combine.run(scratch, at, scratch, at, scratch, other, scratch, at, count);
                return;
            }
            for (int i = 0; i < rows && row.next(); i++) {
                stage.load(results.offset(0) + row.offset(0) - kept.offset, results.step(0), count);
                if (i == 0) {
                    MemorySegment.copy(stage.memory, stage.at, scratch, at, (long) count * width);
                } else {
                    combine.run(scratch, at, scratch, at, stage.memory, stage.at, scratch, at, count);
                }
            }
        }
    }
}
