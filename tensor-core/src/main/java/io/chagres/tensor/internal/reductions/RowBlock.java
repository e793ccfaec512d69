package io.chagres.tensor.internal.reductions;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;

import io.chagres.tensor.DType;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.loops.Op;
import io.chagres.tensor.internal.loops.ReduceLoop;
import io.chagres.tensor.internal.loops.Span;
import io.chagres.tensor.internal.loops.StridedMemory;
import io.chagres.tensor.internal.parallel.Parallel;
import java.lang.foreign.MemorySegment;

/** The rows that a {@link RowKernel} is working on, with one current value for each, and the steps that it can take. For one thread. */
final class RowBlock implements Parallel.Share {
    static final int CACHE_LINE = 64;

    private final RowKernel kernel;
    private final DType type;
    private final int width;
    private final int length;
    private final MemorySegment source;
    private final MemorySegment target;
    private final MemorySegment scratch;

    /** As a {@link ReduceLoop} gives them. */
    private final long[] values;

    private long first;
    private int rows;

    RowBlock(RowKernel kernel, MemorySegment source, MemorySegment target, MemorySegment scratch) {
        this.kernel = kernel;
        this.type = kernel.input.dtype();
        this.width = type.byteSize();
        this.length = kernel.length;
        this.source = source;
        this.target = target;
        this.scratch = scratch;
        this.values = new long[kernel.height];
    }

    @Override
    public void run(long from, long to) {
        long all = kernel.input.size() / length;
        for (long block = from; block < to; block++) {
            first = block * kernel.height;
            rows = (int) Math.min(kernel.height, all - first);
            kernel.compute(this);
        }
    }

    int rows() {
        return rows;
    }

    Span input() {
        return new Span(source, layoutOf(kernel.input).offset + first * length, length);
    }

    /** For a result with as many elements as the input. */
    Span output() {
        return new Span(target, first * length, length);
    }

    /** For a floating type. */
    double value(int row) {
        return rounded(Double.longBitsToDouble(values[row]));
    }

    void setValue(int row, double value) {
        values[row] = Double.doubleToRawLongBits(value);
    }

    private double rounded(double value) {
        return type == DType.FLOAT32 ? (float) value : value;
    }

    /** Sets each value to the sum, the product, the largest or the least of its row. */
    void fold(Op op, Span in) {
        if (length <= ReduceLoop.LONGEST) {
            Loops.fold(op, type).runRows(in.memory(), in.offset() * width, rows, length, values);
            return;
        }
        Accumulator total = new Accumulator(op, type);
        total.add(in.memory(), in.offset() * width, length);
        values[0] = total.finish();
    }

    /** Replaces each value by its first position in its row, which is no longer than {@link ReduceLoop#LONGEST}. */
    void search(Span in) {
        Loops.search(type).runRows(in.memory(), in.offset() * width, rows, length, values);
        for (int row = 0; row < rows; row++) {
            values[row] = Math.min(values[row], length - 1); // Another thread may have written to the tensor meanwhile.
        }
    }

    /** Divides each value as a tensor of the type would be divided. */
    void divideValues(double divisor) {
        for (int row = 0; row < rows; row++) {
            setValue(row, value(row) / rounded(divisor));
        }
    }

    /** The values as an operand of {@link RowLoops}, which is valid until the next call. */
    Span asColumn() {
        StridedMemory.storeResults(type, values, rows, scratch, 0);
        return new Span(scratch, 0, 1);
    }

    /** Applies a function of one operand in place. */
    void apply(Op function, Span span) {
        apply(function, span, length);
    }

    private void apply(Op function, Span span, int columns) {
        MemorySegment memory = span.memory();
        long at = span.offset() * width;
        Loops.of(function, type).run(memory, at, memory, at, memory, at, memory, at, rows * columns);
    }

    /** Sets each value to the sum of {@code function(x - centre)} over its row. */
    void sumOfCentred(Op function, Span in, Span centres) {
        long start = ((long) kernel.height * width + CACHE_LINE - 1 & -CACHE_LINE) / width;
        Accumulator total = new Accumulator(Op.ADD, type);
        for (int done = 0; done < length; done += ReduceLoop.LONGEST) {
            int columns = Math.min(ReduceLoop.LONGEST, length - done);
            Span terms = new Span(scratch, start, columns);
            Loops.rows(type).centreRows(rows, columns, terms, in.skip(done), centres);
            apply(function, terms, columns);
            Loops.fold(Op.ADD, type).runRows(scratch, start * width, rows, columns, values);
            total.add(values[0]);
        }
        values[0] = total.finish(); // Only a block of one row has several pieces.
    }

    /** Writes the values to a result that has one element for each row. */
    void storeValues() {
        DType stored = kernel.result.dtype();
        StridedMemory.storeResults(stored, values, rows, target, first * stored.byteSize());
    }
}
