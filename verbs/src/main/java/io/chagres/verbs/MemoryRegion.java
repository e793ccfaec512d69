package io.chagres.verbs;

import io.chagres.ffi.verbs.IbvMr;
import io.chagres.memory.internal.Loan;
import io.chagres.memory.internal.Sizes;
import io.chagres.memory.internal.jfr.Trace;
import io.chagres.verbs.internal.Checks;
import io.chagres.verbs.internal.sync.Resource;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Memory that is pinned and known to a device. It stays allocated, even if its scope closes, until the
 * region is closed and the last request on it is over. Any thread may call.
 */
public final class MemoryRegion implements AutoCloseable {
    private final ProtectionDomain domain;
    private final MemorySegment segment;
    private final long address;
    private final long length;
    private final Loan loan;
    private final IbvMr handle;
    private final Runnable unpin;
    private final int localKey;
    private final RemoteKey remoteKey;
    private final boolean writable;
    private final boolean exposed;
    private final Resource resource;

    /** The queues that have had a request on this region. They are searched when it closes, so a post counts nothing. */
    private final Set<WorkQueue> users = ConcurrentHashMap.newKeySet();

    /** The size of that set at which it is next cleared of closed queues. A race only makes that earlier or later. */
    private int pruneAt = 8;

    /** One for the registration, and one for each request that was unfinished at the close. The last ends the loan. */
    private final AtomicInteger holds = new AtomicInteger(1);

    private MemoryRegion(ProtectionDomain domain, MemorySegment segment, Loan loan, List<Access> access) {
        this.domain = domain;
        this.segment = segment;
        this.loan = loan;
        address = segment.address();
        length = segment.byteSize();
        boolean remoteRead = access.contains(Access.REMOTE_READ);
        boolean remoteWrite = access.contains(Access.REMOTE_WRITE);
        boolean remoteAtomic = access.contains(Access.REMOTE_ATOMIC);
        boolean localWrite = remoteWrite || remoteAtomic || access.contains(Access.LOCAL_WRITE);
        writable = localWrite;
        exposed = remoteRead || remoteWrite || remoteAtomic;
        if (writable && segment.isReadOnly()) {
            throw new IllegalArgumentException("register: cannot grant " + access + " on read-only memory");
        }
        if (remoteAtomic && !domain.device().limits().atomics()) {
            throw new IllegalArgumentException("register: " + domain.device() + " has no atomic operations");
        }
        String size = Sizes.format(length) + " on " + domain.device();
        Trace.Span span = Trace.REGISTRATION.begin(length);
        handle = Failures.pinning(
                "pin " + size,
                length,
                () -> new IbvMr(domain.handle(), loan.segment(), localWrite, remoteRead, remoteWrite, remoteAtomic));
        unpin = loan.countPinned();
        if (span != null) {
            span.end("register", length, domain.device());
        }
        localKey = handle.localKey();
        remoteKey = new RemoteKey(handle.remoteKey());
        resource = new Resource("a region of " + size, this::deregister);
        domain.resource().adopt(resource);
    }

    static MemoryRegion register(ProtectionDomain domain, MemorySegment memory, List<Access> access) {
        long most = domain.device().limits().regionBytes();
        Checks.range("register", "length", memory.byteSize(), 1, most);
        Loan loan = Loan.of(memory);
        try {
            return new MemoryRegion(domain, memory, loan, access);
        } catch (RuntimeException e) {
            loan.close();
            throw e;
        }
    }

    static MemoryRegion registerUnheld(ProtectionDomain domain, MemorySegment memory) {
        return new MemoryRegion(domain, memory, Loan.unheld(memory), List.of(Access.LOCAL_WRITE));
    }

    /** The segment that was registered, with its own scope's rules of thread and lifetime. */
    public MemorySegment segment() {
        return segment;
    }

    public long byteSize() {
        return length;
    }

    public LocalKey localKey() {
        return new LocalKey(localKey);
    }

    int localKeyValue() {
        return localKey;
    }

    /**
     * What to send to a peer so that it can READ or WRITE here.
     *
     * @throws IllegalStateException if the region is closed or has no remote access
     */
    public RemoteRegion remote() {
        resource.checkOpen("remote");
        if (!exposed) {
            throw new IllegalStateException("remote: " + this + " was registered without REMOTE_READ or REMOTE_WRITE");
        }
        return new RemoteRegion(address, length, remoteKey);
    }

    long address() {
        return address;
    }

    /** Checks a request's use of this region. */
    void checkUse(String operation, ProtectionDomain user, long offset, long size, boolean writes) {
        if (!user.equals(domain)) {
            throw new IllegalArgumentException(operation + ": " + this + " is in another protection domain");
        }
        if (writes && !writable) {
            throw new IllegalArgumentException(operation + ": " + this + " was registered without LOCAL_WRITE");
        }
        Checks.bounds(operation, "a region", offset, size, length);
    }

    /** Notes a queue that is about to use this region. It must call {@link #checkOpen} afterwards. */
    void usedBy(WorkQueue queue) {
        if (!users.contains(queue) && users.add(queue) && users.size() >= pruneAt) {
            users.removeIf(WorkQueue::isDetached);
            pruneAt = 2 * users.size() + 8;
        }
    }

    void checkOpen(String operation) {
        resource.checkOpen(operation);
    }

    /** Keeps the memory until a further {@link #release}. */
    void hold() {
        holds.incrementAndGet();
    }

    void release() {
        if (holds.decrementAndGet() == 0) {
            loan.close();
        }
    }

    private void deregister() {
        users.forEach(queue -> queue.holdUnfinished(this));
        users.clear();

        // If this fails the device may still reach the memory, which is then better leaked than reused.
        Failures.run("close " + this, handle::deregister);
        unpin.run();
        release();
    }

    /**
     * Revokes the keys: once this returns, neither the device nor a peer touches the memory. A request of
     * ours that still needs the region fails, and its queue pair with it.
     */
    @Override
    public void close() {
        resource.close();
    }

    @Override
    public String toString() {
        return resource.toString();
    }
}
