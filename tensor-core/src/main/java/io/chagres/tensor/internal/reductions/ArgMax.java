package io.chagres.tensor.internal.reductions;

import static io.chagres.tensor.internal.core.TensorInternals.detached;
import static io.chagres.tensor.internal.core.TensorInternals.expressionOf;
import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.ExpressionNode;
import io.chagres.tensor.internal.elements.BufferedInput;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.elementwise.Copies;
import io.chagres.tensor.internal.layout.Shapes;
import io.chagres.tensor.internal.layout.StridedIterator;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.loops.Op;
import io.chagres.tensor.internal.loops.ReduceLoop;
import io.chagres.tensor.internal.loops.StridedMemory;
import io.chagres.tensor.internal.parallel.Parallel;
import java.lang.foreign.MemorySegment;

/** Where the largest or least value along an axis is. */
public final class ArgMax {
    private static final int LEAST_STRIDE = 64;
    private static final int ACROSS_FROM = 1 << 14;

    private ArgMax() {}

    /** Finds the tile that holds the extreme, and searches only that one. */
    public static Tensor position(String operation, Tensor input, int givenAxis, boolean largest) {
        int axis = Shapes.axis(operation, givenAxis, layoutOf(input.requireOpen(operation)).shape);
        long length = input.size(axis);
        if (length == 0) {
            throw new IllegalArgumentException(operation + ": axis " + axis + " of " + layoutOf(input) + " is empty");
        }
        Tensor result = Creation.uninitialized(operation, DType.INT64, Shapes.without(layoutOf(input).shape, axis));
        if (result.size() == 0) {
            return result;
        }
        if (axis == input.ndim() - 1
                && length <= ReduceLoop.LONGEST
                && input.isContiguous()
                && Loops.computeType(input.dtype()) == input.dtype()) {
            return new RowKernel(input, (int) length, result) {
                @Override
                void compute(RowBlock block) {
                    block.fold(largest ? Op.MAXIMUM : Op.MINIMUM, block.input());
                    block.search(block.input());
                    block.storeValues();
                }
            }.run();
        }
        if (input.size() >= ACROSS_FROM
                && length <= Integer.MAX_VALUE
                && axis < input.ndim() - 1
                && Math.abs(layoutOf(input).strides[axis]) >= LEAST_STRIDE) {
            across(detached(input), axis, largest, result);
            return result;
        }
        int tile = (int) Math.min(length, ReduceLoop.LONGEST);
        DType computeType = Loops.computeType(input.dtype());
        Tensor[] tensors = {input, result};
        Parallel.run(result.size(), input.size(), BufferedInput.bytes(tile), tensors, (memory, scratch) -> {
            BufferedInput buffer = new BufferedInput(memory[0], input.dtype(), computeType, tile, scratch, 0);
            Search search = new Search(
                    buffer,
                    new Accumulator(largest ? Op.MAXIMUM : Op.MINIMUM, computeType),
                    Loops.search(computeType),
                    computeType,
                    largest,
                    tile);
            StridedIterator line =
                    new StridedIterator(1, layoutOf(result), layoutOf(input).select(axis, 0));
            MemorySegment out = memory[1];
            return (from, to) -> {
                for (line.range(from, to - from); line.next(); ) {
                    StridedMemory.set(
                            8,
                            out,
                            8 * line.offset(0),
                            search.find(line.offset(1), layoutOf(input).strides[axis], length));
                }
            };
        });
        return result;
    }

    /** Reads the input twice in the order of its memory, which beats reading it once against that order. */
    private static void across(Tensor input, int axis, boolean largest, Tensor result) {
        try (Scope temporary = Scope.open()) {
            long[] line = Shapes.line(input.ndim(), axis, input.size(axis));
            Tensor positions =
                    Tensor.arange(DType.INT32, 0, input.size(axis), 1).reshape(line);
            Tensor extreme = (largest ? input.max(axis) : input.min(axis)).expandDims(axis);
            Tensor candidates = input.lazy()
                    .equal(extreme)
                    .logicalOr(input.lazy().isnan())
                    .where(positions, expressionOf(new ExpressionNode(DType.INT32, Integer.MAX_VALUE)))
                    .evaluate();
            Copies.transfer(candidates.min(axis), result);
        }
    }

    private record Search(
            BufferedInput buffer, Accumulator fold, ReduceLoop search, DType computeType, boolean largest, int tile) {
        long find(long start, long step, long length) {
            long best = 0;
            long bestTile = 0;
            for (long done = 0; done < length; done += tile) {
                int count = (int) Math.min(tile, length - done);
                buffer.load(start + done * step, step, count);
                long value = fold.of(buffer.memory, buffer.at, count);
                if (done == 0 || beats(value, best)) {
                    best = value;
                    bestTile = done;
                }
            }
            int count = (int) Math.min(tile, length - bestTile);
            buffer.load(start + bestTile * step, step, count);
            // Another thread may have written to the tensor meanwhile.
            return bestTile + Math.min(search.run(buffer.memory, buffer.at, count, best), count - 1);
        }

        private boolean beats(long a, long b) {
            if (!computeType.isFloating()) {
                return largest ? a > b : a < b;
            }
            double x = Double.longBitsToDouble(a);
            double y = Double.longBitsToDouble(b);
            return (largest ? x > y : x < y) || (Double.isNaN(x) && !Double.isNaN(y));
        }
    }
}
