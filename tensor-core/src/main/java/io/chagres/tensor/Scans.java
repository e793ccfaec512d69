package io.chagres.tensor;

import io.chagres.tensor.kernel.Loops;
import io.chagres.tensor.kernel.Moves;
import io.chagres.tensor.kernel.Op;
import java.lang.foreign.MemorySegment;

/** Operations that go along one axis in order. */
final class Scans {
    private Scans() {}

    /** Floating values are carried in float64, and each result is rounded once. */
    static Tensor cumulative(String operation, Tensor input, int givenAxis, boolean add) {
        int axis = Shapes.axis(operation, givenAxis, Node.refuse(operation, input).layout.shape);
        Tensor result = Creation.uninitialized(operation, Reductions.widened(input.dtype()), input.layout.shape);
        if (result.size() == 0) {
            return result;
        }
        long length = input.size(axis);
        long inStep = input.layout.strides[axis];
        long outStep = result.layout.strides[axis];
        Tile tile = new Tile(result.dtype(), length);
        StridedIterator line = new StridedIterator(1, result.layout.select(axis, 0), input.layout.select(axis, 0));
        while (line.next()) {
            double real = add ? -0.0 : 1;
            long integer = add ? 0 : 1;
            for (long done = 0; done < length; done += Tile.LENGTH) {
                int count = (int) Math.min(Tile.LENGTH, length - done);
                tile.load(input, line.offset(1) + done * inStep, inStep, count);
                if (tile.isReal()) {
                    real = carry(real, tile.reals(), count, add);
                } else {
                    integer = carry(integer, tile.integers(), count, add);
                }
                tile.store(result, line.offset(0) + done * outStep, outStep, count);
            }
        }
        return result;
    }

    private static double carry(double total, double[] values, int count, boolean add) {
        for (int i = 0; i < count; i++) {
            total = add ? total + values[i] : total * values[i];
            values[i] = total;
        }
        return total;
    }

    private static long carry(long total, long[] values, int count, boolean add) {
        for (int i = 0; i < count; i++) {
            total = add ? total + values[i] : total * values[i];
            values[i] = total;
        }
        return total;
    }

    /** Finds the tile that holds the extreme with vector loops, and searches only that one. */
    static Tensor extreme(String operation, Tensor input, int givenAxis, boolean largest) {
        int axis = Shapes.axis(operation, givenAxis, input.requireOpen(operation).layout.shape);
        long length = input.size(axis);
        if (length == 0) {
            throw new IllegalArgumentException(operation + ": axis " + axis + " of " + input.layout + " is empty");
        }
        Tensor result = Creation.uninitialized(operation, DType.INT64, Shapes.without(input.layout.shape, axis));
        if (result.size() == 0) {
            return result;
        }
        int tile = (int) Math.min(length, Blocks.TILE / 2);
        DType lane = Loops.lane(input.dtype());
        Tensor[] tensors = {input, result};
        Parallel.run(result.size(), input.size(), Fold.SCRATCH + Stage.bytes(tile), tensors, (memory, scratch) -> {
            Stage stage = new Stage(memory[0], input.dtype(), lane, tile, scratch, Fold.SCRATCH);
            Search search =
                    new Search(stage, new Fold(largest ? Op.MAXIMUM : Op.MINIMUM, lane, scratch), lane, largest, tile);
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

    private record Search(Stage stage, Fold fold, DType lane, boolean largest, int tile) {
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
            int i = 0;
            while (i < count - 1 && beats(best, fold.read(stage.memory, stage.at + (long) i * lane.byteSize()))) {
                i++;
            }
            return bestTile + i;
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
