package io.chagres.tensor.internal;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PromotionTest {
    private final Promotion promotion = new Promotion(10);

    private long elementsUntilTrial() {
        long elements = 0;
        while (!promotion.count(1024)) {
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
            promotion.tried(512, 1_000_000);
            assertThat(elementsUntilTrial()).isGreaterThan(500_000);
        }
        assertThat(promotion.isPromoted()).isFalse();
    }

    @Test
    void fastTrialsPromoteUnlessTheyFillNoVector() {
        for (int trial = 0; trial < 100; trial++) {
            promotion.tried(13, 10);
        }
        assertThat(promotion.isPromoted()).isFalse();
        for (int trial = 0; trial < 10; trial++) {
            promotion.tried(512, 200);
        }
        assertThat(promotion.isPromoted()).isTrue();
    }
}
