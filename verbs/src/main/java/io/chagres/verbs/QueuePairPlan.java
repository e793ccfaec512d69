package io.chagres.verbs;

import io.chagres.ffi.verbs.IbvContext;
import io.chagres.ffi.verbs.IbvQp;
import io.chagres.verbs.internal.Checks;
import io.chagres.verbs.internal.pinning.QueueBytes;
import io.chagres.verbs.internal.sync.Resource;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** All that a queue pair is made from. The queue key counts only for datagrams. */
record QueuePairPlan(
        ProtectionDomain domain,
        LocalPort port,
        CompletionQueue sends,
        CompletionQueue receives,
        @Nullable SharedReceiveQueue shared,
        QueuePairOptions options,
        boolean datagrams,
        int queueKey) {
    private static final String OPERATION = "createQueuePair";

    /** Checks the plan and carries it out, while nothing that the queue pair depends on can close. */
    QueuePair create() {
        check();
        List<Resource> parents = new ArrayList<>(List.of(domain.resource(), sends.resource(), receives.resource()));
        if (shared != null) {
            parents.add(shared.resource());
        }
        return whileOpen(parents, () -> {
            int key = options.partitionKey();
            int keyIndex = key == 0
                    ? 0
                    : domain.device().queries().partitionKeyIndex(port.port().number(), key);
            QueuePair pair = new QueuePair(this);
            pair.initialize(keyIndex);
            parents.forEach(parent -> parent.adopt(pair.resource()));
            return pair;
        });
    }

    private static QueuePair whileOpen(List<Resource> resources, Supplier<QueuePair> action) {
        return resources.isEmpty()
                ? action.get()
                : resources.getFirst().call(OPERATION, () -> whileOpen(resources.subList(1, resources.size()), action));
    }

    private void check() {
        Device device = domain.device();
        if (!port.device().equals(device.name())) {
            throw new IllegalArgumentException(OPERATION + ": " + port + " is not on device " + device);
        }
        if (!sends.device().equals(device) || !receives.device().equals(device)) {
            throw new IllegalArgumentException(
                    OPERATION + ": the completion queues must come from the same Device object as the domain");
        }
        if (shared != null && !shared.domain().equals(domain)) {
            throw new IllegalArgumentException(OPERATION + ": " + shared + " is in another protection domain");
        }
        if (datagrams && port.port().fabric() == PortInfo.Fabric.IWARP) {
            throw new IllegalArgumentException(OPERATION + ": " + device + " is iWARP, which has no datagrams");
        }
        String operation = OPERATION + " on " + device;
        DeviceInfo.Limits limits = device.limits();
        Checks.range(operation, "sendDepth", options.sendDepth(), 1, limits.queueDepth());
        Checks.range(operation, "receiveDepth", options.receiveDepth(), 1, limits.queueDepth());
        Checks.range(operation, "maxBuffers", options.maxBuffers(), 1, limits.buffers());
        Checks.queueKey(operation, queueKey);
    }

    int receiveDepth() {
        return shared == null ? options.receiveDepth() : 0;
    }

    long nativeBytes() {
        return QueueBytes.pair(options.sendDepth(), receiveDepth(), options.maxBuffers(), options.inlineBytes());
    }

    IbvQp createHandle() {
        IbvQp.Shape shape = new IbvQp.Shape(
                datagrams, options.sendDepth(), receiveDepth(), options.maxBuffers(), options.inlineBytes());
        return Failures.pinning(
                "create a queue pair on " + domain.device() + " with depths " + shape.sendDepth() + " and "
                        + shape.receiveDepth() + " and " + shape.inlineBytes() + " inline bytes",
                2 * nativeBytes(), // Some cards take more than the estimate.
                () -> new IbvQp(
                        domain.handle(),
                        sends.handle(),
                        receives.handle(),
                        shared == null ? null : shared.handle(),
                        shape));
    }

    IbvQp.Route route(String operation, IbvContext.PortAttributes link, QueuePairAddress peer) {
        Gid ours = port.gid().gid();
        if (link.ethernet() && peer.gid().isIpv4() != ours.isIpv4()) {
            throw new IllegalArgumentException(operation + ": our GID " + ours + " and the peer's " + peer.gid()
                    + " are of different IP versions; choose the same subnet on both sides");
        }
        return new IbvQp.Route(
                port.port().number(),
                peer.lid(),
                options.serviceLevel(),
                link.ethernet() || link.needsGlobalRoute() || options.trafficClass() != 0,
                peer.gid().high(),
                peer.gid().low(),
                port.gid().index(),
                options.trafficClass());
    }
}
