package io.chagres.memory;

import io.chagres.memory.internal.Account;
import io.chagres.memory.internal.Log;
import io.chagres.memory.internal.Pool;
import io.chagres.memory.internal.limits.ProcessLimits;
import java.lang.management.ManagementFactory;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.ObjectName;

/** The snapshot, for JMX. Only the lists of budgets and owners cost a visit to every block. Any thread may call. */
final class SnapshotBean implements MemorySnapshotMXBean {
    private final Account root;

    private SnapshotBean(Account root) {
        this.root = root;
    }

    /** Takes the first name that no other copy of Chagres has. */
    static void register(Account root) {
        for (int copy = 1; ; copy++) {
            try {
                ObjectName name = new ObjectName(NAME + (copy == 1 ? "" : ",copy=" + copy));
                ManagementFactory.getPlatformMBeanServer().registerMBean(new SnapshotBean(root), name);
                return;
            } catch (InstanceAlreadyExistsException e) {
                // The next name, then.
            } catch (JMException e) {
                Log.warn("native memory cannot be shown over JMX: " + e);
                return;
            }
        }
    }

    @Override
    public long getLive() {
        return root.live();
    }

    @Override
    public long getPeak() {
        return root.peak();
    }

    @Override
    public long getPooled() {
        return Pool.bytes();
    }

    @Override
    public long getPinned() {
        return root.pinned.get();
    }

    @Override
    public long getMapped() {
        return root.mapped.get();
    }

    @Override
    public long getHeapUsed() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    @Override
    public long getHeapCommitted() {
        return Runtime.getRuntime().totalMemory();
    }

    @Override
    public long getHeapMax() {
        return Runtime.getRuntime().maxMemory();
    }

    @Override
    public long getResident() {
        return ProcessLimits.OF_THIS_PROCESS.resident();
    }

    @Override
    public MemorySnapshot.Limit getLimit() {
        return getLimits().getFirst();
    }

    @Override
    public List<MemorySnapshot.Limit> getLimits() {
        return MemorySnapshot.limits(ProcessLimits.OF_THIS_PROCESS.limits());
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
