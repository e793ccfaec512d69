package io.chagres.tensor.internal.reductions;

import static io.chagres.tensor.internal.core.TensorInternals.detached;
import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.elements.BufferedInput;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.layout.Blocks;
import io.chagres.tensor.internal.layout.Shapes;
import io.chagres.tensor.internal.layout.StridedIterator;
import io.chagres.tensor.internal.loops.ArrayType;
import io.chagres.tensor.internal.loops.HeapTiles;
import io.chagres.tensor.internal.loops.Loop;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.loops.Op;
import io.chagres.tensor.internal.loops.StridedMemory;
import io.chagres.tensor.internal.parallel.Parallel;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Running sums and products. They are carried in float64 or int64, and each result is rounded once. For one thread. */
public final class Cumulative {
    /** From this many adjacent lines, they all advance together, a row at a time. */
    private static final int ACROSS_FROM = 16;

    private final boolean add;
    private final DType carried;
    private final int width;
    private final int tile;
    private final BufferedInput buffer;
    private final Loop store;
    private final MemorySegment out;
    private final MemorySegment scratch;
    private final long totals;

    /** The input, if it is float32. */
    private final @Nullable MemorySegment floats;

    private Cumulative(boolean add, DType from, DType to, int tile, MemorySegment[] memory, MemorySegment scratch) {
        this.add = add;
        this.carried = to.isFloating() ? DType.FLOAT64 : DType.INT64;
        this.width = to.byteSize();
        this.tile = tile;
        this.buffer = new BufferedInput(memory[0], from, carried, tile, scratch, 0);
        this.store = Loops.cast(carried, to);
        this.out = memory[1];
        this.scratch = scratch;
        this.totals = BufferedInput.bytes(tile);
        this.floats = from == DType.FLOAT32 ? memory[0] : null;
    }

    public static Tensor of(String operation, Tensor input, int givenAxis, boolean add) {
        if (add && input.requireOpen(operation).requiresGrad()) {
            return Node.record(
                    of(operation, detached(input), givenAxis, true),
                    input,
                    grad -> grad.flip(givenAxis).cumulativeSum(givenAxis).flip(givenAxis));
        }
        int axis = Shapes.axis(operation, givenAxis, layoutOf(Node.refuse(operation, input)).shape);
        Tensor result = Creation.uninitialized(operation, Reductions.widened(input.dtype()), layoutOf(input).shape);
        if (result.size() == 0) {
            return result;
        }
        long length = input.size(axis);
        long lines = input.size() / length;
        long inStep = layoutOf(input).strides[axis];
        long outStep = layoutOf(result).strides[axis];
        boolean across = outStep >= ACROSS_FROM;
        int tile = (int) Math.min(Blocks.TILE, across ? outStep : length);
        long together = across ? tile : 1;
        Tensor[] tensors = {input, result};
        Parallel.run(
                Math.ceilDiv(lines, together),
                input.size(),
                2 * BufferedInput.bytes(tile),
                tensors,
                (memory, scratch) -> {
                    Cumulative work = new Cumulative(add, input.dtype(), result.dtype(), tile, memory, scratch);
                    StridedIterator starts = new StridedIterator(
                            together,
                            layoutOf(result).select(axis, 0),
                            layoutOf(input).select(axis, 0));
                    return (from, to) -> {
                        for (starts.range(from * together, Math.min(to * together, lines) - from * together);
                                starts.next(); ) {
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
        StridedMemory.fill(Long.BYTES, identity(), scratch, totals, count);
        for (long i = 0; i < length; i++) {
            buffer.load(starts.offset(1) + i * inStep, starts.step(1), count);
            combine.run(scratch, totals, scratch, totals, buffer.memory, buffer.at, scratch, totals, count);
            write(starts.offset(0) + i * outStep, starts.step(0), count);
        }
    }

    private void along(StridedIterator starts, long length, long inStep, long outStep) {
        if (floats != null && inStep == 1 && outStep == 1) {
            alongFloats(floats, starts.offset(1) * width, starts.offset(0) * width, length);
            return;
        }
        long total = identity();
        for (long done = 0; done < length; done += tile) {
            int count = (int) Math.min(tile, length - done);
            buffer.load(starts.offset(1) + done * inStep, inStep, count);
            total = carried == DType.FLOAT64
                    ? Double.doubleToRawLongBits(carry(Double.longBitsToDouble(total), count))
                    : carry(total, count);
            write(starts.offset(0) + done * outStep, outStep, count);
        }
    }

    /** Widens and rounds inside the loop, which waits for each total anyway. */
    private void alongFloats(MemorySegment in, long from, long to, long length) {
        double total = Double.longBitsToDouble(identity());
        for (long done = 0; done < length; done += tile) {
            int count = (int) Math.min(tile, length - done);
            float[] values =
                    (float[]) HeapTiles.ofThisThread().load(ArrayType.FLOAT, 0, in, from + done * width, count);
            total = carry(total, values, count);
            ArrayType.FLOAT.store(values, out, to + done * width, count);
        }
    }

    private double carry(double before, float[] values, int count) {
        double total = before;
        for (int i = 0; i < count; i++) {
            total = add ? total + values[i] : total * values[i];
            values[i] = (float) total;
        }
        return total;
    }

    private long identity() {
        return carried == DType.FLOAT64 ? Double.doubleToRawLongBits(add ? -0.0 : 1) : add ? 0 : 1;
    }

    private double carry(double before, int count) {
        double[] values =
                (double[]) HeapTiles.ofThisThread().load(ArrayType.DOUBLE, 0, buffer.memory, buffer.at, count);
        double total = carry(before, values, count);
        ArrayType.DOUBLE.store(values, scratch, totals, count);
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
        long[] values = (long[]) HeapTiles.ofThisThread().load(ArrayType.LONG, 0, buffer.memory, buffer.at, count);
        long total = carry(before, values, count);
        ArrayType.LONG.store(values, scratch, totals, count);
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
            long rounded = totals + BufferedInput.bytes(tile) / 2;
            store.run(scratch, rounded, scratch, totals, scratch, totals, scratch, totals, count);
            StridedMemory.copy(width, scratch, rounded, 1, out, element * width, step, count);
        }
    }
}
