package io.chagres.ml.internal.train;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.chagres.memory.Scope;
import io.chagres.ml.internal.data.Numbers;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.nn.SparseRows;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * The numbers of one cell as a rank holds them: their type and count, their indices if the cell is sparse, and their
 * values. A row is its cells, one after another.
 *
 * @param at where it starts in that memory
 */
record StoredCell(MemorySegment memory, long at) {
    /** The results of {@link Numbers#trainingType}. Each holds the numbers of those before it. */
    static final List<DType> TYPES = List.of(DType.FLOAT32, DType.FLOAT64, DType.INT64);

    private static final int HEADER = 4;

    /** A header is the count times this, plus the index of the type, plus {@link #SPARSE} if that applies. */
    private static final int KINDS = 8;

    private static final int SPARSE = 4;

    /** A cell is sparse only if that is shorter, so it takes at most this much. */
    static long maxBytes(Numbers numbers) {
        return HEADER + (long) numbers.values.length * (numbers.isSparse() ? 2 * Long.BYTES : Long.BYTES);
    }

    /** A small number has float32's precision in any type, so its value does not depend on its neighbours. */
    static void put(ByteBuffer out, Numbers given) {
        Numbers numbers = 2L * given.values.length < given.length() ? given : given.dense();
        DType type = numbers.trainingType();
        out.putInt(Math.multiplyExact(numbers.values.length, KINDS)
                + TYPES.indexOf(type)
                + (numbers.isSparse() ? SPARSE : 0));
        for (int i = 0; numbers.isSparse() && i < numbers.values.length; i++) {
            out.putInt(numbers.index(i));
        }
        for (int i = 0; i < numbers.values.length; i++) {
            double value = numbers.values[i];
            switch (type) {
                case INT64 -> out.putLong(numbers.integer(i));
                case FLOAT64 -> out.putDouble(Math.abs(value) < Numbers.FLOAT32_GAPS ? (float) value : value);
                default -> out.putFloat((float) value);
            }
        }
    }

    DType type() {
        return TYPES.get(memory.get(JAVA_INT_UNALIGNED, at) % SPARSE);
    }

    private boolean isSparse() {
        return memory.get(JAVA_INT_UNALIGNED, at) % KINDS >= SPARSE;
    }

    /** How many values it stores. */
    int count() {
        return memory.get(JAVA_INT_UNALIGNED, at) / KINDS;
    }

    private long valuesAt() {
        return at + HEADER + (isSparse() ? (long) count() * Integer.BYTES : 0);
    }

    /** The cell after it. */
    StoredCell next() {
        return new StoredCell(memory, valuesAt() + (long) count() * type().byteSize());
    }

    private int index(int i) {
        return isSparse() ? memory.get(JAVA_INT_UNALIGNED, at + HEADER + (long) i * Integer.BYTES) : i;
    }

    private double value(int i) {
        long place = valuesAt() + (long) i * type().byteSize();
        return switch (type()) {
            case FLOAT32 -> memory.get(JAVA_FLOAT_UNALIGNED, place);
            case FLOAT64 -> memory.get(JAVA_DOUBLE_UNALIGNED, place);
            default -> (double) memory.get(JAVA_LONG_UNALIGNED, place);
        };
    }

    /** A column's cells, in their type or a wider one. */
    static SparseRows sparseRows(List<StoredCell> cells, int width, DType type) {
        long count = cells.stream().mapToLong(StoredCell::count).sum();
        int[] starts = new int[cells.size() + 1];
        int[] columns = new int[Math.toIntExact(count)];
        double[] values = new double[columns.length];
        float[] narrow = new float[columns.length];
        for (int row = 0; row < cells.size(); row++) {
            StoredCell cell = cells.get(row);
            starts[row + 1] = starts[row] + cell.count();
            for (int i = starts[row]; i < starts[row + 1]; i++) {
                columns[i] = cell.index(i - starts[row]);
                values[i] = cell.value(i - starts[row]);
                narrow[i] = (float) values[i];
            }
        }
        return type == DType.FLOAT32
                ? SparseRows.of(width, starts, columns, narrow)
                : SparseRows.of(width, starts, columns, values);
    }

    /** In the caller's scope. */
    static Tensor matrix(List<StoredCell> cells, int width, DType type) {
        MemorySegment target = Scope.current().allocateUninitialized((long) cells.size() * width * type.byteSize());
        long bytes = (long) width * type.byteSize();
        for (int row = 0; row < cells.size(); row++) {
            cells.get(row).copyTo(target.asSlice(row * bytes, bytes), type);
        }
        return Tensor.wrap(target, type, cells.size(), width);
    }

    private void copyTo(MemorySegment row, DType type) {
        if (!isSparse() && type() == type) {
            MemorySegment.copy(memory, valuesAt(), row, 0, row.byteSize());
            return;
        }
        row.fill((byte) 0);
        for (int i = 0; i < count(); i++) {
            switch (type) {
                case INT64 -> row.setAtIndex(JAVA_LONG_UNALIGNED, index(i), (long) value(i));
                case FLOAT64 -> row.setAtIndex(JAVA_DOUBLE_UNALIGNED, index(i), value(i));
                default -> row.setAtIndex(JAVA_FLOAT_UNALIGNED, index(i), (float) value(i));
            }
        }
    }
}
