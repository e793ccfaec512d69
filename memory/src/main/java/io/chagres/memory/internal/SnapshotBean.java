package io.chagres.memory.internal;

import io.chagres.memory.MemorySnapshot;
import io.chagres.memory.MemorySnapshotMXBean;
import java.lang.management.ManagementFactory;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.ObjectName;

/** The snapshot, for JMX. Any thread may call. */
final class SnapshotBean implements MemorySnapshotMXBean {
    private SnapshotBean() {}

    /** Takes the first name that no other copy of Chagres has. */
    static void register() {
        for (int copy = 1; ; copy++) {
            try {
                ObjectName name = new ObjectName(NAME + (copy == 1 ? "" : ",copy=" + copy));
                ManagementFactory.getPlatformMBeanServer().registerMBean(new SnapshotBean(), name);
                return;
            } catch (InstanceAlreadyExistsException e) {
                // The next name, then.
            } catch (JMException e) {
                Watcher.warn("native memory cannot be shown over JMX: " + e);
                return;
            }
        }
    }

    @Override
    public long getLive() {
        return MemorySnapshot.take().root().live();
    }

    @Override
    public long getPeak() {
        return MemorySnapshot.take().root().peak();
    }

    @Override
    public long getPooled() {
        return MemorySnapshot.take().root().pooled();
    }

    @Override
    public long getPinned() {
        return MemorySnapshot.take().root().pinned();
    }

    @Override
    public long getMapped() {
        return MemorySnapshot.take().root().mapped();
    }

    @Override
    public long getHeapUsed() {
        return MemorySnapshot.take().heapUsed();
    }

    @Override
    public long getHeapCommitted() {
        return MemorySnapshot.take().heapCommitted();
    }

    @Override
    public long getHeapMax() {
        return MemorySnapshot.take().heapMax();
    }

    @Override
    public long getResident() {
        return MemorySnapshot.take().resident();
    }

    @Override
    public MemorySnapshot.Limit getLimit() {
        return MemorySnapshot.take().limit();
    }

    @Override
    public List<MemorySnapshot.Limit> getLimits() {
        return MemorySnapshot.take().limits();
    }

    @Override
    public Map<String, MemorySnapshot.Usage> getBudgets() {
        Map<String, MemorySnapshot.Usage> budgets = new LinkedHashMap<>();
        MemorySnapshot.take().budgets().forEach(usage -> budgets.put(usage.path(), usage));
        return budgets;
    }

    @Override
    public List<MemorySnapshot.Owner> getOwners() {
        return MemorySnapshot.take().owners();
    }

    @Override
    public List<MemorySnapshot.Owner> getLeaks() {
        return MemorySnapshot.take().leaks();
    }

    @Override
    public String getReport() {
        return MemorySnapshot.take().toString();
    }
}
