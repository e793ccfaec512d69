package io.chagres.transport;

import io.chagres.memory.Budget;
import io.chagres.transport.internal.link.Device;
import io.chagres.transport.internal.link.Staging;
import io.chagres.transport.internal.link.Timeouts;
import io.chagres.transport.internal.link.Waiter;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes a peer's regions, each part by the best way there is: the device alone, the device
 * through a window that the owner grants, or the control lane. Callers have entered the connection.
 */
final class OneSided {
    /** How much takes the lane after a device has declined, before the device is asked again. */
    private static final long BETWEEN_TRIES = 64 << 10;

    private final Lifecycle lifecycle;
    private final Control control;
    private final @Nullable Device device;
    private final Budget budget;
    private final long timeout;

    /** A call has one request under way at a time, so limiting calls limits requests. */
    private final Semaphore calls = new Semaphore(Frame.MAX_REQUESTS, true);

    /** Those that ended well. One that failed may still be in the lane's queues. */
    private final Queue<Transfer> spare = new ArrayBlockingQueue<>(Frame.MAX_REQUESTS);

    /** Whether both sides' devices have been joined, which the first transfer does. */
    private volatile boolean attached;

    private final ConfinedView readView = new ConfinedView();
    private final ConfinedView writeView = new ConfinedView();

    OneSided(Lifecycle lifecycle, Control control, @Nullable Device device, Budget budget, long timeout) {
        this.lifecycle = lifecycle;
        this.control = control;
        this.device = device;
        this.budget = budget;
        this.timeout = timeout;
    }

    void read(RemoteRegion region, long offset, MemorySegment destination) throws IOException {
        MemorySegment view = readView.of(destination);
        if (view != null) {
            move("read", Access.READ_ONLY, region, offset, view);
            return;
        }
        try (Staging staging = Staging.of(destination, budget)) {
            long done = 0;
            do {
                MemorySegment piece = staging.piece(done);
                move("read", Access.READ_ONLY, region, offset + done, piece);
                staging.store(done, piece);
                done += piece.byteSize();
            } while (done < destination.byteSize());
        }
    }

    void write(RemoteRegion region, long offset, MemorySegment source) throws IOException {
        MemorySegment view = writeView.of(source);
        if (view != null) {
            move("write", Access.WRITE_ONLY, region, offset, view);
            return;
        }
        try (Staging staging = Staging.of(source, budget)) {
            long done = 0;
            do {
                MemorySegment piece = staging.load(done);
                move("write", Access.WRITE_ONLY, region, offset + done, piece);
                done += piece.byteSize();
            } while (done < source.byteSize());
        }
    }

    private void move(String operation, Access direction, RemoteRegion region, long offset, MemorySegment local)
            throws IOException {
        try {
            if (!calls.tryAcquire(timeout, TimeUnit.NANOSECONDS)) {
                throw new TimeoutException(Timeouts.describe(timeout));
            }
        } catch (InterruptedException | TimeoutException e) {
            throw lifecycle.failure(operation, e, false);
        }
        try {
            Transfer transfer = spare.poll();
            if (transfer == null) {
                transfer = new Transfer(region);
            }
            transfer.aim(operation, direction, region);
            transfer.run(offset, local);
            spare.add(transfer);
        } catch (IOException | InterruptedException | TimeoutException e) {
            throw lifecycle.failure(operation, e, true);
        } catch (RuntimeException | Error e) {
            lifecycle.abandon(operation, "failed", true);
            throw e;
        } finally {
            if (!lifecycle.isOpen()) {
                control.quiesce();
            }
            calls.release();
        }
    }

    /** A part of a transfer that the device is moving, and the key that it was given for it. */
    private record Window(Device.Transfer transfer, int key) {
        static void close(@Nullable Window window) {
            if (window != null) {
                window.transfer.close();
            }
        }
    }

    private final class Transfer {
        private final Waiter waiter = new Waiter(lifecycle);
        private final Request request = new Request(waiter);
        private String operation = "";
        private Access direction = Access.READ_ONLY;
        private RemoteRegion region;

        Transfer(RemoteRegion region) {
            this.region = region;
        }

        void aim(String operation, Access direction, RemoteRegion region) {
            this.operation = operation;
            this.direction = direction;
            this.region = region;
        }

