package io.chagres.tensor.internal.loops;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A reduction loop in its forms, which all give the same bits. {@link Tiering} says why there are several. */
public abstract class TieredReduceLoop implements ReduceLoop {
    /** A shorter run says too little about the speed of the vector form. */
    private static final int SHORTEST_TRIAL = 64;

    /** A step that is no constant keeps the JIT from unrolling a loop, which here gains little and takes it several times as long. */
    static int one = 1;

    private final ArrayType elements;
    private final Tiering tiering = new Tiering(0);
    private @Nullable ReduceLoop vectorLoop;

    TieredReduceLoop(ArrayType elements) {
        this.elements = elements;
    }

    abstract long overArray(Object values, int start, int n, long sought);

    /** It loads the Vector API. */
    abstract ReduceLoop vectorForm();

    @Override
    public final long run(MemorySegment a, long p, int n, long sought) {
        ReduceLoop vector = vectorLoop;
        if (vector != null && tiering.isVectorized()) {
            return vector.run(a, p, n, sought);
        }
        return n >= SHORTEST_TRIAL && tiering.count(n) ? trial(a, p, n, sought) : overTile(a, p, n, sought);
    }

    /**
     * Like {@link #run} for each of several adjacent rows, which together have at most {@link HeapTiles#LONGEST} elements.
     *
     * @param values what is sought in each row, which its result replaces
     */
    public final void runRows(MemorySegment a, long p, int rows, int n, long[] values) {
        ReduceLoop vector = vectorLoop;
        long rowBytes = (long) n * elements.width;
        if (vector != null && tiering.isVectorized() && n >= SHORTEST_TRIAL) {
            for (int row = 0; row < rows; row++) {
                values[row] = vector.run(a, p + row * rowBytes, n, values[row]);
            }
            return;
        }
        int plain = rows;
        if (n >= SHORTEST_TRIAL && tiering.count((long) rows * n)) {
            plain--;
            values[plain] = trial(a, p + plain * rowBytes, n, values[plain]);
        }
        if (plain > 0) {
            Object array = HeapTiles.ofThisThread().load(elements, 0, a, p, plain * n);
            for (int row = 0; row < plain; row++) {
                values[row] = overArray(array, row * n, n, values[row]);
            }
        }
    }

    private long trial(MemorySegment a, long p, int n, long sought) {
        ReduceLoop vector = vectorLoop != null ? vectorLoop : vectorForm();
        vectorLoop = vector;
        long start = System.nanoTime();
        long value = vector.run(a, p, n, sought);
        tiering.tried(n, System.nanoTime() - start);
        return value;
    }

    final long overTile(MemorySegment a, long p, int n, long sought) {
        return overArray(HeapTiles.ofThisThread().load(elements, 0, a, p, n), 0, n, sought);
    }
}
