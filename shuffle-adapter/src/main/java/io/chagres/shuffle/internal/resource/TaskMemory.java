package io.chagres.shuffle.internal.resource;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.apache.spark.memory.MemoryConsumer;
import org.apache.spark.memory.MemoryMode;
import org.apache.spark.memory.TaskMemoryManager;
import org.jspecify.annotations.Nullable;

/**
 * Memory that Spark's task memory manager grants.
 *
 * <p>Spark asks for a spill on any thread, holding the manager's lock. So an owner guards its state with a lock of its
 * own, calls {@link #request} outside that lock, and calls everything else inside it.
 *
 * <p>When Spark grants nothing, an owner still goes on up to {@link #FLOOR} before it spills. Spark's own writers and
 * sorters have such a floor too, and without it a job that they finish could fail or crawl with us.
 */
public final class TaskMemory extends MemoryConsumer {
    /** With the array's header this fills whole regions of the G1 collector. */
    public static final int PAGE = (1 << 20) - 64;

    public static final int FLOOR = PAGE;

    /** Heap pages between tasks. The references are weak because Spark no longer counts these bytes. */
    private static final ConcurrentLinkedDeque<WeakReference<byte[]>> IDLE_PAGES = new ConcurrentLinkedDeque<>();

    private static final int FIRST_PAGE = 4 << 10;

    private final @Nullable OffHeap offHeap;
    private final Owner owner;
    private final Set<Part> parts = new HashSet<>();
    private final Part main = new Part();
    private long held;
    private long peak;

    /** What holds the records. */
    public interface Owner {
        /** Another consumer needs memory. Gives up what it can, and returns what {@link TaskMemory#release} did, or 0. */
        long spill() throws IOException;
    }

    /** Allocations that can be freed before the rest. */
    public final class Part {
        private final List<byte[]> heapPages = new ArrayList<>();
        private OffHeap.@Nullable Pages offHeapPages;

        private Part() {}

        /** Memory with old contents, in the processor's byte order. */
        public ByteBuffer allocate(int bytes) {
            if (offHeap == null) {
                return ByteBuffer.wrap(heapPage(bytes)).order(ByteOrder.nativeOrder());
            }
            if (offHeapPages == null) {
                offHeapPages = offHeap.open();
            }
            return offHeapPages.allocate(bytes).order(ByteOrder.nativeOrder());
        }

        /** Off the heap they have old contents. */
        public LongBuffer allocateLongs(int count) {
            return offHeap == null || count == 0
                    ? LongBuffer.allocate(count)
                    : allocate(count * Long.BYTES).asLongBuffer();
        }

        private byte[] heapPage(int bytes) {
            if (bytes != PAGE) {
                return new byte[bytes];
            }
            byte[] page = null;
            for (WeakReference<byte[]> idle; page == null && (idle = IDLE_PAGES.pollLast()) != null; ) {
                page = idle.get();
            }
            page = page != null ? page : new byte[PAGE];
            heapPages.add(page);
            return page;
        }

        /** The owner must have dropped these pages. What Spark granted for them stays held. */
        public void free() {
            heapPages.forEach(page -> IDLE_PAGES.addLast(new WeakReference<>(page)));
            heapPages.clear();
            if (offHeapPages != null) {
                offHeapPages.close();
                offHeapPages = null;
            }
            parts.remove(this);
        }
    }

    private TaskMemory(TaskMemoryManager manager, @Nullable OffHeap offHeap, Owner owner) {
        super(manager, PAGE, offHeap == null ? MemoryMode.ON_HEAP : MemoryMode.OFF_HEAP);
        this.offHeap = offHeap;
        this.owner = owner;
    }

    /** For pages, which are on or off the heap as Spark's own are. */
    public static TaskMemory forPages(TaskMemoryManager manager, OffHeap offHeap, Owner owner) {
        return new TaskMemory(manager, manager.getTungstenMemoryMode() == MemoryMode.OFF_HEAP ? offHeap : null, owner);
    }

    public static TaskMemory onHeap(TaskMemoryManager manager, Owner owner) {
        return new TaskMemory(manager, null, owner);
    }

    /** Pages grow with the data, because one task may have thousands of small partitions open. */
    public static int nextPageSize(long bytesSoFar, int atLeast) {
        return (int) Math.min(Math.max(Math.max(3 * bytesSoFar, FIRST_PAGE), atLeast), PAGE);
    }

    /** Asks Spark for all of {@code bytes} or nothing. Other consumers may spill for it; the owner decides for itself. */
    public long request(long bytes) {
        long granted = acquireMemory(bytes);
        if (granted < bytes) {
            freeMemory(granted);
            return 0;
        }
        return granted;
    }

    /** Makes what {@link #request} granted part of what the next {@link #release} gives back. */
    public void hold(long granted) {
        held += granted;
        peak = Math.max(peak, held);
    }

    public long held() {
        return held;
    }

    /** Memory with old contents, in the processor's byte order, valid until {@link #release}. */
    public ByteBuffer allocate(int bytes) {
        return main.allocate(bytes);
    }

    public LongBuffer allocateLongs(int count) {
        return main.allocateLongs(count);
    }

    /** Like {@link #allocate}, for an owner that is on the heap. */
    public byte[] heapPage(int bytes) {
        return main.heapPage(bytes);
    }

    public Part newPart() {
        Part part = new Part();
        parts.add(part);
        return part;
    }

    /** Gives Spark back up to so much of what is held, and returns how much. */
    public long giveBack(long bytes) {
        long given = Math.min(bytes, held);
        held -= given;
        if (given > 0) {
            freeMemory(given);
        }
        return given;
    }

    /** Frees everything, and returns how much Spark got back. The owner must have dropped its pages. */
    public long release() {
        List.copyOf(parts).forEach(Part::free);
        main.free();
        return giveBack(held);
    }

    public long peak() {
        return peak;
    }

    @Override
    public long spill(long size, MemoryConsumer trigger) throws IOException {
        return equals(trigger) ? 0 : owner.spill();
    }
}
