package io.chagres.sql.internal.group;

import io.chagres.shuffle.internal.resource.TaskMemory;
import io.chagres.shuffle.internal.sort.RecordPages;
import java.nio.LongBuffer;

/**
 * Finds groups by hash, with open addressing. An entry holds a hash and a record's pointer plus one. The hash's top bits
 * choose the slot, so growing reads and writes in order. For one thread.
 */
final class GroupIndex {
    private final TaskMemory.Part memory;
    private final LongBuffer entries;
    private final LongBuffer candidates = LongBuffer.allocate(Batch.MAX_GROUPS);
    private final int mask;
    private final int shift;

    /** The number of slots is a power of two. */
    GroupIndex(TaskMemory.Part memory, int slots) {
        this.memory = memory;
        this.entries = memory.allocateLongs(slots);
        this.mask = slots - 1;
        this.shift = Integer.numberOfLeadingZeros(mask);
        for (int slot = 0; entries.isDirect() && slot < slots; slot++) {
            entries.put(slot, 0);
        }
    }

    /** Takes over the entries of a smaller index. */
    void addAll(GroupIndex old) {
        for (int from = 0; from <= old.mask; from++) {
            long entry = old.entries.get(from);
            if (entry != 0) {
                int slot = (int) (entry >>> 32) >>> shift;
                while (entries.get(slot) != 0) {
                    slot = (slot + 1) & mask;
                }
                entries.put(slot, entry);
            }
        }
    }

    /** Touches the first slot of each group of a batch, and then the records that have their hashes. */
    void prefetch(Batch batch, RecordPages records) {
        int count = batch.count();
        for (int i = 0; i < count; i++) {
            candidates.put(i, entries.get(batch.hash(i) >>> shift));
        }
        int found = 0;
        for (int i = 0; i < count; i++) {
            int hash = batch.hash(i);
            long entry = candidates.get(i);
            for (int slot = hash >>> shift; entry != 0 && (int) (entry >>> 32) != hash; entry = entries.get(slot)) {
                slot = (slot + 1) & mask;
            }
            candidates.put(found, entry - 1);
            found += entry != 0 ? 1 : 0;
        }
        records.prefetch(candidates, 0, found);
    }

    /** The slot of the group that has the key of the record at {@code at}, or the free slot for it. */
    int find(int hash, byte[] bytes, int at, RecordPages records) {
        for (int slot = hash >>> shift; ; slot = (slot + 1) & mask) {
            long entry = entries.get(slot);
            int pointer = (int) entry - 1;
            if (entry == 0
                    || ((int) (entry >>> 32) == hash
                            && Keys.haveSameKey(records.page(pointer), RecordPages.offset(pointer), bytes, at))) {
                return slot;
            }
        }
    }

    /** -1 for a free slot. */
    int pointer(int slot) {
        return (int) entries.get(slot) - 1;
    }

    void set(int slot, int hash, int pointer) {
        entries.put(slot, (long) hash << 32 | (pointer + 1));
    }

    void free() {
        memory.free();
    }
}
