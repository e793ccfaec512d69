package io.chagres.sql.internal.group;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.shuffle.internal.format.Bytes;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DistinctCountTest {
    /** Keys in sequence are the hardest for the hash, and the commonest. */
    @ParameterizedTest
    @CsvSource({"130000, 1", "130000, 4294967296", "3000000, 1", "3000000, 1000"})
    void estimatesToThreePercent(int keys, long step) {
        DistinctCount count = new DistinctCount();
        byte[] key = new byte[16];
        for (long i = 0; i < 2L * keys; i++) {
            Bytes.putLong(key, 8, i % keys * step);
            count.add(Keys.hash(key, 0, key.length));
        }
        assertThat(count.estimate() / keys).isBetween(0.97, 1.03);
    }
}
