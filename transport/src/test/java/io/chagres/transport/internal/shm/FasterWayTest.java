package io.chagres.transport.internal.shm;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

final class FasterWayTest {
    private final FasterWay way = new FasterWay();

    private int rangesThroughTheRing(double ringCost, double pullCost) {
        int count = 0;
        for (int range = 0; range < 1000; range++) {
            boolean ring = way.wantsRing();
            count += ring ? 1 : 0;
            way.record(!ring, ring ? ringCost : pullCost);
        }
        return count;
    }

    @Test
    void itFollowsTheFasterWayAsThatChanges() {
        assertThat(rangesThroughTheRing(2, 1)).isBetween(1, 50);
        assertThat(rangesThroughTheRing(0.5, 1)).isBetween(900, 999);
        assertThat(rangesThroughTheRing(3, 1)).isBetween(1, 50);
    }

    @Test
    void oneRangeThatWasHeldUpChangesNothing() {
        rangesThroughTheRing(0.5, 1);
        way.record(false, 1000);
        assertThat(rangesThroughTheRing(0.5, 1)).isGreaterThan(960);
    }
}
