package io.chagres.memory.internal.monitor;

import io.chagres.memory.internal.Account;
import io.chagres.memory.internal.Census;
import io.chagres.memory.internal.Owner;
import io.chagres.memory.internal.limits.Limit;
import io.chagres.memory.internal.limits.ProcessLimits;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The figures behind the public {@code MemorySnapshot}, which documents them. */
public record Snapshot(
        long resident,
        long heapUsed,
        long heapCommitted,
        long heapMax,
        List<Limit> limits,
        List<Usage> budgets,
        List<Owner> owners,
        List<Owner> leaks) {
    private static final int MAX_OWNERS = 10;

    /** One budget, with all the budgets inside it. */
    public record Usage(String path, long limit, long live, long peak, long pooled, long pinned, long mapped) {}

    /** Looks at this process now. */
    public static Snapshot take(Account root) {
        Runtime jvm = Runtime.getRuntime();
        long committed = jvm.totalMemory();
        long used = committed - jvm.freeMemory();
        Census census = Census.of(root);
        List<Usage> budgets = new ArrayList<>();
        addBudgets(census, root, root.name(), budgets, new HashSet<>());
        return new Snapshot(
                ProcessLimits.OF_THIS_PROCESS.resident(),
                used,
                committed,
                jvm.maxMemory(),
                ProcessLimits.OF_THIS_PROCESS.limits(),
                List.copyOf(budgets),
                census.owners().stream().limit(MAX_OWNERS).toList(),
                census.leaks());
    }

    private static void addBudgets(
            Census census, Account account, String wanted, List<Usage> budgets, Set<String> paths) {
        String path = wanted;
        for (int copy = 2; !paths.add(path); copy++) {
            path = wanted + "#" + copy;
        }
        budgets.add(new Usage(
                path,
                account.limit(),
                account.live(),
                account.peak(),
                census.pooled(account),
                account.pinned.get(),
                account.mapped.get()));
        for (Account child : account.children()) {
            addBudgets(census, child, path + "/" + child.name(), budgets, paths);
        }
    }
}
