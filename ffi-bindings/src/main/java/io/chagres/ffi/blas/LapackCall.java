package io.chagres.ffi.blas;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;

/** One call of a Fortran routine: the checks of its arrays, its numbers by reference, and its work space. */
final class LapackCall {
    /** What a routine takes beside its arrays. Valid during the call. */
    record Frame(Arena arena, MemorySegment work, MemorySegment integers, MemorySegment info, boolean query) {
        MemorySegment of(long number) {
            return arena.allocateFrom(JAVA_INT, Math.toIntExact(number));
        }

        MemorySegment of(String letter) {
            return arena.allocateFrom(letter);
        }

        MemorySegment workLength() {
            return of(query ? -1 : work.byteSize() / Double.BYTES);
        }

        MemorySegment integersLength() {
            return of(query ? -1 : integers.byteSize() / Integer.BYTES);
        }
    }

    interface Routine {
        void call(Frame frame);
    }

    private final String name;
    private final double multiplyAdds;
    private final List<MemorySegment> arrays = new ArrayList<>();

    LapackCall(String name, long rows, long columns) {
        // LAPACK works out the lengths of work space in ints, as sums of terms like these.
        double shorter = (double) Math.min(rows, columns);
        if (shorter < 1 || 5 * shorter * shorter + 256.0 * ((double) rows + (double) columns) > Integer.MAX_VALUE) {
            throw new IllegalArgumentException(name + ": a matrix of " + rows + " x " + columns
                    + " is empty or too large for LAPACK's 32-bit integers");
        }
        BlasLibrary.require(name);
        this.name = name;
        this.multiplyAdds = (double) rows * (double) columns * shorter;
    }

    /** Checks room for a packed matrix of doubles, apart from all arrays so far. */
    MemorySegment doubles(String role, MemorySegment memory, long rows, long columns) {
        return add(Lapack.columnMajor(name, role, Precision.DOUBLE, new Matrix(memory, 0, rows, columns, 1, rows)));
    }

    MemorySegment integers(String role, MemorySegment memory, long count) {
        return add(Lapack.columnMajor(name, role, Precision.SINGLE, new Matrix(memory, 0, count, 1, 1, count)));
    }

    private MemorySegment add(MemorySegment array) {
        arrays.forEach(other -> Matrix.requireApart(name, array, other));
        arrays.add(array);
        return array;
    }

    /** Returns the routine's info, which is not negative. */
    int run(Routine routine) {
        return run(routine, MemorySegment.NULL, MemorySegment.NULL);
    }

    /** Asks the routine how much work space it wants, and runs it with that and at least so many integers. */
    int run(LongFunction<MemorySegment> space, long leastIntegers, Routine routine) {
        long doubles;
        long integers;
        try (Arena arena = Arena.ofConfined()) {
            Frame query = new Frame(
                    arena, arena.allocate(JAVA_DOUBLE), arena.allocate(JAVA_INT), arena.allocate(JAVA_INT), true);
            routine.call(query);
            Lapack.outcome(name, query.info);
            doubles = Math.max((long) query.work.get(JAVA_DOUBLE, 0), 1);
            integers = Math.max(query.integers.get(JAVA_INT, 0), Math.max(leastIntegers, 1));
        }
        return run(
                routine,
                doubles("work", space.apply(doubles * Double.BYTES), doubles, 1),
                integers("iwork", space.apply(integers * Integer.BYTES), integers));
    }

    private int run(Routine routine, MemorySegment work, MemorySegment integers) {
        return DeepStack.call(multiplyAdds, () -> {
            try (Arena arena = Arena.ofConfined()) {
                Frame frame = new Frame(arena, work, integers, arena.allocate(JAVA_INT), false);
                routine.call(frame);
                return Lapack.outcome(name, frame.info);
            }
        });
    }
}
