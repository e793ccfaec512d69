package io.chagres.tensor.internal.loops;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** An elementwise loop in its forms, which all give the same bits. {@link Tiering} says why there are several. */
abstract class TieredLoop implements Loop {
    /** Fewer elements fill no vector, and once the JIT has optimized the accesses to a segment, they are not worth a copy. */
    static final int SHORTEST_TILE = 16;

    private final ArrayType result;
    private final ArrayType operands;
    private final int arity;
    private final Tiering tiering;
    private @Nullable Loop vectorLoop;

    TieredLoop(ArrayType result, ArrayType operands, int arity, int operations) {
        this.result = result;
        this.operands = operands;
        this.arity = arity;
        this.tiering = new Tiering(operations);
    }

    abstract void overArrays(Object out, Object a, Object b, Object c, int from, int to);

    /** For the few elements of a short call, or of a vector loop's tail. */
    abstract void overMemory(
            MemorySegment out,
            long o,
            MemorySegment a,
            long p,
            MemorySegment b,
            long q,
            MemorySegment c,
            long r,
            int n);

    /** Null if the formula has no vector form. It loads the Vector API. */
    abstract @Nullable Loop vectorForm();

    /** What to call from now on. */
    final Loop best() {
        Loop vector = vectorLoop;
        return vector != null && tiering.isVectorized() ? vector : this;
    }

    @Override
    public final void run(
            MemorySegment out,
            long o,
            MemorySegment a,
            long p,
            MemorySegment b,
            long q,
            MemorySegment c,
            long r,
            int n) {
        Loop vector = vectorLoop;
        if (vector != null && tiering.isVectorized()) {
            vector.run(out, o, a, p, b, q, c, r, n);
            return;
        }
        for (int done = 0; done < n; ) {
            int count = Math.min(n - done, HeapTiles.LONGEST);
            long to = o + (long) done * result.width;
            long skip = (long) done * operands.width;
            if (count < SHORTEST_TILE && tiering.isYoung()) {
                tiering.countOnly(count);
                overTile(out, to, a, p + skip, b, q + skip, c, r + skip, count);
            } else if (count < SHORTEST_TILE) {
                overMemory(out, to, a, p + skip, b, q + skip, c, r + skip, count);
            } else if (tiering.count(count)) {
                count = trial(out, to, a, p + skip, b, q + skip, c, r + skip, count);
            } else {
                overTile(out, to, a, p + skip, b, q + skip, c, r + skip, count);
            }
            done += count;
        }
    }

    /** Returns how many elements it has computed. */
    private int trial(
            MemorySegment out,
            long o,
            MemorySegment a,
            long p,
            MemorySegment b,
            long q,
            MemorySegment c,
            long r,
            int n) {
        Loop vector = vectorLoop != null ? vectorLoop : vectorForm();
        if (vector == null) {
            tiering.stayPlain();
            return 0;
        }
        vectorLoop = vector;
        int count = tiering.trialLength(n);
        long start = System.nanoTime();
        vector.run(out, o, a, p, b, q, c, r, count);
        tiering.tried(count, System.nanoTime() - start);
        return count;
    }

    /** For at least one element. */
    final void overTile(
            MemorySegment out,
            long o,
            MemorySegment a,
            long p,
            MemorySegment b,
            long q,
            MemorySegment c,
            long r,
            int n) {
        HeapTiles tiles = HeapTiles.ofThisThread();
        Object x = tiles.load(operands, 1, a, p, n);
        Object y = arity > 1 ? tiles.load(operands, 2, b, q, n) : x;
        Object z = arity > 2 ? tiles.load(operands, 3, c, r, n) : x;
        Object values = tiles.get(result, 0, n);
        if (tiering.takesShortCalls(n)) {
            inShortCalls(values, x, y, z, n);
        } else {
            overArrays(values, x, y, z, 0, n);
        }
        result.store(values, out, o, n);
    }

    private void inShortCalls(Object out, Object a, Object b, Object c, int n) {
        for (int from = 0; from < n; from += Tiering.SHORT_CALL) {
            overArrays(out, a, b, c, from, Math.min(from + Tiering.SHORT_CALL, n));
        }
    }
}
