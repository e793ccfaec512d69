package io.chagres.verbs;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Completions that have left the device but not yet reached the user: a wait cannot look at the device's
 * queue without taking from it, and a drain must empty it. Under the completion queue's lock.
 */
final class Backlog {
    private final Deque<Completions.Entry> entries = new ArrayDeque<>();
    private final Deque<Completions.Entry> spare = new ArrayDeque<>();

    boolean isEmpty() {
        return entries.isEmpty();
    }

    /** Empties the batch into this. */
    void takeAll(Completions batch) {
        for (int i = 0; i < batch.count(); i++) {
            Completions.Entry entry = spare.isEmpty() ? new Completions.Entry() : spare.pop();
            entry.copyFrom(batch.entry(i));
            entries.add(entry);
        }
        batch.clear();
    }

    void moveTo(Completions batch) {
        while (!entries.isEmpty() && batch.room() > 0) {
            Completions.Entry entry = entries.remove();
            batch.append().copyFrom(entry);
            entry.queuePair = null;
            spare.push(entry);
        }
    }

    /** Keeps the receives of a shared queue, whose buffers the user must get back. */
    void discard(QueuePair queuePair) {
        entries.removeIf(entry -> queuePair.equals(entry.queuePair) && !entry.shared);
    }
}
