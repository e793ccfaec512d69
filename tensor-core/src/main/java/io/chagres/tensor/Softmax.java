package io.chagres.tensor;

import io.chagres.memory.Scope;
import io.chagres.tensor.internal.Loop;
import io.chagres.tensor.internal.Loops;
import io.chagres.tensor.internal.Moves;
import io.chagres.tensor.internal.Op;
import java.lang.foreign.MemorySegment;

/** Softmax and its relatives. Each takes the largest value off first, so that nothing overflows. */
final class Softmax {
    /** Rows between these lengths are worked on one at a time, while they are in the cache. */
    private static final int SHORTEST_ROW = 32;

    private static final int LONGEST_ROW = 1 << 17;

    private Softmax() {}

    static Tensor of(String operation, Tensor input, int givenAxis, boolean logarithm) {
        boolean[] reduced = Reductions.mark(operation, input, new int[] {givenAxis});
        Tensor result = compute(operation, input.detached(), givenAxis, reduced, logarithm);
        if (!input.requiresGrad()) {
            return result;
        }
        Saved saved = Saved.of(operation, result);
        return Node.record(result, input, slope -> {
            Tensor out = saved.get();
            DType lane = Loops.lane(out.dtype());
            Expression g = slope.lazy().astype(lane);
            Expression y = out.lazy().astype(lane);
            Tensor total =
                    Reductions.spread(Op.ADD, logarithm ? slope : g.multiply(y).evaluate(), reduced, lane);
            return (logarithm ? g.subtract(y.exp().multiply(total)) : y.multiply(g.subtract(total)))
                    .astype(out.dtype())
                    .evaluate();
        });
    }

    private static Tensor compute(String operation, Tensor input, int givenAxis, boolean[] reduced, boolean logarithm) {
        DType dtype = Typing.floating(input.dtype());
        DType lane = Loops.lane(dtype);
        Tensor result = Creation.uninitialized(operation, dtype, input.layout.shape);
        if (result.size() == 0) {
            return result;
        }
        long length = input.size(givenAxis);
        if (dtype == lane && reduced[reduced.length - 1] && length >= SHORTEST_ROW && length <= LONGEST_ROW) {
            if (Math.abs(input.layout.strides[reduced.length - 1]) > 1 && input.dtype() == dtype) {
                Copies.transfer(
                        input, result); // It reads in blocks, where a row would miss the cache at every element.
                byRows(result, result, (int) length, logarithm);
            } else {
                byRows(input, result, (int) length, logarithm);
            }
            return result;
        }
        try (Scope temporary = Scope.open()) {
            Expression shifted =
                    input.lazy().astype(lane).subtract(Reductions.spread(Op.MAXIMUM, input, reduced, lane));
            Tensor powers =
                    dtype == lane ? shifted.exp().into(result) : shifted.exp().evaluate();
            Tensor total = Reductions.spread(Op.ADD, powers, reduced, lane);
            (logarithm ? shifted.subtract(total.log()) : powers.lazy().divide(total)).into(result);
        }
        return result;
    }

    static Tensor logsumexp(Tensor input, int[] axes) {
        boolean[] reduced = Reductions.mark("logsumexp", input, axes);
        return Reductions.record(
                "logsumexp",
                logsumexp(input.detached(), reduced),
                input,
                reduced,
                (slope, x, _) -> x.size() == 0 ? x.lazy() : shares(x, reduced).multiply(slope));
    }

    /** The softmax over several axes. It is not taken from their logsumexp, which for large values rounds to the largest. */
    private static Expression shares(Tensor input, boolean[] reduced) {
        DType lane = Loops.lane(input.dtype());
        Tensor largest = Reductions.spread(Op.MAXIMUM, input, reduced, lane);
        Tensor powers = ElementwiseDerivatives.difference(input.lazy().astype(lane), largest.lazy())
                .exp()
                .evaluate();
        return powers.lazy().divide(Reductions.spread(Op.ADD, powers, reduced, lane));
    }

