package io.chagres.tensor;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.chagres.tensor.internal.Loop;
import io.chagres.tensor.internal.Loops;
import io.chagres.tensor.internal.Moves;
import io.chagres.tensor.internal.Op;
import java.lang.foreign.MemorySegment;

/** Running sums and products. They are carried in float64 or int64, and each result is rounded once. For one thread. */
final class Cumulation {
    /** From this many adjacent lines, they all advance together, a row at a time. */
    private static final int ACROSS_FROM = 16;

    private final boolean add;
    private final DType carried;
    private final int width;
    private final int tile;
    private final Stage stage;
    private final Loop store;
    private final MemorySegment out;
    private final MemorySegment scratch;
    private final long totals;
    private final Tile running;

    private Cumulation(boolean add, DType from, DType to, int tile, MemorySegment[] memory, MemorySegment scratch) {
        this.add = add;
        this.carried = to.isFloating() ? DType.FLOAT64 : DType.INT64;
        this.width = to.byteSize();
        this.tile = tile;
        this.stage = new Stage(memory[0], from, carried, tile, scratch, 0);
        this.store = Loops.cast(carried, to);
        this.out = memory[1];
        this.scratch = scratch;
        this.totals = Stage.bytes(tile);
        this.running = new Tile(carried, tile);
    }

    static Tensor of(String operation, Tensor input, int givenAxis, boolean add) {
        if (add && input.requireOpen(operation).requiresGrad()) {
            return Node.record(
                    of(operation, input.detached(), givenAxis, true),
                    input,
                    slope -> slope.flip(givenAxis).cumulativeSum(givenAxis).flip(givenAxis));
        }
        int axis = Shapes.axis(operation, givenAxis, Node.refuse(operation, input).layout.shape);
        Tensor result = Creation.uninitialized(operation, Reductions.widened(input.dtype()), input.layout.shape);
        if (result.size() == 0) {
            return result;
        }
        long length = input.size(axis);
        long lines = input.size() / length;
        long inStep = input.layout.strides[axis];
        long outStep = result.layout.strides[axis];
        boolean across = outStep >= ACROSS_FROM;
        int tile = (int) (across ? Math.min(Blocks.TILE, outStep) : Math.min(Tile.LENGTH, length));
        long together = across ? tile : 1;
        Tensor[] tensors = {input, result};
        Parallel.run(Math.ceilDiv(lines, together), input.size(), 2 * Stage.bytes(tile), tensors, (memory, scratch) -> {
            Cumulation work = new Cumulation(add, input.dtype(), result.dtype(), tile, memory, scratch);
            StridedIterator starts =
                    new StridedIterator(together, result.layout.select(axis, 0), input.layout.select(axis, 0));
            return (from, to) -> {
                for (starts.range(from * together, Math.min(to * together, lines) - from * together); starts.next(); ) {
                    if (across) {
                        work.across(starts, length, inStep, outStep);
                    } else {
                        work.along(starts, length, inStep, outStep);
                    }
                }
            };
        });
        return result;
    }

    private void across(StridedIterator starts, long length, long inStep, long outStep) {
        Loop combine = Loops.of(add ? Op.ADD : Op.MULTIPLY, carried);
        int count = (int) starts.count();
        Moves.fill(Long.BYTES, identity(), scratch, totals, count);
        for (long i = 0; i < length; i++) {
            stage.load(starts.offset(1) + i * inStep, starts.step(1), count);
            combine.run(scratch, totals, scratch, totals, stage.memory, stage.at, scratch, totals, count);
            write(starts.offset(0) + i * outStep, starts.step(0), count);
        }
    }

    private void along(StridedIterator starts, long length, long inStep, long outStep) {
        long total = identity();
        for (long done = 0; done < length; done += tile) {
            int count = (int) Math.min(tile, length - done);
            stage.load(starts.offset(1) + done * inStep, inStep, count);
            total = carried == DType.FLOAT64
                    ? Double.doubleToRawLongBits(carry(Double.longBitsToDouble(total), count))
                    : carry(total, count);
            write(starts.offset(0) + done * outStep, outStep, count);
        }
    }

    private long identity() {
        return carried == DType.FLOAT64 ? Double.doubleToRawLongBits(add ? -0.0 : 1) : add ? 0 : 1;
    }

    private double carry(double before, int count) {
        double[] values = running.reals();
        MemorySegment.copy(stage.memory, JAVA_DOUBLE_UNALIGNED, stage.at, values, 0, count);
        double total = carry(before, values, count);
        MemorySegment.copy(values, 0, scratch, JAVA_DOUBLE_UNALIGNED, totals, count);
        return total;
    }

    private double carry(double before, double[] values, int count) {
        double total = before;
        for (int i = 0; i < count; i++) {
            total = add ? total + values[i] : total * values[i];
            values[i] = total;
        }
        return total;
    }

    private long carry(long before, int count) {
        long[] values = running.integers();
        MemorySegment.copy(stage.memory, JAVA_LONG_UNALIGNED, stage.at, values, 0, count);
        long total = carry(before, values, count);
        MemorySegment.copy(values, 0, scratch, JAVA_LONG_UNALIGNED, totals, count);
        return total;
    }

    private long carry(long before, long[] values, int count) {
        long total = before;
        for (int i = 0; i < count; i++) {
            total = add ? total + values[i] : total * values[i];
            values[i] = total;
        }
        return total;
    }

    private void write(long element, long step, int count) {
        if (step == 1) {
            store.run(out, element * width, scratch, totals, scratch, totals, scratch, totals, count);
        } else {
            long rounded = totals + Stage.bytes(tile) / 2;
            store.run(scratch, rounded, scratch, totals, scratch, totals, scratch, totals, count);
            Moves.copy(width, scratch, rounded, 1, out, element * width, step, count);
        }
    }
}
