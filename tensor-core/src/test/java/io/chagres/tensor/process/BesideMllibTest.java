package io.chagres.tensor.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ludovic.netlib.blas.NativeBLAS;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two OpenBLAS builds in one process crash it if a call of one binds to the other. */
class BesideMllibTest {
    static final class Both {
        public static void main(String[] arguments) throws IOException {
            if (arguments[0].equals("mllib")) {
                multiplyAsMllibDoes();
            }
            Probe.multiply(300);
            multiplyAsMllibDoes();
            Probe.main(arguments);
        }

        private static void multiplyAsMllibDoes() {
            int n = 300;
            double[] twos = new double[n * n];
            double[] product = new double[n * n];
            Arrays.fill(twos, 2);
            NativeBLAS blas = NativeBLAS.getInstance();
            blas.dgemm("N", "N", n, n, n, 1, twos, n, twos, n, 0, product, n);
            System.out.println(blas.getClass().getSimpleName() + " gave "
                    + Arrays.toString(Arrays.stream(product).distinct().toArray()));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mllib", "chagres"})
    void eachKeepsItsOwnLibrary(String first) throws IOException {
        Path system = Jvm.requireSystemOpenBlas();
        assertThat(Jvm.run(Jvm.of(Both.class, List.of("-Dchagres.threads=2"), first))
                        .ok())
                .contains("JNIBLAS gave [1200.0]", "mapped " + system.toRealPath())
                .contains("multiplied on OpenBLAS 0.3.34", "bundled", "solved");
    }

    @Test
    void aSystemLibraryWithGlobalSymbolsDoesNotCaptureOurs() {
        ProcessBuilder both = Jvm.of(Both.class, List.of("-Dchagres.threads=2"), "mllib");
        both.environment().put("LD_PRELOAD", Jvm.requireSystemOpenBlas().toString());
        assertThat(Jvm.run(both).ok()).contains("JNIBLAS gave [1200.0]", "multiplied on OpenBLAS 0.3.34", "solved");
    }
}
