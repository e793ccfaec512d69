package io.chagres.tensor.internal.reductions;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.loops.HeapTiles;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.loops.ReduceLoop;
import io.chagres.tensor.internal.parallel.Parallel;
import java.lang.foreign.MemorySegment;

/**
 * An operation on each row of a contiguous tensor, where a row is all its trailing reduced axes. It takes a block of rows at a time
 * through all its steps, while the block is in the cache. The bits of a row do not depend on the other rows.
 */
abstract class RowKernel implements Parallel.Task {
    /** Longer rows leave the cache between the steps, and are better shared among threads. */
    private static final int LONGEST_ROW = 1 << 17;

    private static final int MOST_ROWS = 512;

    final Tensor input;
    final Tensor result;
    final int length;

    /** The most rows in a block. It is 1 if a row takes several calls of a {@link ReduceLoop}. */
    final int height;

    /** The result is new, and has one element for each row or one for each element. It may be the input itself. */
    RowKernel(Tensor input, int length, Tensor result) {
        this.input = input;
        this.result = result;
        this.length = length;
        this.height = length > ReduceLoop.LONGEST
                ? 1
                : (int) Math.min(Math.min(HeapTiles.LONGEST / length, MOST_ROWS), input.size() / length);
    }

    /** The length of a row, or 0 unless the reduced axes are the last ones and are neither empty nor too long. */
    static int rowLength(Tensor input, boolean[] reduced) {
        long[] shape = layoutOf(input).shape;
        long length = 1;
        for (int axis = 0; axis < shape.length; axis++) {
            if (reduced[axis]) {
                length *= shape[axis];
            } else if (length > 1 && shape[axis] > 1) {
                return 0;
            }
        }
        return input.size() > 0 && length <= LONGEST_ROW ? (int) length : 0;
    }

    /** Like {@link #rowLength}, but also 0 unless a kernel that computes in that type can read the input where it lies. */
    static int rowLengthInPlace(Tensor input, boolean[] reduced, DType type) {
        return input.isContiguous() && input.dtype() == type && Loops.computeType(type) == type
                ? rowLength(input, reduced)
                : 0;
    }

    abstract void compute(RowBlock block);

    /** Runs a kernel that only folds and searches, and returns the result. */
    final Tensor run() {
        return run(0);
    }

    /** Runs a kernel that also calls {@link RowBlock#asColumn} or {@link RowBlock#sumOfCentred}, and returns the result. */
    final Tensor runWithScratch() {
        return run(height
                        * (1L + Math.min(length, ReduceLoop.LONGEST))
                        * input.dtype().byteSize()
                + RowBlock.CACHE_LINE);
    }

    private Tensor run(long scratchBytes) {
        Parallel.run(
                Math.ceilDiv(input.size() / length, height),
                input.size(),
                scratchBytes,
                new Tensor[] {input, result},
                this);
        return result;
    }

    @Override
    public final Parallel.Share start(MemorySegment[] memory, MemorySegment scratch) {
        return new RowBlock(this, memory[0], memory[1], scratch);
    }
}
