package io.chagres.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.transport.PinnedMemory.Use;
import io.chagres.transport.PinnedMemory.Window;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

final class PinnedMemoryTest {
    private final MemorySegment pages = Arena.ofAuto().allocate(1 << 20, 4096);

    @Test
    void everyPageThatIsTouchedCounts() {
        assertThat(PinnedMemory.cost(pages.asSlice(0, 4096))).isEqualTo(4096);
        assertThat(PinnedMemory.cost(pages.asSlice(4095, 2))).isEqualTo(8192);
    }

    @Test
    void noOtherUseCanStarveTransfers() {
        PinnedMemory pinned = new PinnedMemory(PinnedMemory.LEAST);
        long taken = 0;
        for (Use use : new Use[] {Use.EXPOSED, Use.CONNECTION, Use.LEASE}) {
            while (pinned.tryTake(4096, use)) {
                taken += 4096;
            }
        }
        AtomicInteger retries = new AtomicInteger();
        Window window = pinned.tryTakeWindow(pages.asSlice(1), Use.TRANSFER, null);
        assertThat(window.bytes().byteSize()).isGreaterThanOrEqualTo(16 << 10);
        assertThat(taken + window.cost()).isLessThanOrEqualTo(PinnedMemory.LEAST);

        assertThat(pinned.tryTakeWindow(pages, Use.TRANSFER, retries::incrementAndGet))
                .isNull();
        pinned.give(window.cost());
        assertThat(retries).hasValue(1);
        assertThat(pinned.tryTakeWindow(pages, Use.TRANSFER, null)).isNotNull();
    }

    @Test
    void accountsShareTheLimitAndCountApart() {
        PinnedMemory first = new PinnedMemory(PinnedMemory.LEAST);
        PinnedMemory second = first.newAccount();
        assertThat(first.tryTake(PinnedMemory.LEAST - 4096, Use.TRANSFER)).isTrue();
        assertThat(second.tryTake(8192, Use.TRANSFER)).isFalse();
        first.give(4096);
        assertThat(second.tryTake(8192, Use.TRANSFER)).isTrue();
        assertThat(first.live()).isEqualTo(PinnedMemory.LEAST - 8192);
        assertThat(first.peak()).isEqualTo(PinnedMemory.LEAST - 4096);
        assertThat(second.peak()).isEqualTo(8192);
    }
}
