package io.chagres.tensor.internal.loops;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TieringTest {
    private final Tiering tiering = new Tiering(10);

    private long elementsUntilTrial() {
        long elements = 0;
        while (!tiering.count(1024)) {
            elements += 1024;
        }
        return elements;
    }

    @Test
    void aLoopIsTriedOnlyAfterMillionsOfElements() {
        assertThat(elementsUntilTrial()).isGreaterThan(5_000_000);
    }

    @Test
    void slowTrialsArePaidForByPlainWorkAndNeverPromote() {
        long _ = elementsUntilTrial();
        for (int trial = 0; trial < 100; trial++) {
            tiering.tried(512, 1_000_000);
            assertThat(elementsUntilTrial()).isGreaterThan(500_000);
        }
        assertThat(tiering.isVectorized()).isFalse();
    }

    @Test
    void fastTrialsPromoteUnlessTheyFillNoVector() {
        for (int trial = 0; trial < 100; trial++) {
            tiering.tried(13, 10);
        }
        assertThat(tiering.isVectorized()).isFalse();
        for (int trial = 0; trial < 10; trial++) {
            tiering.tried(512, 200);
        }
        assertThat(tiering.isVectorized()).isTrue();
    }
}
