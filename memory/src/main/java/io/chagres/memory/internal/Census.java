package io.chagres.memory.internal;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Who holds the bytes of one account, found by visiting every block. That spares
 * allocation the cost of keeping such counts. Other threads go on meanwhile, and a block that changes hands may be missed or counted for its last holder.
 */
public final class Census {
    private final Account top;
    private final Map<Lifetime, Long> held = new HashMap<>();
    private final Map<Account, Long> pooled = new HashMap<>();

    private Census(Account top) {
        this.top = top;
    }

    public static Census of(Account top) {
        Census census = new Census(top);
        Block.all().forEach(census::count);
        return census;
    }

    private void count(Block block) {
        Account account = block.account();
        Lifetime owner = block.owner();
        if (account == null || !account.isWithin(top)) {
            return;
        }
        if (owner != null) {
            held.merge(owner, block.size(), Long::sum);
        } else if (!block.isHeld()) {
            for (; account != null; account = account.parent()) {
                pooled.merge(account, block.size(), Long::sum);
            }
        }
    }

    /** Largest first. */
    public List<Owner> owners() {
        List<Owner> owners = grouped(_ -> true);
        long reserved = top.reserved.get();
        if (reserved > 0) {
            owners.add(new Owner("reservations", reserved, ""));
        }
        return largestFirst(owners);
    }

    public List<Owner> leaks() {
        return ownersWhere(Lifetime::isLeaked);
    }

    /** The owners among the scopes that pass a test, which is made once for each. */
    public List<Owner> ownersWhere(Predicate<Lifetime> test) {
        return largestFirst(grouped(test));
    }

    private List<Owner> grouped(Predicate<Lifetime> test) {
        Map<List<String>, Long> sums = new HashMap<>();
        held.forEach((lifetime, bytes) -> {
            if (test.test(lifetime)) {
                sums.merge(List.of(lifetime.asOwner(), lifetime.openedAt()), bytes, Long::sum);
            }
        });
        List<Owner> owners = new ArrayList<>();
        sums.forEach((key, bytes) -> owners.add(new Owner(key.getFirst(), bytes, key.getLast())));
        return owners;
    }

    private static List<Owner> largestFirst(List<Owner> owners) {
        owners.sort(Comparator.comparingLong(Owner::bytes).reversed().thenComparing(Owner::name));
        return List.copyOf(owners);
    }

    /** The bytes that were freed in an account or in its descendants, and now wait in the pool. */
    public long pooled(Account account) {
        return pooled.getOrDefault(account, 0L);
    }
}
