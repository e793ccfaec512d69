package io.chagres.tensor;

import io.chagres.memory.Scope;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Reductions over axes. */
final class Reductions {
    /** Runs up to this long are added in order; longer ones by halves, so that the error grows with the logarithm. */
    private static final int PAIRWISE_FROM = 128;

    private Reductions() {}

    static Tensor sum(Tensor input, int[] axes) {
        long[] shape = input.requireOpen("sum").layout.shape;
        boolean[] reduced = Shapes.mark("sum", axes, shape);
        long[] collapsed = new long[shape.length];
        Arrays.setAll(collapsed, axis -> reduced[axis] ? 1 : shape[axis]);
        long[] remaining = IntStream.range(0, shape.length)
                .filter(axis -> !reduced[axis])
                .mapToLong(axis -> shape[axis])
                .toArray();

        DType wide = input.dtype().isFloating() ? DType.FLOAT64 : DType.INT64;
        Tensor result = Creation.zeros("sum", input.dtype().isFloating() ? input.dtype() : wide, remaining);
        if (result.dtype() == wide) {
            accumulate(input, result, collapsed);
        } else {
            try (Scope temporary = Scope.open()) {
                Tensor totals = Creation.zeros("sum", wide, remaining);
                accumulate(input, totals, collapsed);
                Copies.transfer(totals, result);
            }
        }
        return Node.record(result, input, slope -> slope.reshape(collapsed).broadcastTo(shape));
    }

    /** Undoes broadcasting: sums over the axes that {@code shape} lacks or has as 1. */
    static Tensor sumTo(Tensor input, long[] shape) {
        if (Arrays.equals(input.layout.shape, shape)) {
            return input;
        }
        int added = input.ndim() - shape.length;
        int[] axes = IntStream.range(0, input.ndim())
                .filter(axis -> axis < added || shape[axis - added] != input.size(axis))
                .toArray();
        return sum(input, axes).reshape(shape);
    }

    /** Reads the input in memory order, with the totals broadcast over it. */
    private static void accumulate(Tensor input, Tensor totals, long[] collapsed) {
        Layout spread = Layout.contiguous("sum", collapsed).broadcastTo("sum", input.layout.shape);
        Tile values = new Tile(totals.dtype(), input.size());
        Tile sums = new Tile(totals.dtype(), totals.size());
        StridedIterator run = new StridedIterator(Long.MAX_VALUE, input.layout, spread);
        boolean intoOne = run.step(1) == 0;
        while (run.next()) {
            if (intoOne) {
                sums.load(totals, run.offset(1), 0, 1);
                if (sums.isReal()) {
                    sums.reals()[0] += realSum(input, values, run.offset(0), run.step(0), run.count());
                } else {
                    sums.integers()[0] += integerSum(input, values, run.offset(0), run.step(0), run.count());
                }
                sums.store(totals, run.offset(1), 0, 1);
            } else {
                addRun(input, values, totals, sums, run);
            }
        }
    }

    private static void addRun(Tensor input, Tile values, Tensor totals, Tile sums, StridedIterator run) {
        for (long done = 0; done < run.count(); done += Tile.LENGTH) {
            int count = (int) Math.min(Tile.LENGTH, run.count() - done);
            long at = run.offset(1) + done * run.step(1);
            values.load(input, run.offset(0) + done * run.step(0), run.step(0), count);
            sums.load(totals, at, run.step(1), count);
            Arithmetic.ADD.apply(sums, values, count);
            sums.store(totals, at, run.step(1), count);
        }
    }

    private static double realSum(Tensor input, Tile tile, long at, long step, long count) {
        if (count > PAIRWISE_FROM) {
            long half = count / 2;
            return realSum(input, tile, at, step, half) + realSum(input, tile, at + half * step, step, count - half);
        }
        tile.load(input, at, step, (int) count);
        double[] values = tile.reals();
        double sum = 0;
        for (int i = 0; i < count; i++) {
            sum += values[i];
        }
        return sum;
    }

    private static long integerSum(Tensor input, Tile tile, long at, long step, long count) {
        long[] values = tile.integers();
        long sum = 0;
        for (long done = 0; done < count; done += Tile.LENGTH) {
            int length = (int) Math.min(Tile.LENGTH, count - done);
            tile.load(input, at + done * step, step, length);
            for (int i = 0; i < length; i++) {
                sum += values[i];
            }
        }
        return sum;
    }
}
