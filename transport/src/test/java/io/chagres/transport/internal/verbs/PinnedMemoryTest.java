package io.chagres.transport.internal.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.transport.internal.verbs.PinnedMemory.Use;
import io.chagres.verbs.internal.pinning.Pages;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

final class PinnedMemoryTest {
    private static final long PAGE = 4096;

    private final PinnedMemory pinned = new PinnedMemory(PinnedMemory.LEAST);
    private final List<String> evicted = new ArrayList<>();

    private PinnedMemory.Evictable idle(String name, long cost) {
        assertThat(pinned.tryTake(cost, Use.TRANSFER)).isTrue();
        PinnedMemory.Evictable entry = new PinnedMemory.Evictable() {
            @Override
            public long cost() {
                return cost;
            }

            @Override
            public void evict() {
                evicted.add(name);
                pinned.evicted(this);
            }
        };
        pinned.becameIdle(entry);
        return entry;
    }

    @Test
    void everyPageThatIsTouchedCounts() {
        MemorySegment pages = Arena.ofAuto().allocate(2 * Pages.BYTES, Pages.BYTES);
        assertThat(Pages.touchedBy(pages.asSlice(0, Pages.BYTES))).isEqualTo(Pages.BYTES);
        assertThat(Pages.touchedBy(pages.asSlice(Pages.BYTES - 1, 2))).isEqualTo(2 * Pages.BYTES);
    }

    @Test
    void noOtherUseCanStarveTransfers() {
        for (Use use : List.of(Use.EXPOSED, Use.CONNECTION, Use.AWAITING_PEER)) {
            assertThat(pinned.tryTake(pinned.room(use), use)).isTrue();
            assertThat(pinned.tryTake(PAGE, use)).isFalse();
        }
        assertThat(pinned.tryTake(PinnedMemory.LEAST / 8, Use.TRANSFER)).isTrue();
        assertThat(pinned.tryTake(PAGE, Use.TRANSFER)).isFalse();

        AtomicInteger retries = new AtomicInteger();
        pinned.whenRoomGrows(retries::incrementAndGet);
        pinned.give(PAGE, Use.TRANSFER);
        assertThat(retries).hasValue(1);
        assertThat(pinned.tryTake(PAGE, Use.TRANSFER)).isTrue();
    }

    @Test
    void theLeastRecentlyUsedMakeWayAndNoMore() {
        long quarter = PinnedMemory.LEAST / 4;
        PinnedMemory.Evictable reused = idle("reused", quarter);
        PinnedMemory.Evictable busy = idle("busy", quarter);
        idle("old", quarter);
        idle("new", quarter);
        pinned.becameBusy(busy);
        pinned.becameBusy(reused);
        pinned.becameIdle(reused);

        assertThat(pinned.tryTake(4 * quarter, Use.TRANSFER)).isFalse();
        assertThat(evicted).isEmpty();
        assertThat(pinned.tryTake(2 * quarter, Use.CONNECTION)).isTrue();
        assertThat(evicted).containsExactly("old", "new");
        assertThat(pinned.peak()).isEqualTo(PinnedMemory.LEAST);
    }

    @Test
    void accountsShareTheLimitAndCountApart() {
        PinnedMemory second = pinned.newAccount();

        assertThat(pinned.tryTake(PinnedMemory.LEAST - PAGE, Use.TRANSFER)).isTrue();
        assertThat(second.tryTake(2 * PAGE, Use.TRANSFER)).isFalse();
        pinned.give(PAGE, Use.TRANSFER);
        assertThat(second.tryTake(2 * PAGE, Use.TRANSFER)).isTrue();

        assertThat(pinned.live()).isEqualTo(PinnedMemory.LEAST - 2 * PAGE);
        assertThat(pinned.peak()).isEqualTo(PinnedMemory.LEAST - PAGE);
        assertThat(second.peak()).isEqualTo(2 * PAGE);
    }
}