        void run(long offset, MemorySegment local) throws IOException, InterruptedException, TimeoutException {
            waiter.start(timeout);
            long done = 0;
            do {
                lifecycle.checkOpen();
                long count = device == null || done == local.byteSize()
                        ? 0
                        : byDevice(device, offset + done, local.asSlice(done));
                if (count == 0) {
                    count = byLane(offset + done, local, done);
                    waiter.moved(count);
                }
                done += count;
            } while (done < local.byteSize());
        }

        /** Moves windows until the device declines. Each is leased, pinned and posted while the one before it moves. */
        private long byDevice(Device device, long offset, MemorySegment local)
                throws IOException, InterruptedException, TimeoutException {
            if (!attached && !attach(device)) {
                return 0;
            }
            long started = 0;
            Window moving = null;
            Window next = null;
            try {
                while (true) {
                    next = started == local.byteSize()
                            ? null
                            : start(device, offset + started, local.asSlice(started), moving == null);
                    if (moving != null) {
                        finish(moving);
                    } else if (next == null) {
                        return started;
                    }
                    started += next == null ? 0 : next.transfer.length();
                    moving = next;
                }
            } finally {
                Window.close(moving);
                Window.close(next);
            }
        }

        private boolean attach(Device device) throws IOException, InterruptedException, TimeoutException {
            long token = device.token();
            if (token == Device.DECLINED) {
                return false;
            }
            Frame reply = call(Frame.ATTACH, 0, 0, token, 0);
            if (reply.code() != Frame.OK || !device.attach(reply.offset())) {
                return false;
            }
            attached = true;
            return true;
        }

        /** Unless it is {@code alone}, a refusal only declines, so that the window before it can end in order. */
        private @Nullable Window start(Device device, long offset, MemorySegment local, boolean alone)
                throws IOException, InterruptedException, TimeoutException {
            Device.Target target =
                    region.target == null ? lease(offset, local, alone) : region.target.slice(offset, local.byteSize());
            if (target == null) {
                return null;
            }
            Device.Transfer transfer =
                    device.start(direction.rights, target, local.asSlice(0, target.length()), waiter, alone);
            if (transfer == null && region.target == null) {
                call(Frame.RELEASE, 0, target.key(), 0, 0);
            }
            return transfer == null ? null : new Window(transfer, target.key());
        }

        private Device.@Nullable Target lease(long offset, MemorySegment local, boolean alone)
                throws IOException, InterruptedException, TimeoutException {
            Frame lease = call(Frame.LEASE, direction.code, 0, offset, local.byteSize());
            if (lease.code() == Frame.DECLINED || (lease.code() != Frame.OK && !alone)) {
                return null;
            }
            check(lease);
            if (lease.length() <= 0 || lease.length() > local.byteSize()) {
                throw new ProtocolException("it granted " + lease.length() + " of " + local.byteSize() + " bytes");
            }
            return new Device.Target(lease.offset(), lease.key(), lease.length());
        }

        private void finish(Window window) throws IOException, InterruptedException, TimeoutException {
            window.transfer.await();
            window.transfer.close();
            if (region.target == null) {
                check(call(Frame.RELEASE, 0, window.key, 0, 0));
            }
            waiter.moved(window.transfer.length());
        }

        private long byLane(long offset, MemorySegment local, long from)
                throws IOException, InterruptedException, TimeoutException {
            long length = Math.min(local.byteSize() - from, device == null ? Frame.MAX_PAYLOAD : BETWEEN_TRIES);
            int type = direction == Access.READ_ONLY ? Frame.READ : Frame.WRITE;
            request.payload = local;
            request.payloadOffset = from;
            check(call(type, 0, 0, offset, length));
            return length;
        }

        private Frame call(int type, int code, int key, long offset, long length)
                throws IOException, InterruptedException, TimeoutException {
            request.frame.set(type, code, key, region.id, offset, length);
            return control.call(request);
        }

        private void check(Frame reply) throws IOException {
            if (reply.code() == Frame.OK) {
                return;
            }
            String why = switch (reply.code()) {
                case Frame.REVOKED -> "it has been revoked";
                case Frame.OUT_OF_RANGE -> "the range lies outside it";
                case Frame.FORBIDDEN -> "it was not exposed for that";
                default -> throw new ProtocolException("it replied with the code " + reply.code());
            };
            throw new RegionRefusedException(operation + ": " + lifecycle.peer + " refused " + region + ": " + why);
        }
    }
}
