package io.chagres.collectives;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;

import io.chagres.tensor.DType;
import io.chagres.tensor.internal.loops.Loop;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.loops.Op;
import io.chagres.tensor.internal.loops.ReduceLoop;
import java.lang.foreign.MemorySegment;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reduces ranges of memory with the tensor kernels, in the type and the way that were last chosen. For one thread. */
final class Combiner {
    /** So many elements are reduced and then checked while they are in the first-level cache. */
    private static final int TILE = 2048;

    private static final long TILE_BYTES = (long) TILE * Long.BYTES;

    /** The scratch memory that a combiner needs. */
    static final long SCRATCH = 3 * TILE_BYTES;

    /** Hold operands that were widened from a narrow type. */
    private final MemorySegment left;

    private final MemorySegment right;
    private final MemorySegment divisors;

    /** Finding a kernel may make an object, and a call should make none. */
    private final Map<DType, Map<Reduction, Kernels>> known = new EnumMap<>(DType.class);

    private Kernels kernels;
    private Reduction reduction = Reduction.SUM;
    private @Nullable DType divisorType;

    /** A narrow type is computed in a wider one, its lane. Integers have no division and no NaN to look for. */
    private record Kernels(
            DType type,
            DType lane,
            Loop combine,
            Loop widen,
            Loop narrow,
            @Nullable Loop divide,
            @Nullable ReduceLoop sum) {
        static Kernels of(DType type, Reduction reduction) {
            DType lane = Loops.computeType(type);
            Op op = switch (reduction) {
                case SUM, MEAN -> Op.ADD;
                case MIN -> Op.MINIMUM;
                case MAX -> Op.MAXIMUM;
                case PRODUCT -> Op.MULTIPLY;
            };
            return new Kernels(
                    type,
                    lane,
                    Loops.of(op, lane),
                    Loops.cast(type, lane),
                    Loops.cast(lane, type),
                    lane.isFloating() ? Loops.of(Op.DIVIDE, lane) : null,
                    lane.isFloating() ? Loops.fold(Op.ADD, lane) : null);
        }
    }

    Combiner(MemorySegment scratch) {
        left = scratch.asSlice(0, TILE_BYTES);
        right = scratch.asSlice(TILE_BYTES, TILE_BYTES);
        divisors = scratch.asSlice(2 * TILE_BYTES, TILE_BYTES);

        kernels = Kernels.of(DType.FLOAT32, reduction);
    }

    void choose(DType type, Reduction chosen) {
        reduction = chosen;
        kernels = find(type, chosen);
    }

    private Kernels find(DType type, Reduction way) {
        Map<Reduction, Kernels> ofType = known.computeIfAbsent(type, _ -> new EnumMap<>(Reduction.class));
        Kernels found = ofType.get(way);
        if (found == null) {
            found = Kernels.of(type, way);
            ofType.put(way, found);
        }
        return found;
    }

    /** The bytes of one element. */
    int width() {
        return kernels.type.byteSize();
    }

    /** The result may replace either operand. Which operand is which makes no difference to its bits. */
    void combine(MemorySegment a, long aAt, MemorySegment b, long bAt, MemorySegment result, long at, long bytes) {
        int width = width();
        for (long done = 0; done < bytes; done += (long) TILE * width) {
            int count = (int) Math.min(TILE, (bytes - done) / width);
            if (kernels.type == kernels.lane) {
                kernels.combine.run(result, at + done, a, aAt + done, b, bAt + done, b, bAt + done, count);
                settleNans(kernels, result, at + done, count);
            } else {
                apply(kernels.widen, left, 0, a, aAt + done, count);
                apply(kernels.widen, right, 0, b, bAt + done, count);
                kernels.combine.run(left, 0, left, 0, right, 0, right, 0, count);
                settleNans(kernels, left, 0, count);
                apply(kernels.narrow, result, at + done, left, 0, count);
            }
        }
    }

    private static void apply(Loop loop, MemorySegment to, long at, MemorySegment from, long fromAt, int count) {
        loop.run(to, at, from, fromAt, from, fromAt, from, fromAt, count);
    }

    /** Copies between float32 and a half type, either way. */
    void convert(DType fromType, MemorySegment from, DType toType, MemorySegment to) {
        boolean widens = toType == DType.FLOAT32;
        Kernels halves = find(widens ? fromType : toType, Reduction.SUM);
        long elements = from.byteSize() / fromType.byteSize();
        for (long done = 0; done < elements; done += TILE) {
            int count = (int) Math.min(TILE, elements - done);
            long fromAt = done * fromType.byteSize();
            if (!widens) {
                settleNans(halves, from, fromAt, count);
            }
            apply(widens ? halves.widen : halves.narrow, to, done * toType.byteSize(), from, fromAt, count);
        }
    }

    /** Takes the last step on a range into which every rank's has been combined. Half types are float32 here. */
    void finish(MemorySegment sum, long at, long bytes, int ranks) {
        Loop divide = kernels.divide;
        if (reduction != Reduction.MEAN || divide == null) {
            return;
        }
        fillDivisors(ranks);
        int width = width();
        for (long done = 0; done < bytes; done += (long) TILE * width) {
            int count = (int) Math.min(TILE, (bytes - done) / width);
            divide.run(sum, at + done, sum, at + done, divisors, 0, divisors, 0, count);
            settleNans(kernels, sum, at + done, count);
        }
    }

    /** The number of ranks never changes, so only a change of type calls for new ones. */
    private void fillDivisors(int ranks) {
        for (long i = 0; i < TILE && divisorType != kernels.lane; i++) {
            if (kernels.lane == DType.FLOAT32) {
                divisors.setAtIndex(JAVA_FLOAT_UNALIGNED, i, (float) ranks);
            } else {
                divisors.setAtIndex(JAVA_DOUBLE_UNALIGNED, i, (double) ranks);
            }
        }
        divisorType = kernels.lane;
    }

    /**
     * Which of two NaNs survives an operation depends on the code that the JIT chose, so all become one. A NaN shows in
     * the sum of the elements, so most tiles need only that sum.
     */
    private void settleNans(Kernels of, MemorySegment values, long at, int count) {
        ReduceLoop sum = of.sum;
        if (sum != null && count > 0 && Double.isNaN(Double.longBitsToDouble(sum.run(values, at, count, 0)))) {
            settle(values, at, count, of.lane.byteSize());
        }
    }

    private static void settle(MemorySegment values, long start, int count, int width) {

        for (long at = start, end = start + (long) count * width; at < end; at += width) {
            if (width == Float.BYTES && Float.isNaN(values.get(JAVA_FLOAT_UNALIGNED, at))) {
                values.set(JAVA_FLOAT_UNALIGNED, at, Float.NaN);

            } else if (width == Double.BYTES && Double.isNaN(values.get(JAVA_DOUBLE_UNALIGNED, at))) {
                values.set(JAVA_DOUBLE_UNALIGNED, at, Double.NaN);
            }
        }
    }
}
