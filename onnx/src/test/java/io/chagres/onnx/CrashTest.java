package io.chagres.onnx;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Budget;
import io.chagres.memory.BudgetExceededException;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.testing.Child;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What could kill a JVM, each in one of its own. */
class CrashTest {
    @TempDir
    Path folder;

    private String run(Class<?> main) {
        return Child.run(Duration.ofMinutes(2), Child.java(List.of("-XX:TieredStopAtLevel=1"), main, folder.toString()))
                .ok();
    }

    @Test
    void modelsWithChangedBytesAreRefusedOrRunAndNothingIsPrinted() {
        assertThat(run(Damage.class)).matches("\\d{2,} ran, \\d{3} refused, 0 bytes live\\s*");
    }

    @Test
    void theProcessMayExitDuringRuns() {
        assertThat(run(Exit.class)).isEqualToIgnoringNewLines("leaving");
    }

    static final class Damage {
        static void main(String[] arguments) throws IOException {
            SplittableRandom random = new SplittableRandom(1);
            Path file = Path.of(arguments[0], "model.onnx");
            Files.copy(Fixtures.resource("graphs/weights.bin"), file.resolveSibling("weights.bin"));
            int ran = 0;
            int tries = 600;
            for (int i = 0; i < tries; i++) {
                byte[] bytes = Files.readAllBytes(Fixtures.graph(i % 2 == 0 ? "dense" : "external"));
                bytes[random.nextInt(bytes.length)] ^= (byte) (1 << random.nextInt(8));
                try (Scope _ = Scope.open();
                        OnnxModel model = OnnxModel.load(Files.write(file, bytes), 1)) {
                    model.run(Map.of("x", Tensor.ones(DType.FLOAT32, 2, 3)))
                            .values()
                            .forEach(Tensor::toDoubleArray);
                    ran++;
                } catch (UncheckedIOException | IllegalArgumentException | BudgetExceededException _) {
                    // Counted below.
                }
            }
            System.out.println(ran + " ran, " + (tries - ran) + " refused, "
                    + Budget.root().live() + " bytes live");
        }
    }

    static final class Exit {
        static void main() throws InterruptedException {
            TextGenerator model = TextGenerator.load(Fixtures.DECODER, Map.of("threads", "2"));
            CountDownLatch warm = new CountDownLatch(20);
            for (int i = 0; i < 4; i++) {
                Thread.ofPlatform().daemon().start(() -> {
                    while (true) {
                        String _ = model.generate("The work");
                        warm.countDown();
                    }
                });
            }
            warm.await();
            System.out.println("leaving");
            System.exit(0);
        }
    }
}
