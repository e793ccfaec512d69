package io.chagres.verbs;

import io.chagres.verbs.internal.sync.Deadline;
import io.chagres.verbs.internal.sync.Resource;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;

/**
 * Lets one thread sleep on many completion queues, of any devices. A select looks at each queue once, so
 * for thousands of queue pairs, share queues among them. Other threads may still poll and await a queue;
 * each completion wakes at least one waiter. Any thread may call.
 */
public final class CompletionSelector implements AutoCloseable {
    private final Set<CompletionQueue> queues = new CopyOnWriteArraySet<>();
    private final Sleepers sleepers = new Sleepers();
    private final Resource resource = new Resource("the completion selector", sleepers::nudge, this::destroy);

    /** An empty selector. It needs no RDMA library. */
    public CompletionSelector() {}

    /** Watches a queue until it is removed or closed. A select in progress sees it too. */
    public void add(CompletionQueue queue) {
        resource.run("add", () -> {
            queue.resource().checkOpen("add");
            queue.selectors().add(sleepers);
            queues.add(queue);
            sleepers.nudge();
        });
    }

    /** Stops watching a queue. A select that is just returning may still name it. */
    public void remove(CompletionQueue queue) {
        queues.remove(queue);
        queue.selectors().remove(sleepers);
    }

    /**
     * Sleeps until some queues have finished requests, as {@link CompletionQueue#await} does for one.
     *
     * @return those queues; none if the time ran out, {@link #wakeup} was called or the thread is interrupted
     * @throws IllegalStateException if the selector is closed, before or during the wait
     */
    public List<CompletionQueue> select(Duration timeout) {
        return resource.call("select", () -> {
            try (Sleepers.Wait wait = sleepers.begin(Deadline.after(timeout))) {
                List<CompletionQueue> watched = List.of();
                boolean[] readable = {};
                while (true) {
                    resource.checkOpen("select");
                    List<CompletionQueue> current = List.copyOf(queues);
                    // After a change the flags are dropped; the next sleep returns at once with new ones.
                    List<CompletionQueue> ready =
                            ready(current, current.equals(watched) ? readable : new boolean[current.size()]);
                    if (!ready.isEmpty() || wait.isOver()) {
                        return ready;
                    }
                    watched = current.stream()
                            .filter(queue -> queue.resource().isOpen())
                            .toList();
                    readable = wait.sleep(watched.stream()
                            .mapToInt(CompletionQueue::descriptor)
                            .toArray());
                }
            }
        });
    }

    private List<CompletionQueue> ready(List<CompletionQueue> watched, boolean[] readable) {
        List<CompletionQueue> ready = new ArrayList<>();
        for (int i = 0; i < watched.size(); i++) {
            CompletionQueue queue = watched.get(i);
            if (queue.isReadyElseArm(readable[i])) {
                if (queue.resource().isOpen()) {
                    ready.add(queue);
                } else {
                    remove(queue);
                }
            }
        }
        return ready;
    }

    /** Makes every {@link #select} in progress return, or the next one if there is none. It never throws. */
    public void wakeup() {
        sleepers.wakeup();
    }

    private void destroy() {
        queues.forEach(this::remove);
        sleepers.close();
    }

    /** Leaves the queues open. */
    @Override
    public void close() {
        resource.close();
    }
}
