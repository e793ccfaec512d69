package io.chagres.tensor.internal;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A scan in its forms, which all give the same bits. {@link Promotion} says why there are several. */
abstract class TieredScan implements Scan {
    private final Carrier elements;
    private final Promotion promotion = new Promotion(0);
    private @Nullable Scan twin;

    TieredScan(Carrier elements) {
        this.elements = elements;
    }

    abstract long overArray(Object values, int n, long sought);

    /** It loads the Vector API. */
    abstract Scan vectorTwin();

    /** What to call from now on. */
    final Scan best() {
        Scan vector = twin;
        return vector != null && promotion.isPromoted() ? vector : this;
    }

    @Override
    public final long run(MemorySegment a, long p, int n, long sought) {
        Scan vector = twin;
        if (vector != null && promotion.isPromoted()) {
            return vector.run(a, p, n, sought);
        }
        if (n < 4 * TieredLoop.SHORTEST_TILE || !promotion.count(n)) {
            return overTile(a, p, n, sought);
        }
        if (vector == null) {
            vector = vectorTwin();
            twin = vector;
        }
        long start = System.nanoTime();
        long value = vector.run(a, p, n, sought);
        promotion.tried(n, System.nanoTime() - start);
        return value;
    }

    final long overTile(MemorySegment a, long p, int n, long sought) {
        return overArray(HeapTiles.ofThisThread().load(elements, 0, a, p, n), n, sought);
    }
}
