package io.chagres.verbs;

import io.chagres.ffi.verbs.IbvCq;
import io.chagres.ffi.verbs.NativeCallException;
import io.chagres.memory.Budget;
import io.chagres.verbs.internal.pinning.QueueBytes;
import io.chagres.verbs.internal.sync.Deadline;
import io.chagres.verbs.internal.sync.Resource;
import io.chagres.verbs.internal.sync.SpinLock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import org.jspecify.annotations.Nullable;

/**
 * Where finished requests are reported. Spin on {@link #poll}, sleep in {@link #await} between polls, or
 * watch many queues with a {@link CompletionSelector}. Closing it closes its queue pairs.
 *
 * <p>Any number of threads may call; each completion goes to exactly one poll.
 */
public final class CompletionQueue implements AutoCloseable {
    private final Device device;
    private final int capacity;
    private final Budget.Reservation charge;
    private final IbvCq handle;
    private final Resource resource;
    private final Sleepers sleepers = new Sleepers();
    private final Set<Sleepers> selectors = new CopyOnWriteArraySet<>();

    /** Guards the handle, what follows, and the consumer's side of each work queue. */
    private final SpinLock lock = new SpinLock();

    /** A native request id is an index into this, and the request's sequence number below it. */
    private final List<@Nullable WorkQueue> workQueues = new ArrayList<>();

    private final Backlog backlog = new Backlog();
    private final Completions transit = new Completions(IbvCq.BATCH);
    private final PairsByNumber sharing = new PairsByNumber();
    private final List<MemoryRegion> released = new ArrayList<>();
    private int reserved;
    private boolean armed;

    CompletionQueue(Device device, int capacity) {
        String name = "a completion queue of " + capacity + " on " + device;
        this.device = device;
        this.capacity = capacity;
        long bytes = QueueBytes.completions(capacity);
        charge = device.budget().reserve(bytes);
        try {
            handle = Failures.pinning("create " + name, 2 * bytes, () -> IbvCq.create(device.context(), capacity));
        } catch (RuntimeException e) {
            charge.close();
            throw e;
        }
        resource = new Resource(name, this::nudge, this::destroy);
        device.events().name(handle.identity(), this);
        device.resource().adopt(resource);
    }

    public Device device() {
        return device;
    }

    public int capacity() {
        return capacity;
    }

    /** Fills {@code batch} with finished requests and returns how many. It neither blocks nor allocates. */
    public int poll(Completions batch) {
        batch.clear();
        lock();
        try {

            resource.checkOpen("poll");
            backlog.moveTo(batch);
            int wanted;
            do {
                wanted = Math.min(batch.room(), IbvCq.BATCH);
            } while (wanted > 0 && reap(wanted, batch) == wanted);
            return batch.count();
        } finally {
            unlock();
        }
    }

    /**
     * Like {@link #poll(Completions)}, but sleeps as {@link #await} does until there is something to report.
     *
     * @return 0 if the time ran out, {@link #wakeup} was called or the thread is interrupted
     */
    public int poll(Completions batch, Duration timeout) {
        Deadline deadline = Deadline.after(timeout);
        int count = poll(batch);
        while (count == 0 && await(Duration.ofNanos(deadline.remainingNanos()))) {
            count = poll(batch);
        }
        return count;
    }

    /**
     * Sleeps, using no CPU, until a request has finished. The next poll may still return 0, if another
     * thread came first or the request was unsignaled. A virtual thread keeps its carrier meanwhile.
     *
     * @return false if the time ran out, {@link #wakeup} was called or the thread is interrupted
     * @throws IllegalStateException if the queue is closed, before or during the wait
     */
    public boolean await(Duration timeout) {
        return resource.call("await", () -> {
            try (Sleepers.Wait wait = sleepers.begin(Deadline.after(timeout))) {
                boolean readable = false;
                while (!isReadyElseArm(readable)) {
                    if (wait.isOver()) {
                        return false;
                    }
                    readable = wait.sleep(descriptor())[0];
                }
                resource.checkOpen("await");
                return true;
            }
        });
    }

    /** Makes every {@link #await} in progress return, or the next one if there is none. It never throws. */
    public void wakeup() {
        sleepers.wakeup();
    }

    /**
     * True if there is progress to report, or the queue is closed. Otherwise the descriptor becomes readable
     * at the next completion. Whoever takes an event arms again, so no other waiter is left unarmed.
     */
    boolean isReadyElseArm(boolean descriptorWasReadable) {
        lock();
        try {

            if (!resource.isOpen() || !backlog.isEmpty() || reapToBacklog()) {
                return true;
            }
            try {
                if (descriptorWasReadable && handle.takeEvent()) {
                    armed = false;
                }
                if (armed) {
                    return false;
                }
                handle.arm();
                armed = true;
            } catch (NativeCallException e) {
                throw Failures.explain("wait on " + this, e);
            }
            return reapToBacklog(); // What came just before the arming makes no event.
        } finally {
            unlock();
        }
    }

