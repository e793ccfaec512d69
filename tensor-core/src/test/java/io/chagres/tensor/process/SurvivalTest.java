package io.chagres.tensor.process;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.tensor.Blas;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Phaser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways in which a careless call of OpenBLAS ends the process. */
class SurvivalTest {
    static final class Scenario {
        public static void main(String[] arguments) throws InterruptedException {
            Thread.setDefaultUncaughtExceptionHandler((_, e) -> {
                System.out.println("failed: " + e);
                Runtime.getRuntime().halt(1);
            });
            switch (arguments[0]) {
                case "stacks" -> stacks();
                case "crowd" -> crowd();
                case "close" -> closeWhileMultiplying();
                default -> exitWhileMultiplying();
            }
            System.out.println("survived with " + Blas.inUse().threads() + " threads");
        }

        private static void stacks() throws InterruptedException {
            Runnable work = () -> {
                Probe.solve(400);
                Probe.multiply(300);
            };
            work.run();
            Thread.ofPlatform().start(work).join();
            Thread.ofPlatform().stackSize(256 << 10).start(work).join();
            Thread.ofVirtual().start(work).join();
        }

        /** A few large calls among the small ones keep the automatic thread count changing. */
        private static void crowd() throws InterruptedException {
            Phaser together = new Phaser(300);
            List<Thread> callers = new ArrayList<>();
            for (int i = 0; i < 300; i++) {
                int n = i % 100 == 50 ? 520 : 64;
                callers.add(Thread.ofPlatform().start(() -> {
                    together.arriveAndAwaitAdvance();
                    Probe.multiply(n);
                    Probe.solve(n);
                }));
            }
            for (Thread caller : callers) {
                caller.join();
            }
        }

        private static void closeWhileMultiplying() throws InterruptedException {
            try (Budget budget = Budget.root().child("shared", 1 << 30)) {
                Thread worker;
                try (Scope shared = Scope.openShared(budget)) {
                    worker = startMultiplying(Tensor.full(DType.FLOAT32, 1, 1200, 1200), shared);
                }
                Budget.trimPool();
                worker.join();
            }
        }

        /** The JVM waits a moment for native calls as it exits, so this one must be much longer. */
        private static void exitWhileMultiplying() throws InterruptedException {
            Probe.multiply(8);
            Tensor square = Tensor.zeros(DType.FLOAT64, 5000, 5000);
            Thread.ofPlatform().daemon().start(() -> square.matmul(square));
            Thread.sleep(200);
        }

        /** Returns when a daemon thread is most likely inside OpenBLAS. */
        private static Thread startMultiplying(Tensor square, Scope scope) throws InterruptedException {
            CountDownLatch started = new CountDownLatch(1);
            Thread worker = Thread.ofPlatform().daemon().start(() -> {
                try {
                    while (true) {
                        try (Scope own = Scope.open()) {
                            square.matmul(square);
                        }
                        started.countDown();
                    }
                } catch (IllegalStateException e) {
                    System.out.println("stopped, and " + scope + (scope.isOpen() ? " is open" : " is closed"));
                }
            });
            started.await();
            Thread.sleep(10);
            return worker;
        }
    }

    private static String run(String scenario, String... flags) {
        return Jvm.run(Jvm.of(Scenario.class, List.of(flags), scenario)).ok();
    }

    @ParameterizedTest
    @ValueSource(strings = {"bundled", "system"})
    void threadedCallsSurviveOnAnyStack(String library) {
        if (library.equals("system")) {
            Jvm.requireSystemOpenBlas();
        }
        assertThat(run("stacks", "-Dchagres.threads=2", "-Dchagres.blas=" + library))
                .isEqualTo("survived with 2 threads\n");
    }

    @Test
    void threeHundredCallersSurvive() {
        assertThat(run("crowd", "-XX:ActiveProcessorCount=2")).isEqualTo("survived with 2 threads\n");
    }

    @Test
    void aSharedScopeMayCloseDuringAProduct() {
        assertThat(run("close")).contains("is closed", "survived");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void theJvmMayExitDuringAProduct(int threads) {
        assertThat(run("exit", "-Dchagres.threads=" + threads)).isEqualTo("survived with " + threads + " threads\n");
    }
}
