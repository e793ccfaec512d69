package io.chagres.tensor.internal.reductions;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.elements.BufferedInput;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.layout.Layout;
import io.chagres.tensor.internal.layout.StridedIterator;
import io.chagres.tensor.internal.loops.HeapTiles;
import io.chagres.tensor.internal.loops.Loop;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.loops.Op;
import io.chagres.tensor.internal.loops.ReduceLoop;
import io.chagres.tensor.internal.loops.Span;
import io.chagres.tensor.internal.loops.StridedMemory;
import io.chagres.tensor.internal.parallel.Parallel;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Folds some axes of a tensor that is not empty, pairwise along any of them. How the work is cut up depends on the
 * layout alone, so the bits do not depend on the threads.
 */
public final class Reducer implements Parallel.Task {
    private static final int COLUMNS = 4096;

    /** One row, and four groups of four that are added to it. */
    private static final int ROWS_IN_ORDER = 17;

    private static final int MOST_PARTS = 32;

    /** Longer rows are added one at a time, because memory is read fastest in one stream. */
    private static final int LONGEST_ROW_OF_FOUR = 1024;

    private final Op op;
    private final Tensor input;
    private final Tensor target;
    private final Layout kept;
    private final Layout folded;
    private final Layout outputs;
    private final long parts;
    private final int width;

    /** Whether each result is folded by itself, and not a row of results at a time. */
    private final boolean along;

    private Reducer(Op op, Tensor input, Layout kept, Layout folded, Tensor target, long parts) {
        this.op = op;
        this.input = input;
        this.target = target;
        this.kept = kept;
        this.folded = folded;
        this.outputs = Layout.contiguous("reduce", kept.shape);
        this.parts = parts;
        this.width = target.dtype().byteSize();
        this.along = kept.size == 1 || foldsAlongMemory();
    }

