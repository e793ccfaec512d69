package io.chagres.memory;

import java.util.List;
import java.util.Map;

/**
 * A {@link MemorySnapshot} over JMX, read anew for each attribute. The plain numbers are bytes, of the root budget or the
 * process. This is for {@code JMX.newMXBeanProxy}, and not for users to implement.
 */
public interface MemorySnapshotMXBean {
    /** Its name in the platform's server. A second copy of Chagres, in another class loader, adds {@code ,copy=2}. */
    String NAME = "io.chagres:type=Memory";

    long getLive();

    long getPeak();

    long getPooled();

    long getPinned();

    long getMapped();

    long getHeapUsed();

    long getHeapCommitted();

    long getHeapMax();

    long getResident();

    /** The limit with the least room left. */
    MemorySnapshot.Limit getLimit();

    List<MemorySnapshot.Limit> getLimits();

    /** By path. */
    Map<String, MemorySnapshot.Usage> getBudgets();

    List<MemorySnapshot.Owner> getOwners();

    List<MemorySnapshot.Owner> getLeaks();

    /** All of it, as a table for people. */
    String getReport();
}
