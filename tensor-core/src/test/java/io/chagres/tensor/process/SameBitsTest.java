package io.chagres.tensor.process;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.testing.Child;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class SameBitsTest {
    /** Prints a checksum of many results, after seeing that it stays the same while the JVM compiles the loops. */
    static final class Checksum {
        public static void main(String[] arguments) {
            Tensor x = Tensor.normal(DType.FLOAT32, new SplittableRandom(1), 300, 1001);
            long cold = of(x);
            for (int round = Integer.parseInt(arguments[0]); round > 0; round--) {
                if (of(x) != cold) {
                    throw new AssertionError("the bits changed with " + round + " rounds left");
                }
            }
            Tensor row = x.select(0, 0);
            for (int call = 0; call < Integer.getInteger("calls", 0); call++) {
                try (Scope scope = Scope.open()) {
                    Tensor _ = row.tanh();
                }
            }
            System.out.println("checksum " + cold);
        }

        private static long of(Tensor x) {
            try (Scope scope = Scope.open()) {
                Tensor wide = x.astype(DType.FLOAT64);
                CRC32 crc = new CRC32();
                for (Tensor result : List.of(
                        x.exp(),
                        x.abs().log(),
                        x.tanh(),
                        x.sigmoid(),
                        x.sum(),
                        x.sum(0),
                        x.sum(1),
                        x.softmax(1),
                        wide.exp(),
                        wide.sum(),
                        wide.sin(),
                        wide.abs().pow(0.5),
                        x.lazy().multiply(x).add(x).relu().evaluate())) {
                    crc.update(result.segment().asByteBuffer());
                }
                return crc.getValue();
            }
        }
    }

    private static String run(int rounds, String... flags) {
        return Child.run(Duration.ofMinutes(5), Child.java(List.of(flags), Checksum.class, String.valueOf(rounds)))
                .ok();
    }

    @Test
    void withoutTheVectorModuleThereIsOneHintAndTheSameBits() {
        String scalar = run(1, "-Dchagres.threads=1", "-Dcalls=20000");
        assertThat(scalar).containsOnlyOnce("--add-modules jdk.incubator.vector");
        assertThat(run(0, "--add-modules=jdk.incubator.vector", "-Dchagres.threads=3"))
                .doesNotContain("scalar loops")
                .endsWith(scalar.substring(scalar.indexOf("checksum")));
    }

    @Test
    void aShortProgramLoadsNoVectorLoop() {
        assertThat(run(0, "--add-modules=jdk.incubator.vector", "-Xlog:class+load"))
                .contains("internal.loops.FloatLoops")
                .doesNotContain("jdk.incubator.vector.FloatVector");
    }

    /** Compiling in the foreground makes sure that the later rounds run optimized code, in trials and after them. */
    @Test
    @Tag("slow")
    void coldAndWarmBitsAreEqual() {
        assertThat(run(150, "--add-modules=jdk.incubator.vector", "-Xbatch", "-Xlog:class+load"))
                .contains(
                        "internal.loops.WideVectorFloatLoops",
                        "internal.loops.WideVectorDoubleLoops",
                        "internal.loops.VectorFloatScans",
                        "checksum");
    }
}