    /** Computes in the type of {@code result}: a new tensor with an element for each position of the other axes. */
    public static void run(Op op, Tensor input, boolean[] reduced, Tensor result) {
        Layout kept = layoutOf(input).only(reduced, false);
        Layout folded = layoutOf(input).only(reduced, true);
        // With few results, only cutting the folded axes gives every thread work.
        long parts = Math.clamp(Math.min(input.size() >> 17, folded.size >> 7), 1, MOST_PARTS);
        Reducer whole = new Reducer(op, input, kept, folded, result, 1);
        if (parts == 1 || kept.size > (whole.along ? MOST_PARTS : 4 * COLUMNS)) {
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
        if (along) {
            Parallel.run(parts * kept.size, input.size(), BufferedInput.bytes(tile()), tensors, this);
        } else {
            int columns = tile();
            int levels = Long.SIZE + 1 - Long.numberOfLeadingZeros(folded.size / parts / ROWS_IN_ORDER + 1);
            long bytes = BufferedInput.bytes(columns) + levels * (BufferedInput.bytes(columns) / 2);
            Parallel.run(parts * Math.ceilDiv(kept.size, columns), input.size(), bytes, tensors, this);
        }
    }

    private int tile() {
        return (int) (along ? Math.min(ReduceLoop.LONGEST, folded.size) : Math.min(COLUMNS, kept.size));
    }

    @Override
    public Parallel.Share start(MemorySegment[] memory, MemorySegment scratch) {
        return along ? new Along(memory, scratch) : new Across(tile(), memory, scratch);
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

    /** Folds each result by itself. A unit is one part of one result. */
    private final class Along implements Parallel.Share {
        private final MemorySegment in;
        private final MemorySegment out;
        private final BufferedInput buffer;
        private final Accumulator total = new Accumulator(op, target.dtype());
        private final StridedIterator results = new StridedIterator(1, kept, outputs);
        private final StridedIterator run;

        /** Sums adjacent elements where they lie, if they would otherwise be widened first. */
        private final @Nullable ReduceLoop wideSum;

        Along(MemorySegment[] memory, MemorySegment scratch) {
            boolean adjacent = new StridedIterator(1, folded).step(0) == 1;
            this.in = memory[0];
            this.out = memory[1];
            this.buffer = new BufferedInput(in, input.dtype(), target.dtype(), tile(), scratch, 0);
            this.wideSum =
                    adjacent && op == Op.ADD && target.dtype() == DType.INT64 ? Loops.wideSum(input.dtype()) : null;
            boolean inPlace = wideSum != null || (adjacent && input.dtype() == target.dtype());
            this.run = new StridedIterator(inPlace ? HeapTiles.LONGEST : tile(), folded);
        }

        @Override
        public void run(long from, long to) {
            for (long unit = from; unit < to; ) {
                long part = unit / kept.size;
                long count = Math.min(to, (part + 1) * kept.size) - unit;
                for (results.range(unit % kept.size, count); results.next(); ) {
                    StridedMemory.set(
                            width, out, (part * kept.size + results.offset(1)) * width, total.stored(fold(part)));
                }
                unit += count;
            }
        }

        private long fold(long part) {
            for (run.range(firstOf(part), firstOf(part + 1) - firstOf(part)); run.next(); ) {
                long start = results.offset(0) + run.offset(0) - kept.offset;
                if (wideSum != null) {
                    total.add(wideSum.run(in, start * input.dtype().byteSize(), (int) run.count(), 0));
                } else {
                    buffer.load(start, run.step(0), (int) run.count());
                    total.add(buffer.memory, buffer.at, run.count());
                }
            }
            return total.finish();
        }
    }

    /** Combines whole rows of results at a time. A unit is one part of a tile of them. */
    private final class Across implements Parallel.Share {
        private final int columns;
        private final MemorySegment in;
        private final MemorySegment out;
        private final MemorySegment scratch;
        private final BufferedInput buffer;
        private final Loop combine = Loops.of(op, target.dtype());
        private final StridedIterator results = new StridedIterator(COLUMNS, kept, outputs);
        private final StridedIterator rows = new StridedIterator(ROWS_IN_ORDER, folded);

        /** Whether rows can be added where they lie, four in one pass, which gives the bits of adding one after another. */
        private final boolean addsInPlace = op == Op.ADD
                && input.dtype() == target.dtype()
                && input.dtype().isFloating()
                && results.step(0) == 1
                && tile() <= LONGEST_ROW_OF_FOUR;

        Across(int columns, MemorySegment[] memory, MemorySegment scratch) {
            this.columns = columns;
            this.in = memory[0];
            this.out = memory[1];
            this.scratch = scratch;
            this.buffer = new BufferedInput(memory[0], input.dtype(), target.dtype(), columns, scratch, 0);
        }

        @Override
        public void run(long from, long to) {
            long tiles = Math.ceilDiv(kept.size, columns);
            long sums = BufferedInput.bytes(columns);
            for (long unit = from; unit < to; unit++) {
                long part = unit / tiles;
                long first = unit % tiles * columns;

                for (results.range(first, Math.min(columns, kept.size - first)); results.next(); ) {
                    foldRows(firstOf(part), firstOf(part + 1) - firstOf(part), sums, (int) results.count());
                    long at = (part * kept.size + results.offset(1)) * width;
                    StridedMemory.copy(width, scratch, sums, 1, out, at, results.step(1), (int) results.count());
                }
            }
        }

        /** Leaves the fold of some rows at {@code at}, and uses the tiles after it. */
        private void foldRows(long first, long height, long at, int count) {
            if (height > ROWS_IN_ORDER) {
                long other = at + BufferedInput.bytes(columns) / 2;
                long half = Math.ceilDiv(height, 2 * ROWS_IN_ORDER) * ROWS_IN_ORDER;
                foldRows(first, half, at, count);
                foldRows(first + half, height - half, other, count);
                combine.run(scratch, at, scratch, at, scratch, other, scratch, at, count);
                return;
            }
            boolean started = false;
            for (rows.range(first, height); rows.next(); ) {
                long start = results.offset(0) + rows.offset(0) - kept.offset;
                int next = 0;
                if (!started) {
                    buffer.load(start, results.step(0), count);
                    StridedMemory.copy(width, buffer.memory, buffer.at, 1, scratch, at, 1, count);
                    started = true;
                    next = 1;
                }
                for (; addsInPlace && next + 4 <= rows.count(); next += 4) {
                    Span four = new Span(in, start + next * rows.step(0), rows.step(0));
                    Loops.rows(input.dtype())
                            .addFour(
                                    1,
                                    count,
                                    new Span(scratch, at / width, 0),
                                    four,
                                    four.row(1),
                                    four.row(2),
                                    four.row(3));
                }
                for (; next < rows.count(); next++) {
                    buffer.load(start + next * rows.step(0), results.step(0), count);
                    combine.run(scratch, at, scratch, at, buffer.memory, buffer.at, scratch, at, count);
                }
            }
        }
    }
}
