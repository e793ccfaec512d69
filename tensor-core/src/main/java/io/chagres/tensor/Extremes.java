package io.chagres.tensor;

import io.chagres.memory.Scope;
import io.chagres.tensor.internal.Loops;
import io.chagres.tensor.internal.Moves;
import io.chagres.tensor.internal.Op;
import io.chagres.tensor.internal.Scan;
import java.lang.foreign.MemorySegment;

/** Where the largest or least value along an axis is. */
final class Extremes {
    private static final int LEAST_STRIDE = 64;
    private static final int ACROSS_FROM = 1 << 14;

    private Extremes() {}

    /** Finds the tile that holds the extreme, and searches only that one. */
    static Tensor position(String operation, Tensor input, int givenAxis, boolean largest) {
        int axis = Shapes.axis(operation, givenAxis, input.requireOpen(operation).layout.shape);
        long length = input.size(axis);
        if (length == 0) {
            throw new IllegalArgumentException(operation + ": axis " + axis + " of " + input.layout + " is empty");
        }
        Tensor result = Creation.uninitialized(operation, DType.INT64, Shapes.without(input.layout.shape, axis));
        if (result.size() == 0) {
            return result;
        }
        if (input.size() >= ACROSS_FROM
                && length <= Integer.MAX_VALUE
                && axis < input.ndim() - 1
                && Math.abs(input.layout.strides[axis]) >= LEAST_STRIDE) {
            across(input.detached(), axis, largest, result);
            return result;
        }
        int tile = (int) Math.min(length, Scan.LONGEST);
        DType lane = Loops.lane(input.dtype());
        Tensor[] tensors = {input, result};
        Parallel.run(result.size(), input.size(), Stage.bytes(tile), tensors, (memory, scratch) -> {
            Stage stage = new Stage(memory[0], input.dtype(), lane, tile, scratch, 0);
            Search search = new Search(
                    stage, new Fold(largest ? Op.MAXIMUM : Op.MINIMUM, lane), Loops.search(lane), lane, largest, tile);
            StridedIterator line = new StridedIterator(1, result.layout, input.layout.select(axis, 0));
            MemorySegment out = memory[1];
            return (from, to) -> {
                for (line.range(from, to - from); line.next(); ) {
                    Moves.set(
                            8,
                            out,
                            8 * line.offset(0),
                            search.find(line.offset(1), input.layout.strides[axis], length));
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
                    .where(positions, new Expression(DType.INT32, Integer.MAX_VALUE))
                    .evaluate();
            Copies.transfer(candidates.min(axis), result);
        }
    }

    private record Search(Stage stage, Fold fold, Scan search, DType lane, boolean largest, int tile) {
        long find(long start, long step, long length) {
            long best = 0;
            long bestTile = 0;
            for (long done = 0; done < length; done += tile) {
                int count = (int) Math.min(tile, length - done);
                stage.load(start + done * step, step, count);
                long value = fold.of(stage.memory, stage.at, count);
                if (done == 0 || beats(value, best)) {
                    best = value;
                    bestTile = done;
                }
            }
            int count = (int) Math.min(tile, length - bestTile);
            stage.load(start + bestTile * step, step, count);
            // Another thread may have written to the tensor meanwhile.
            return bestTile + Math.min(search.run(stage.memory, stage.at, count, best), count - 1);
        }

        private boolean beats(long a, long b) {
            if (!lane.isFloating()) {
                return largest ? a > b : a < b;
            }
            double x = Double.longBitsToDouble(a);
            double y = Double.longBitsToDouble(b);
            return (largest ? x > y : x < y) || (Double.isNaN(x) && !Double.isNaN(y));
        }
    }
}
