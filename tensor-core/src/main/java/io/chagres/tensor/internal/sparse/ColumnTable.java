package io.chagres.tensor.internal.sparse;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.parallel.Primitives;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;

/**
 * The weights and the optimizer's state of those columns of a float32 matrix that training has met. A column is scattered in
 * the matrix, and adjacent here. The matrix is out of date until {@link #flush}. For one thread at a time.
 */
public final class ColumnTable implements AutoCloseable {
    private static final int PAGE_VALUES = 1 << 16;

    private final Tensor matrix;
    private final int height;
    private final int width;
    private final long rowStride;
    private final long columnStride;
    private final Backlog backlog = new Backlog();
    private final Scope memory;

    /** How many values each weight has: itself, then its momentum and its squares if the optimizer keeps those. */
    private final int planes;

    /** A slot holds the planes of one column. */
    private final List<MemorySegment> pages = new ArrayList<>();

    private final int slotsPerPage;
    private int slotsTaken;

    /** The columns that have a slot. All others have no state, and no step moves them. */
    private final BitSet known = new BitSet();

    /** The columns whose weights in the slot are newer than those in the matrix. */
    private final BitSet loaded = new BitSet();

    private final int[] slots;

    /** For each column, how many steps of the backlog it has had. */
    private final short[] applied;

    /** The planes of the column at hand. */
    private final float[][] column;

    /**
     * @param matrix contiguous
     * @param turned whether it holds each column as a row, as an embedding does
     * @param states how many values the optimizer keeps for each weight
     */
    public ColumnTable(Tensor matrix, boolean turned, int states, Budget budget) {
        this.matrix = matrix;
        this.height = Math.toIntExact(matrix.size(turned ? 1 : 0));
        this.width = Math.toIntExact(matrix.size(turned ? 0 : 1));
        this.rowStride = turned ? 1 : width;
        this.columnStride = turned ? height : 1;
        this.planes = 1 + states;
        this.slotsPerPage = Math.clamp(PAGE_VALUES / ((long) planes * height), 1, width);
        this.slots = new int[width];
        this.applied = new short[width];
        this.column = new float[3][height];
        this.memory = Scope.openDetached("sparse columns", budget);
    }

    /**
     * Copies of some columns, up to date, for one step.
     *
     * @param planes each of [columns, height]: the weights, and then the state
     */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    public record Selection(int[] columns, List<Tensor> planes) {}

    /** For an optimizer that decays the weights, and so moves those of every column. */
    public void includeAll() {
        for (int index = 0; index < width; index++) {
            include(index);
        }
    }

    private void include(int index) {
        if (!known.get(index)) {
            if (slotsTaken / slotsPerPage == pages.size()) {
                pages.add(memory.allocate((long) slotsPerPage * planes * height * Float.BYTES));
            }
            slots[index] = slotsTaken++;
            applied[index] = (short) backlog.size();
            known.set(index);
        }
    }

    /** In the caller's scope. */
    public Selection select(int[] columns) {
        List<Tensor> copies = Stream.generate(() -> Primitives.uninitialized(DType.FLOAT32, columns.length, height))
                .limit(planes)
                .toList();
        MemorySegment[] targets = segments(copies);
        MemorySegment weights = matrix.segment();
        for (int i = 0; i < columns.length; i++) {
            include(columns[i]);
            read(columns[i], weights);
            for (int plane = 0; plane < planes; plane++) {
                MemorySegment.copy(column[plane], 0, targets[plane], JAVA_FLOAT, i * planeBytes(), height);
            }
        }
        return new Selection(columns, copies);
    }

    /** Takes back the selected columns after their update, and owes all others the idle step. It allocates no native memory. */
    public void commit(Selection updated, IdleStep others) {
        backlog.add(others);
        MemorySegment[] sources = segments(updated.planes);
        for (int i = 0; i < updated.columns.length; i++) {
            int index = updated.columns[i];
            for (int plane = 0; plane < planes; plane++) {
                MemorySegment.copy(sources[plane], i * planeBytes(), page(index), at(index, plane), planeBytes());
            }
            applied[index] = (short) backlog.size();
            loaded.set(index);
        }
        if (backlog.isFull()) {
            catchUp();
        }
    }

    private void catchUp() {
        MemorySegment weights = matrix.segment();
        for (int index = known.nextSetBit(0); index >= 0; index = known.nextSetBit(index + 1)) {
            read(index, weights);
            write(index);
            applied[index] = 0;
        }
        loaded.or(known);
        backlog.clear();
    }

    /** Brings the matrix up to date, and leaves the weights to it until the next step. It allocates no native memory. */
    public void flush() {
        if (loaded.isEmpty()) {
            return;
        }
        MemorySegment weights = matrix.segment();
        for (int index = known.nextSetBit(0); index >= 0; index = known.nextSetBit(index + 1)) {
            read(index, weights);
            write(index);
            scatter(column[0], weights, index);
            applied[index] = 0;
        }
        loaded.clear();
        backlog.clear();
    }

    /** Writes the state into matrices of zeros. */
    public void exportState(List<Tensor> states) {
        flush();
        MemorySegment[] targets = segments(states);
        for (int index = known.nextSetBit(0); index >= 0; index = known.nextSetBit(index + 1)) {
            for (int plane = 1; plane < planes; plane++) {
                MemorySegment.copy(page(index), JAVA_FLOAT, at(index, plane), column[plane], 0, height);
                scatter(column[plane], targets[plane - 1], index);
            }
        }
    }

    /** Fills a new table with the state of those columns that have any. */
    public void importState(List<Tensor> states) {
        MemorySegment[] sources = segments(states);
        for (int index = 0; index < width; index++) {
            boolean any = false;
            for (int plane = 1; plane < planes; plane++) {
                gather(sources[plane - 1], index, column[plane]);
                for (float value : column[plane]) {
                    any |= value != 0;
                }
            }
            if (any) {
                include(index);
                write(index);
            }
        }
    }

    /** Makes a column the one at hand, with all steps that it is owed. */
    private void read(int index, MemorySegment weights) {
        boolean inSlot = loaded.get(index);
        if (!inSlot) {
            gather(weights, index, column[0]);
        }
        for (int plane = inSlot ? 0 : 1; plane < planes; plane++) {
            MemorySegment.copy(page(index), JAVA_FLOAT, at(index, plane), column[plane], 0, height);
        }
        backlog.apply(applied[index], column[0], column[1], column[2]);
    }

    private void write(int index) {
        for (int plane = 0; plane < planes; plane++) {
            MemorySegment.copy(column[plane], 0, page(index), JAVA_FLOAT, at(index, plane), height);
        }
    }

    private void gather(MemorySegment from, int index, float[] values) {
        for (int row = 0; row < height; row++) {
            values[row] = from.getAtIndex(JAVA_FLOAT, row * rowStride + index * columnStride);
        }
    }

    private void scatter(float[] values, MemorySegment to, int index) {
        for (int row = 0; row < height; row++) {
            to.setAtIndex(JAVA_FLOAT, row * rowStride + index * columnStride, values[row]);
        }
    }

    private MemorySegment page(int index) {
        return pages.get(slots[index] / slotsPerPage);
    }

    private long at(int index, int plane) {
        return ((long) (slots[index] % slotsPerPage) * planes + plane) * planeBytes();
    }

    private long planeBytes() {
        return (long) height * Float.BYTES;
    }

    private static MemorySegment[] segments(List<Tensor> tensors) {
        return tensors.stream().map(Tensor::segment).toArray(MemorySegment[]::new);
    }

    /** What was not flushed is lost. */
    @Override
    public void close() {
        memory.close();
    }
}
