package io.chagres.transport;

import io.chagres.memory.internal.Loan;
import io.chagres.transport.internal.link.Device;
import io.chagres.transport.internal.link.Wire;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/**
 * The regions that one peer may reach, and the windows of them that it holds. The lock is the control
 * lane's, so no byte of a region moves while it is being revoked. Any thread may call.
 */
final class Exports {
    /** One exposed region. Its bytes may be touched only under the lock, while it is not revoked. */
    static final class Export {
        final MemorySegment bytes;
        volatile boolean revoked;

        final RemoteRegion remote;

        private final @Nullable Loan loan;
        private final Device.@Nullable Grant grant;

        private Export(MemorySegment bytes, RemoteRegion remote, @Nullable Loan loan, Device.@Nullable Grant grant) {
            this.bytes = bytes;
            this.remote = remote;
            this.loan = loan;
            this.grant = grant;
        }
    }

    private record Lease(long region, Device.Grant grant) {}

    private final Lock lock;
    private final Lifecycle lifecycle;
    private final @Nullable Device device;
    private final long owner;
    private final Map<Long, Export> regions = new HashMap<>();
    private final List<Lease> leases = new ArrayList<>();
    private long nextId = 1;

    /** Saves boxing the id when a peer asks for one region again and again. */
    private @Nullable Export lastFound;

    Exports(Lock lock, Lifecycle lifecycle, @Nullable Device device, long owner) {
        this.lock = lock;
        this.lifecycle = lifecycle;
        this.device = device;
        this.owner = owner;
    }

    /** Exposes bytes. If it returns, revoking them closes the loan, which only an empty region lacks. */
    Export add(MemorySegment bytes, Access access, @Nullable Loan loan) throws IOException {
        lock.lock();
        try {
            lifecycle.checkOpen();
            Device.Grant grant = device == null || bytes.byteSize() == 0 ? null : device.grant(bytes, access.rights);
            Device.Target target = grant == null ? null : grant.target();
            RemoteRegion remote = new RemoteRegion(owner, nextId++, bytes.byteSize(), access, target);
            Export export = new Export(bytes, remote, loan, grant);
            regions.put(remote.id, export);
            return export;
        } finally {
            lock.unlock();
        }
    }

    void revoke(long id) {
        lock.lock();
        try {
            Export export = regions.remove(id);
            if (export == null) {
                return;
            }
            export.revoked = true;
            for (int i = leases.size() - 1; i >= 0; i--) {
                if (leases.get(i).region() == id) {
                    leases.remove(i).grant().close();
                }
            }
            if (export.grant != null) {
                export.grant.close();
            }
            if (export.loan != null) {
                export.loan.close();
            }
        } finally {
            lock.unlock();
        }
    }

    void revokeAll() {
        lock.lock();
        try {
            List.copyOf(regions.keySet()).forEach(this::revoke);
        } finally {
            lock.unlock();
        }
    }

    // The rest serves the peer's requests. The caller holds the lock.

    @Nullable
    Export find(Frame request) {
        if (lastFound == null || lastFound.revoked || lastFound.remote.id != request.region()) {
            lastFound = regions.get(request.region());
        }
        return lastFound;
    }

    /** The reply code that a request for a range deserves. */
    static int judge(@Nullable Export export, Frame request, Access wanted) {
        if (export == null) {
            return Frame.REVOKED;
        }
        if (!export.remote.access().allows(wanted)) {
            return Frame.FORBIDDEN;
        }
        return Wire.within(request.offset(), request.length(), export.bytes.byteSize()) ? Frame.OK : Frame.OUT_OF_RANGE;
    }

    Frame lease(Frame request, Access wanted) {
        Export export = find(request);
        int code = judge(export, request, wanted);
        if (export == null || code != Frame.OK) {
            return Frame.reply(code);
        }
        Device.Grant grant = device == null || request.length() == 0 || leases.size() == Frame.MAX_REQUESTS
                ? null
                : device.grantWindow(export.bytes.asSlice(request.offset(), request.length()), wanted.rights);
        if (grant == null) {
            return Frame.reply(Frame.DECLINED);
        }
        leases.add(new Lease(request.region(), grant));
        Device.Target target = grant.target();
        return new Frame(Frame.REPLY, Frame.OK, target.key(), 0, target.address(), target.length());
    }

    Frame attach(Frame request) throws ProtocolException {
        long token = device == null ? Device.DECLINED : device.token();
        return device != null && token != Device.DECLINED && device.attach(request.offset())
                ? new Frame(Frame.REPLY, Frame.OK, 0, 0, token, 0)
                : Frame.reply(Frame.DECLINED);
    }

    Frame release(Frame request) {
        for (int i = 0; i < leases.size(); i++) {
            Lease lease = leases.get(i);
            if (lease.region() == request.region() && lease.grant().target().key() == request.key()) {
                leases.remove(i).grant().close();
                return Frame.reply(Frame.OK);
            }
        }
        return Frame.reply(Frame.REVOKED);
    }
}
