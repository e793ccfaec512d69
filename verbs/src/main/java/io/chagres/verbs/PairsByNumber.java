package io.chagres.verbs;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the queue pair that took a shared receive, without allocating. Under the completion queue's lock. */
final class PairsByNumber {
    private final List<QueuePair> sorted = new ArrayList<>();

    void add(QueuePair pair) {
        sorted.add(firstFrom(pair.address().number()), pair);
    }

    void remove(QueuePair pair) {
        sorted.remove(pair);
    }

    @Nullable
    QueuePair find(int number) {
        int index = firstFrom(number);
        return index < sorted.size() && sorted.get(index).address().number() == number ? sorted.get(index) : null;
    }

    private int firstFrom(int number) {
        int low = 0;
        int high = sorted.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (sorted.get(middle).address().number() < number) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
