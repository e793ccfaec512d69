package io.chagres.ffi.blas;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.ffi.blas.BlasSettings.Source;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;

class BlasSettingsTest {
    private static BlasSettings settings(Map<String, String> properties, Map<String, String> environment) {
        Properties all = new Properties();
        all.putAll(properties);
        return BlasSettings.of(all, environment, 8);
    }

    @Test
    void thePropertyWinsInAnyLetterCase() {
        Map<String, String> environment = Map.of("CHAGRES_BLAS", "Java", "CHAGRES_THREADS", " 3 ");
        assertThat(settings(Map.of(), Map.of()).source()).isEqualTo(Source.AUTO);
        assertThat(settings(Map.of(), environment).source()).isEqualTo(Source.JAVA);
        assertThat(settings(Map.of("chagres.blas", ""), environment).origin()).isEqualTo("CHAGRES_BLAS=Java");
        assertThat(settings(Map.of("Chagres.BLAS", "SYSTEM"), environment).source())
                .isEqualTo(Source.SYSTEM);
        assertThat(settings(Map.of(), environment).threads()).isEqualTo(3);
        assertThat(settings(Map.of("chagres.threads", "AUTO"), environment).threadsChosen())
                .isFalse();
    }

    @Test
    void pathsKeepTheirCase() {
        BlasSettings settings =
                settings(Map.of("chagres.blas", "/opt/Lib/x.so"), Map.of("CHAGRES_UNPACK_DIR", "Natives"));
        assertThat(settings.file()).isEqualTo(Path.of("/opt/Lib/x.so"));
        assertThat(settings.unpackFolder()).isEqualTo(Path.of("Natives").toAbsolutePath());
    }

    @Test
    void theDefaultThreadsAreTheProcessorsUnlessOpenBlasIsToldFewer() {
        assertThat(settings(Map.of(), Map.of()).threads()).isEqualTo(8);
        assertThat(settings(Map.of(), Map.of("OMP_NUM_THREADS", "2")).threads()).isEqualTo(2);
        assertThat(settings(Map.of(), Map.of("OPENBLAS_NUM_THREADS", "99", "OMP_NUM_THREADS", "2"))
                        .threads())
                .isEqualTo(8);
        assertThat(settings(Map.of("chagres.threads", "4"), Map.of("OPENBLAS_NUM_THREADS", "1"))
                        .threads())
                .isEqualTo(4);
    }

    @Test
    void anUnknownValueNamesTheSettingAndTheChoices() {
        assertThatThrownBy(() -> settings(Map.of(), Map.of("CHAGRES_BLAS", "mkl")))
                .hasMessageContainingAll("CHAGRES_BLAS", "'mkl'", "auto, bundled, system, java");
        for (String value : new String[] {"0", "-1", "two", "1.5"}) {
            assertThatThrownBy(() -> settings(Map.of("chagres.threads", value), Map.of()))
                    .hasMessageContainingAll("chagres.threads", value, "from 1 up");
        }
    }

    @Test
    void callersAndThreadsTogetherFitTheBuffersOfAnyBuild() {
        assertThat(CallGate.callerLimit(1, 64)).isOne();
        for (int builtFor = 2; builtFor <= 512; builtFor++) {
            assertThat(CallGate.callerLimit(builtFor, 1024) + builtFor).isLessThanOrEqualTo(Math.max(50, 2 * builtFor));
        }
    }
}
