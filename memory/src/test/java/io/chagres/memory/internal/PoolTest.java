package io.chagres.memory.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class PoolTest {
    @Test
    void aBlockIsAtMostASixteenthLargerThanAsked() {
        SplittableRandom random = new SplittableRandom(1);
        for (int i = 0; i < 20_000; i++) {
            long bytes = random.nextLong(1L << random.nextInt(1, 45));
            long size = Pool.blockSize(bytes);
            assertThat(size).isBetween(bytes, bytes + Math.max(64, bytes / 16));
            assertThat(size % 64).isZero();
            assertThat(Pool.blockSize(size)).isEqualTo(size);
        }
    }

    @Test
    void everySizeHasItsOwnShelf() {
        Budget.trimPool();
        long total = 0;
        for (long size = 64; size <= 4 << 20; size = Pool.blockSize(size + 1)) {
            try (Scope scope = Scope.open()) {
                scope.allocateUninitialized(size);
            }
            total += size;
            assertThat(Budget.poolSize()).isEqualTo(total);
        }
        Budget.trimPool();
        assertThat(Budget.poolSize()).isZero();
    }
}
