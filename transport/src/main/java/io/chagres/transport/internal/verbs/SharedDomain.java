package io.chagres.transport.internal.verbs;

import io.chagres.transport.internal.link.Settings;
import io.chagres.transport.internal.verbs.PinnedMemory.Use;
import io.chagres.verbs.Device;
import io.chagres.verbs.ProtectionDomain;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an endpoint's connections on one device share: the protection domain of their messages, its registrations,
 * and their groups of queues. Nothing in that domain ever has remote access. It pins nothing while it has no
 * connection. Any thread may call.
 */
final class SharedDomain implements AutoCloseable {
    final Device device;
    final ProtectionDomain domain;
    final Registrations registrations;
    final PinnedMemory pinned;
    final VerbsEvents events;
    final Settings settings;

    /** With the number of connections in each. */
    private final Map<QueueGroup, Integer> groups = new LinkedHashMap<>();

    SharedDomain(String name, PinnedMemory pinned, VerbsEvents events, Settings settings) {
        this.pinned = pinned;
        this.events = events;
        this.settings = settings;
        device = Device.open(name, settings.budget());
        try {
            domain = device.createProtectionDomain();
        } catch (RuntimeException e) {
            device.close();
            throw e;
        }
        registrations = new Registrations(domain, pinned);
    }

    /** Finds a place for a connection and takes the cost of its queue pairs. Null if the limit has no room. */
    synchronized @Nullable QueueGroup join() {
        if (!pinned.tryTake(VerbsQueue.PINNED_BYTES, Use.CONNECTION)) {
            return null;
        }
        QueueGroup found = null;
        try {
            found = groups.entrySet().stream()
                    .filter(group -> group.getValue() < group.getKey().size.connections())
                    .map(Map.Entry::getKey)
                    .findFirst()
                    .orElseGet(this::newGroup);
        } finally {
            if (found == null) {
                pinned.give(VerbsQueue.PINNED_BYTES, Use.CONNECTION);
            } else {
                groups.merge(found, 1, Integer::sum);
            }
        }
        return found;
    }

    /** The first group is small, since most programs have few peers. So is one for which little room is left. */
    private @Nullable QueueGroup newGroup() {
        QueueGroup.Size large = QueueGroup.Size.LARGE;
        boolean grow = !groups.isEmpty()
                && pinned.isWithinShare(
                        large.pinnedBytes() + large.connections() / 2 * VerbsQueue.PINNED_BYTES, Use.CONNECTION);
        QueueGroup.Size size = grow ? large : QueueGroup.Size.SMALL;
        if (!pinned.tryTake(size.pinnedBytes(), Use.CONNECTION)) {
            return null;
        }
        try {
            return pinned.pinning(() -> new QueueGroup(this, size));
        } catch (RuntimeException | Error e) {
            pinned.give(size.pinnedBytes(), Use.CONNECTION);
            throw e;
        }
    }

    /** Whether a connection that found no room would find it once the transfers under way have ended. */
    boolean isOnlyBusy() {
        return pinned.isWithinShare(VerbsQueue.PINNED_BYTES, Use.CONNECTION)
                && pinned.room(Use.TRANSFER) < VerbsQueue.PINNED_BYTES + QueueGroup.Size.LARGE.pinnedBytes()
                && pinned.room(Use.TRANSFER) <= pinned.room(Use.CONNECTION);
    }

    /** Undoes a {@link #join}, after the connection's queue pairs have been closed. */
    synchronized void leave(QueueGroup group) {
        pinned.give(VerbsQueue.PINNED_BYTES, Use.CONNECTION);
        if (groups.merge(group, -1, Integer::sum) == 0) {
            groups.remove(group);
            group.close();
            pinned.give(group.size.pinnedBytes(), Use.CONNECTION);
        }
        if (groups.isEmpty()) {
            registrations.close();
        }
    }

    @Override
    public void close() {
        device.close();
    }
}
