package io.chagres.tensor;

import io.chagres.memory.Scope;
import io.chagres.tensor.kernel.Moves;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;

/**
 * Stable sorts along an axis. Each value becomes a key whose unsigned order is the wanted one, and keys are sorted with
 * their positions in native scratch space: by insertion when few, else by radix.
 */
final class Sorting {
    private static final int RADIX_FROM = 48;
    private static final int ENTRY = 16;

    private final Stage stage;
    private final DType dtype;
    private final long length;
    private final boolean descending;
    private final MemorySegment scratch;
    private final long[] starts = new long[256];

    // Where the entries, each a key and a position, are now, and where the next radix pass puts them.
    private long current;
    private long other;

    private Sorting(MemorySegment source, DType dtype, long length, boolean descending, MemorySegment scratch) {
        this.stage =
                new Stage(source, dtype, dtype.isFloating() ? DType.FLOAT64 : DType.INT64, tile(length), scratch, 0);
        this.dtype = dtype;
        this.length = length;
        this.descending = descending;
        this.scratch = scratch;
        this.current = Stage.bytes(tile(length));
        this.other = current + length * ENTRY;
    }

    private static int tile(long length) {
        return (int) Math.min(length, Blocks.TILE);
    }

    static Tensor sort(Tensor input, int givenAxis, boolean descending) {
        int axis = Shapes.axis("sort", givenAxis, Node.refuse("sort", input).layout.shape);
        try (Scope temporary = Scope.open()) {
            return temporary.keep(
                    Indexing.gather("sort", input, order("sort", input, axis, descending, input.size(axis)), axis));
        }
    }

    static Tensor argsort(Tensor input, int givenAxis, boolean descending) {
        int axis = Shapes.axis("argsort", givenAxis, input.requireOpen("argsort").layout.shape);
        return order("argsort", input, axis, descending, input.size(axis));
    }

    static TopK topK(Tensor input, long k, int givenAxis) {
        int axis = Shapes.axis("topK", givenAxis, Node.refuse("topK", input).layout.shape);
        if (k < 0 || k > input.size(axis)) {
            throw new IllegalArgumentException(
                    "topK: axis " + axis + " of " + input.layout + " does not have " + k + " values");
        }
        Tensor indices = order("topK", input, axis, true, k);
        return new TopK(Indexing.gather("topK", input, indices, axis), indices);
    }

    /** The first {@code wanted} positions of each line. */
    private static Tensor order(String operation, Tensor input, int axis, boolean descending, long wanted) {
        Tensor result = Creation.uninitialized(operation, DType.INT64, Shapes.with(input.layout.shape, axis, wanted));
        if (result.size() == 0) {
            return result;
        }
        long length = input.size(axis);
        long bytes = Stage.bytes(tile(length)) + 2 * ENTRY * Math.min(length, 1L << 45); // No budget grants more.
        Parallel.run(input.size() / length, input.size(), bytes, new Tensor[] {input, result}, (memory, scratch) -> {
            Sorting sorting = new Sorting(memory[0], input.dtype(), length, descending, scratch);
            StridedIterator line = new StridedIterator(1, result.layout.select(axis, 0), input.layout.select(axis, 0));
            return (from, to) -> {
                for (line.range(from, to - from); line.next(); ) {
                    sorting.sortLine(line.offset(1), input.layout.strides[axis]);
                    for (long i = 0; i < wanted; i++) {
                        long position = sorting.get(sorting.current + i * ENTRY + 8);
                        Moves.set(8, memory[1], 8 * (line.offset(0) + i * result.layout.strides[axis]), position);
                    }
                }
            };
        });
        return result;
    }

    private void sortLine(long start, long step) {
        long anySet = 0;
        long allSet = -1;
        for (long done = 0; done < length; done += Blocks.TILE) {
            int count = tile(length - done);
            stage.load(start + done * step, step, count);
            for (int i = 0; i < count; i++) {
                long key = key(Moves.get(8, stage.memory, stage.at + 8L * i));
                put(current + (done + i) * ENTRY, key, done + i);
                anySet |= key;
                allSet &= key;
            }
        }
        if (length < RADIX_FROM) {
            insertionSort();
            return;
        }
        for (long differing = anySet ^ allSet; differing != 0; ) {
            int shift = Long.numberOfTrailingZeros(differing);
            radixPass(shift);
            differing &= ~(0xffL << shift);
        }
    }

    /** Both zeros are one key, and so are all NaNs. Bits that a narrow floating type lacks stay clear. */
    private long key(long bits) {
        long signed = bits;
        if (dtype.isFloating()) {
            long size = Double.doubleToLongBits(Math.abs(Double.longBitsToDouble(bits)));
            signed = Double.longBitsToDouble(bits) < 0 ? -size : size;
        }
        return descending ? signed ^ Long.MAX_VALUE : signed ^ Long.MIN_VALUE;
    }

    private void insertionSort() {
        for (long at = current + ENTRY; at < current + length * ENTRY; at += ENTRY) {
            long key = get(at);
            long position = get(at + 8);
            long slot = at;
            for (; slot > current && Long.compareUnsigned(get(slot - ENTRY), key) > 0; slot -= ENTRY) {
                put(slot, get(slot - ENTRY), get(slot - 8));
            }
            put(slot, key, position);
        }
    }

    private void radixPass(int shift) {
        Arrays.fill(starts, 0);
        long end = current + length * ENTRY;
        for (long at = current; at < end; at += ENTRY) {
            starts[(int) (get(at) >>> shift) & 0xff] += ENTRY;
        }
        long next = other;
        for (int digit = 0; digit < starts.length; digit++) {
            next += starts[digit];
            starts[digit] = next - starts[digit];
        }
        for (long at = current; at < end; at += ENTRY) {
            long key = get(at);
            int digit = (int) (key >>> shift) & 0xff;
            put(starts[digit], key, get(at + 8));
            starts[digit] += ENTRY;
        }
        long sorted = other;
        other = current;
        current = sorted;
    }

    private long get(long at) {
        return scratch.get(ValueLayout.JAVA_LONG_UNALIGNED, at);
    }

    private void put(long at, long key, long position) {
        scratch.set(ValueLayout.JAVA_LONG_UNALIGNED, at, key);
        scratch.set(ValueLayout.JAVA_LONG_UNALIGNED, at + 8, position);
    }
}
