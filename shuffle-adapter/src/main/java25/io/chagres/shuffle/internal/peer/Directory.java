package io.chagres.shuffle.internal.peer;

import io.chagres.shuffle.internal.entry.NativeSupport;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockManagerId;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Finds out which executors are running, from one list that the driver gives for all of them, and asks each for its
 * address. Any thread may call.
 */
final class Directory {
    private static final Logger LOG = LoggerFactory.getLogger(Directory.class);

    /** The driver may lose sight of an executor that then registers again, so absence is not for ever. */
    private static final long ABSENT_FOR_NANOS = 60_000_000_000L;

    private final BlockManager blockManager;

    // Guarded by this object's monitor, which is held while the driver is asked, so that one answer serves all.
    private Map<String, BlockManagerId> executors = Map.of();
    private long listedAt = System.nanoTime();
    private final Map<String, Long> absentSince = new HashMap<>();

    /** The executor has left or is being decommissioned, which is nothing to warn of. */
    static final class DepartedException extends IOException {
        private static final long serialVersionUID = 1L;

        DepartedException() {
            super("it has left the application");
        }
    }

    Directory(BlockManager blockManager) {
        this.blockManager = blockManager;
    }

    /**
     * The location is as in a map status, where the port may be that of the external shuffle service.
     *
     * @param since when the caller learned of the location. An older list of executors is asked for again
     */
    PeerAddress lookUp(BlockManagerId location, long since) throws IOException {
        try {
            BlockManagerId executor = running(location.executorId(), since);
            ManagedBuffer reply = blockManager
                    .blockTransferService()
                    .fetchBlockSync(
                            executor.host(),
                            executor.port(),
                            executor.executorId(),
                            NativeSupport.ADDRESS_BLOCK.name(),
                            null);
            try (InputStream in = reply.createInputStream()) {
                return PeerAddress.decode(in);
            }
        } catch (IOException e) {
            throw e;
        } catch (Exception e) { // Scala throws checked exceptions undeclared.
            throw new IOException("it did not say where it listens: " + (e.getCause() == null ? e : e.getCause()), e);
        }
    }

    private synchronized BlockManagerId running(String executorId, long since) throws DepartedException {
        Long absent = absentSince.get(executorId);
        if (absent != null && System.nanoTime() - absent < ABSENT_FOR_NANOS) {
            throw new DepartedException();
        }
        if (listedAt - since <= 0) {
            refresh();
        }
        BlockManagerId executor = executors.get(executorId);
        if (executor == null) {
            absentSince.put(executorId, listedAt);
            throw new DepartedException();
        }
        return executor;
    }

    private void refresh() {
        LOG.debug("Chagres asks the driver which executors are running");
        long now = System.nanoTime();
        Map<String, BlockManagerId> current = new HashMap<>();
        CollectionConverters.asJava(blockManager.master().getPeers(blockManager.blockManagerId()))
                .forEach(peer -> current.put(peer.executorId(), peer));
        executors = current;
        listedAt = now;
        absentSince
                .entrySet()
                .removeIf(old -> current.containsKey(old.getKey()) || now - old.getValue() >= ABSENT_FOR_NANOS);
    }
}
