package io.chagres.memory.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SizesTest {
    @ParameterizedTest
    @CsvSource({"100,100 B", "7b,7 B", "1536K,1.5 MiB", "64mb,64 MiB", "' 2 GiB ',2 GiB", "1t,1 TiB"})
    void readsAndPrints(String text, String printed) {
        assertThat(Sizes.format(Sizes.parse("size", text))).isEqualTo(printed);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-1", "1.5g", "1x", "99999999p"})
    void refusesTheRest(String text) {
        assertThatThrownBy(() -> Sizes.parse("size", text)).hasMessageStartingWith("size: '" + text + "' is not");
    }
}
