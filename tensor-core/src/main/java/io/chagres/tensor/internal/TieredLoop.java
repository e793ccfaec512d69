package io.chagres.tensor.internal;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** An elementwise loop in its forms, which all give the same bits. {@link Promotion} says why there are several. */
abstract class TieredLoop implements Loop {
    /** Fewer elements are not worth copying to the heap, and fill no vector. */
    static final int SHORTEST_TILE = 16;

    private final Carrier result;
    private final Carrier operands;
    private final int arity;
    private final Promotion promotion;
    private @Nullable Loop twin;

    TieredLoop(Carrier result, Carrier operands, int arity, int operations) {
        this.result = result;
        this.operands = operands;
        this.arity = arity;
        this.promotion = new Promotion(operations);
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
    abstract @Nullable Loop vectorTwin();

    /** What to call from now on. */
    final Loop best() {
        Loop vector = twin;
        return vector != null && promotion.isPromoted() ? vector : this;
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
        Loop vector = twin;
        if (vector != null && promotion.isPromoted()) {
            vector.run(out, o, a, p, b, q, c, r, n);
            return;
        }
        for (int done = 0; done < n; ) {
            int count = Math.min(n - done, HeapTiles.LONGEST);
            long to = o + (long) done * result.width;
            long skip = (long) done * operands.width;
            if (count < SHORTEST_TILE) {
                overMemory(out, to, a, p + skip, b, q + skip, c, r + skip, count);
            } else if (promotion.count(count)) {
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
        Loop vector = twin != null ? twin : vectorTwin();
        if (vector == null) {
            promotion.stayPlain();
            return 0;
        }
        twin = vector;
        int count = promotion.trialLength(n);
        long start = System.nanoTime();
        vector.run(out, o, a, p, b, q, c, r, count);
        promotion.tried(count, System.nanoTime() - start);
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
        int each = promotion.callLength(n);
        for (int from = 0; from < n; from += each) {
            overArrays(values, x, y, z, from, Math.min(from + each, n));
        }
        result.store(values, out, o, n);
    }
}
