package io.chagres.shuffle.internal.peer;

import io.chagres.shuffle.internal.format.LendingInput;
import io.chagres.shuffle.internal.read.BlockSource;
import io.chagres.shuffle.internal.resource.TaskMemory;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.spark.memory.TaskMemoryManager;
import org.jspecify.annotations.Nullable;

/**
 * One reader's blocks from all its peers, a few peers ahead. Spark grants the chunks that are fetched ahead. When another
 * consumer needs that memory, they are dropped, and fetched again if the reader goes on. So a task can have thousands of
 * readers open.
 *
 * <p>Spark asks for memory on any thread, holding its manager's lock. That thread only ever tries this object's lock.
 */
final class TransportBlocks implements BlockSource {
    private static final int PEERS_AT_ONCE = 4;

    /** A thread has at most one reader that holds chunks which Spark did not grant. */
    private static final ThreadLocal<WeakReference<TransportBlocks>> UNGRANTED = new ThreadLocal<>();

    private final List<PeerBlocks> peers;
    private final TaskMemory memory;
    private final long wanted;
    private final ReentrantLock lock = new ReentrantLock();
    private int current;

    /** How many peers may fetch; 0 while the memory is given back. */
    private int window;

    /** Whether the reader is decoding in a chunk, which then cannot be dropped. */
    private boolean lent;

    TransportBlocks(List<PeerBlocks> peers, TaskMemoryManager manager) {
        this.peers = peers;
        this.memory = TaskMemory.onHeap(manager, this::giveBack);
        this.wanted = peers.stream()
                .map(PeerBlocks::mostBufferBytes)
                .sorted(Comparator.reverseOrder())
                .limit(PEERS_AT_ONCE)
                .mapToLong(Long::longValue)
                .sum();
    }

    void start() {
        lock.lock();
        try {
            fetchAhead();
        } finally {
            lock.unlock();
        }
    }

    private void fetchAhead() {
        if (window == 0) {
            memory.hold(memory.request(wanted));
            window = memory.held() > 0 ? PEERS_AT_ONCE : 1;
            if (memory.held() == 0) {
                WeakReference<TransportBlocks> last = UNGRANTED.get();
                TransportBlocks other = last == null ? null : last.get();
                if (other != null) {
                    other.giveBack();
                }
                UNGRANTED.set(new WeakReference<>(this));
            }
        }
        peers.subList(current, Math.min(current + window, peers.size())).forEach(PeerBlocks::start);
    }

    private long giveBack() {
        if (lock.isHeldByCurrentThread() || !lock.tryLock()) {
            return 0;
        }
        try {
            if (lent) {
                return 0;
            }
            peers.subList(current, Math.min(current + window, peers.size())).forEach(PeerBlocks::pause);
            window = 0;
            return memory.release();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public @Nullable Open next() throws IOException {
        lock.lock();
        try {
            for (; current < peers.size(); peers.get(current++).close()) {
                fetchAhead();
                Open open = peers.get(current).next();
                if (open != null) {
                    return new Open(open.location(), open.blocks(), new Guarded((LendingInput) open.bytes()), true);
                }
            }
            return null;
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void cancel() {
        List.copyOf(peers).forEach(PeerBlocks::cancel);
    }

    @Override
    public void close() throws IOException {
        lock.lock();
        try {
            while (current < peers.size()) {
                peers.get(current++).close();
            }
        } finally {
            memory.release();
            lock.unlock();
        }
    }

    private final class Guarded extends LendingInput {
        private final LendingInput bytes;

        Guarded(LendingInput bytes) {
            this.bytes = bytes;
        }

        @Override
        public @Nullable ByteBuffer borrow() throws IOException {
            lock.lock();
            try {
                if (window == 0) {
                    fetchAhead();
                }
                ByteBuffer borrowed = bytes.borrow();
                lent = borrowed != null;
                return borrowed;
            } finally {
                lock.unlock();
            }
        }

        @Override
        public boolean endsWithBorrowed() {
            return bytes.endsWithBorrowed();
        }

        @Override
        public void giveBack(int used) {
            lock.lock();
            try {
                lent = false;
                bytes.giveBack(used);
            } finally {
                lock.unlock();
            }
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            lock.lock();
            try {
                if (window == 0) {
                    fetchAhead();
                }
                return bytes.read(into, offset, length);
            } finally {
                lock.unlock();
            }
        }
    }
}