    private static Tensor logsumexp(Tensor input, boolean[] reduced) {
        DType dtype = Typing.floating(input.dtype());
        DType lane = Loops.lane(dtype);
        long[] shape = Shapes.only(input.layout.shape, reduced, false);
        if (input.size() == 0) {
            return Creation.full(dtype, Double.NEGATIVE_INFINITY, shape);
        }
        try (Scope temporary = Scope.open()) {
            Tensor largest = Reductions.spread(Op.MAXIMUM, input, reduced, lane);
            Tensor shift = largest.lazy()
                    .isfinite()
                    .where(largest, Typing.real(lane, 0))
                    .evaluate();
            Tensor powers = input.lazy().astype(lane).subtract(shift).exp().evaluate();
            Tensor total = Reductions.spread(Op.ADD, powers, reduced, lane);
            return Reductions.kept(
                    temporary, total.lazy().log().add(shift).evaluate().reshape(shape), dtype);
        }
    }

    private static void byRows(Tensor input, Tensor result, int length, boolean logarithm) {
        int outer = input.ndim() - 1;
        int tile = Math.min(length, Blocks.TILE);
        long bytes = 2 * Stage.bytes(tile);
        Parallel.run(input.size() / length, input.size(), bytes, new Tensor[] {input, result}, (memory, scratch) -> {
            Stage stage = new Stage(memory[0], input.dtype(), result.dtype(), tile, scratch, 0);
            Row row = new Row(stage, input.layout.strides[outer], length, result.dtype(), memory[1], scratch);
            StridedIterator starts = new StridedIterator(1, result.layout.leading(outer), input.layout.leading(outer));
            return (from, to) -> {
                for (starts.range(from, to - from); starts.next(); ) {
                    row.compute(starts.offset(1), starts.offset(0), logarithm);
                }
            };
        });
    }

    private static final class Row {
        private final Stage stage;
        private final long step;
        private final int length;
        private final int tile;
        private final int width;
        private final MemorySegment out;
        private final MemorySegment scratch;
        private final long constant;
        private final Fold largest;
        private final Fold total;
        private final Loop subtract;
        private final Loop exp;
        private final Loop divide;

        Row(Stage stage, long step, int length, DType lane, MemorySegment out, MemorySegment scratch) {
            this.stage = stage;
            this.step = step;
            this.length = length;
            this.tile = Math.min(length, Blocks.TILE);
            this.width = lane.byteSize();
            this.out = out;
            this.scratch = scratch;
            this.constant = Stage.bytes(tile);
            this.largest = new Fold(Op.MAXIMUM, lane);
            this.total = new Fold(Op.ADD, lane);
            this.subtract = Loops.of(Op.SUBTRACT, lane);
            this.exp = Loops.of(Op.EXP, lane);
            this.divide = Loops.of(Op.DIVIDE, lane);
        }

        void compute(long from, long to, boolean logarithm) {
            for (int done = 0; done < length; done += tile) {
                int count = Math.min(tile, length - done);
                stage.load(from + done * step, step, count);
                largest.add(stage.memory, stage.at, count);
            }
            Moves.fill(width, largest.stored(largest.finish()), scratch, constant, tile);
            for (int done = 0; done < length; done += tile) {
                int count = Math.min(tile, length - done);
                long at = (to + done) * width;
                stage.load(from + done * step, step, count);
                subtract.run(out, at, stage.memory, stage.at, scratch, constant, out, at, count);
                MemorySegment powers = logarithm ? scratch : out;
                long powersAt = logarithm ? constant + Stage.bytes(tile) / 2 : at;
                exp.run(powers, powersAt, out, at, out, at, out, at, count);
                total.add(powers, powersAt, count);
            }
            long sum = total.finish();
            Moves.fill(
                    width,
                    total.stored(
                            logarithm ? Double.doubleToRawLongBits(StrictMath.log(Double.longBitsToDouble(sum))) : sum),
                    scratch,
                    constant,
                    tile);
            for (int done = 0; done < length; done += tile) {
                long at = (to + done) * width;
                (logarithm ? subtract : divide)
                        .run(out, at, out, at, scratch, constant, out, at, Math.min(tile, length - done));
            }
        }
    }
}
