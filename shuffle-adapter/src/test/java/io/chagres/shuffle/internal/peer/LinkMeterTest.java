package io.chagres.shuffle.internal.peer;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LinkMeterTest {
    private static final long SECOND = 1_000_000_000;

    private long now;
    private final LinkMeter meter = new LinkMeter(() -> now);

    private void fetch(long bytes, long nanos) {
        meter.begin();
        now += nanos;
        meter.end(bytes);
    }

    @Test
    void countsOverlappingFetchesOnceAndPausesNever() {
        meter.begin();
        fetch(2_500_000, SECOND);
        assertThat(meter.rate()).isZero();
        meter.end(500_000);
        now += 100 * SECOND;
        fetch(3_000_000, SECOND);
        assertThat(meter.rate()).isEqualTo(3e6);
    }

    @Test
    void aFailureIsNoMeasurementAndOldOnesAreForgotten() {
        fetch(0, 100 * SECOND);
        fetch(50_000_000, SECOND);
        fetch(5_000_000, SECOND);
        assertThat(meter.rate()).isEqualTo(50e6);
        for (int i = 0; i < 40; i++) {
            fetch(5_000_000, SECOND);
        }
        assertThat(meter.rate()).isEqualTo(5e6);
    }
}