    /** Takes up to {@code most} completions from the device, and returns how many, reported or not. */
    private int reap(int most, Completions out) {
        int count;
        try {
            count = handle.poll(most);
        } catch (NativeCallException e) {
            throw Failures.explain("poll " + this, e);
        }
        for (int i = 0; i < count; i++) {
            long id = handle.requestId(i);
            WorkQueue queue = workQueues.get((int) (id >>> Integer.SIZE));
            if (queue != null) {
                CompletionStatus status = CompletionStatus.of(handle.status(i));
                Completions.Entry entry = queue.complete((int) id, status, out);
                if (entry != null && (status != CompletionStatus.SUCCESS || entry.opcode == Opcode.RECEIVE)) {
                    addDetails(entry, i, queue.isShared());
                }
            }
        }
        return count;
    }

    private void addDetails(Completions.Entry entry, int index, boolean shared) {
        if (shared) {
            entry.shared = true;
            entry.queuePair = sharing.find(handle.queuePairNumber(index));
        }
        if (entry.status != CompletionStatus.SUCCESS) {
            entry.vendorError = handle.vendorError(index);
            return;
        }
        entry.length = handle.byteCount(index);
        entry.sourceNumber = handle.sourceNumber(index);
        if (handle.hasImmediate(index)) {
            entry.hasImmediate = true;
            entry.immediate = handle.immediate(index);
            entry.opcode = handle.isOfWrite(index) ? Opcode.RECEIVE_OF_WRITE : Opcode.RECEIVE;
        }
    }

    private boolean reapToBacklog() {
        int count = reap(IbvCq.BATCH, transit);
        backlog.takeAll(transit);
        return count > 0;
    }

    void lock() {
        lock.lock();
    }

    /** Ends a closed region's hold on its memory. Freeing memory may take other locks, so it waits for {@link #unlock}. */
    void releaseOnUnlock(MemoryRegion region) {
        released.add(region);
    }

    void unlock() {
        if (released.isEmpty()) {
            lock.unlock();
            return;
        }
        List<MemoryRegion> regions;
        try {
            regions = List.copyOf(released);
            released.clear();
        } finally {
            lock.unlock();
        }
        regions.forEach(MemoryRegion::release);
    }

    /** Reserves room for all of a work queue's requests. */
    void attach(WorkQueue queue) {
        lock();
        try {

            if (queue.depth() > capacity - reserved) {
                throw new IllegalArgumentException("a queue with a depth of " + queue.depth() + " does not fit in "
                        + this + ", of which " + reserved + " is taken. After an error every request completes, so"
                        + " the capacity must cover all the send and receive depths.");
            }
            reserved += queue.depth();
            int index = workQueues.indexOf(null);
            if (index < 0) {
                index = workQueues.size();
                workQueues.add(null);
            }
            workQueues.set(index, queue);
            queue.attachedAt(index);
        } finally {
            unlock();
        }
    }

    /** Moves all that the device has reported so far to the backlog. */
    void collect() {
        lock();
        try {

            // Bounded, because other queue pairs may keep completing.
            int batches = capacity / IbvCq.BATCH + 1;
            while (batches > 0 && reapToBacklog()) {
                batches--;
            }
        } finally {
            unlock();
        }
        nudge();
    }

    /** Ends the requests of a work queue that the device has let go of, as flushed, and frees its room. */
    void detach(WorkQueue queue) {
        lock();
        try {

            int index = workQueues.indexOf(queue);
            if (index < 0) {
                return;
            }
            queue.flush(transit, backlog);
            workQueues.set(index, null);
            reserved -= queue.depth();
        } finally {
            unlock();
        }
        nudge();
    }

    /** Starts or stops naming a queue pair in the completions of a shared receive queue. */
    void share(QueuePair queuePair, boolean start) {
        lock();
        try {

            if (start) {
                sharing.add(queuePair);
            } else {
                sharing.remove(queuePair);
            }
        } finally {
            unlock();
        }
    }

    void discard(QueuePair queuePair) {
        lock();
        try {

            backlog.discard(queuePair);
        } finally {
            unlock();
        }
    }

    private void nudge() {
        sleepers.nudge();
        selectors.forEach(Sleepers::nudge);
    }

    Set<Sleepers> selectors() {
        return selectors;
    }

    int descriptor() {
        return handle.descriptor();
    }

    IbvCq handle() {
        return handle;
    }

    Resource resource() {
        return resource;
    }

    private void destroy() {
        sleepers.close();
        lock();
        try {

            device.events().forget(handle.identity());
            Failures.run("close " + this, handle::destroy);
        } finally {
            unlock();
        }
        charge.close();
    }

    @Override
    public void close() {
        resource.close();
    }

    @Override
    public String toString() {
        return resource.toString();
    }
}
