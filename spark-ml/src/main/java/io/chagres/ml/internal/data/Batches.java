package io.chagres.ml.internal.data;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** Maps an iterator of rows a batch at a time. It holds no native memory in between, so a task may stop anywhere. */
public final class Batches {
    private Batches() {}

    public static <T, R> Iterator<R> of(Iterator<T> input, int size, Function<List<T>, List<R>> work) {
        return of(input, size, _ -> 0, 1, work);
    }

    /** A batch also ends once its rows have that many bytes. */
    public static <T, R> Iterator<R> of(
            Iterator<T> input, int size, ToLongFunction<T> bytes, long maxBytes, Function<List<T>, List<R>> work) {
        return new Iterator<>() {
            private Iterator<R> ready = Collections.emptyIterator();

            @Override
            public boolean hasNext() {
                while (!ready.hasNext() && input.hasNext()) {
                    List<T> batch = new ArrayList<>();
                    for (long held = 0; batch.size() < size && held < maxBytes && input.hasNext(); ) {
                        batch.add(input.next());
                        held += bytes.applyAsLong(batch.getLast());
                    }
                    ready = work.apply(batch).iterator();
                }
                return ready.hasNext();
            }

            @Override
            public R next() {
                boolean _ = hasNext();
                return ready.next();
            }
        };
    }
}
