package io.chagres.onnx;

import static io.chagres.onnx.Fixtures.graph;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Budget;
import io.chagres.memory.BudgetExceededException;
import io.chagres.memory.MemorySnapshot;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Every test ends with a check for leaks. */
@Timeout(60)
class OnnxModelTest {
    @TempDir
    Path folder;

    private Budget budget;
    private Scope scope;

    @BeforeEach
    void open() {
        budget = Budget.root().child("test", 256 << 20);
        scope = Scope.open(budget);
    }

    @AfterEach
    void close() {
        scope.close();
        budget.close();
    }

    private static Map<String, Tensor> x(float... values) {
        return Map.of("x", Tensor.of(values, values.length / 3, 3));
    }

    private static Map<String, Tensor> passes(long count) {
        return Map.of("n", Tensor.full(DType.INT64, count));
    }

    @Test
    void aDynamicAxisTakesAnySize() {
        try (OnnxModel model = OnnxModel.load(graph("dense"))) {
            assertThat(model.inputs()).hasToString("['x' float32 [batch, 3]]");
            assertThat(model.outputs().getFirst().shape().orElseThrow()).containsExactly(-1, 2);
            assertThat(model.run(x(1, 1, 1)).get("y").toFloatArray()).containsExactly(16, 29);
            assertThat(model.run(x(1, 0, 0, 0, 0, 1)).get("y").toFloatArray()).containsExactly(10, 21, 14, 25);
            assertThat(model.run(Map.of("x", Tensor.zeros(DType.FLOAT32, 0, 3)))
                            .get("y")
                            .shape())
                    .containsExactly(0, 2);
        }
    }

    @Test
    void everyTypePassesBothWays() {
        Map<String, Tensor> inputs = new HashMap<>();
        Arrays.stream(DType.values())
                .forEach(type -> inputs.put(
                        type.toString(), Tensor.of(new int[] {0, 1, 1}).astype(type)));
        try (OnnxModel model = OnnxModel.load(graph("types"))) {
            Map<String, Tensor> outputs = model.run(inputs);
            for (DType type : DType.values()) {
                assertThat(outputs.get(type + " twice").dtype()).isEqualTo(type);
                assertThat(outputs.get(type + " twice").toIntArray()).containsExactly(0, 1, 1, 0, 1, 1);
            }
        }
    }

    @Test
    void viewsAndForeignMemoryAreInputsToo() {
        try (OnnxModel model = OnnxModel.load(graph("add"));
                Arena arena = Arena.ofConfined()) {
            Tensor unaligned = Tensor.wrap(arena.allocate(17).asSlice(1), DType.FLOAT32, 2, 2);
            unaligned.copyFrom(Tensor.full(DType.FLOAT32, 10));
            Tensor transposed = Tensor.of(new float[] {1, 2, 3, 4}, 2, 2).permute(1, 0);
            assertThat(model.run(Map.of("a", transposed, "b", unaligned))
                            .get("sum")
                            .toFloatArray())
                    .containsExactly(11, 13, 12, 14);
            assertThat(model.inputs().getFirst().shape()).isEmpty();
        }
    }

    @Test
    void anInputIsNotCopied() {
        Tensor large = Tensor.zeros(DType.FLOAT32, 40 << 20); // Two of them would not fit the budget.
        try (OnnxModel model = OnnxModel.load(graph("add"))) {
            Map<String, Tensor> inputs = Map.of("a", large.reshape(-1, 1), "b", Tensor.zeros(DType.FLOAT32, 0));
            assertThat(model.run(inputs).get("sum").shape()).containsExactly(40 << 20, 0);
        }
    }

    @Test
    void anOutputSharesNothingWithInputsWeightsOrOtherOutputs() {
        try (OnnxModel model = OnnxModel.load(graph("aliases"))) {
            Tensor x = Tensor.of(new float[] {1, 2});
            for (int run = 0; run < 2; run++) {
                Map<String, Tensor> outputs = model.run(Map.of("x", x));
                assertThat(outputs.keySet()).containsExactly("x", "same", "view", "weight");
                outputs.forEach((name, output) -> {
                    assertThat(output.getDouble(1)).isEqualTo(name.equals("weight") ? 8 : 2);
                    output.setDouble(-1, 1);
                });
            }
        }
    }

    @Test
    void outputsEndWithTheirScopeAndNotWithTheModel() {
        OnnxModel model = OnnxModel.load(graph("dense"));
        Tensor lost;
        Tensor kept;
        try (Scope inner = Scope.open()) {
            lost = model.run(x(1, 1, 1)).get("y");
            kept = inner.keep(model.run(x(0, 0, 0)).get("y"));
        }
        model.close();
        model.close();
        assertThat(kept.add(1).toFloatArray()).containsExactly(11, 21);
        assertThatIllegalStateException().isThrownBy(lost::toFloatArray);
        assertThatIllegalStateException()
                .isThrownBy(() -> model.run(x(1, 1, 1)))
                .withMessageContaining("dense.onnx is closed");
    }

    @Test
    void aWrongInputIsNamedWithWhatWasExpectedAndWhatCame() {
        Tensor closed;
        try (Scope _ = Scope.open()) {
            closed = Tensor.zeros(DType.FLOAT32, 1, 3);
        }
        Tensor right = Tensor.zeros(DType.FLOAT32, 1, 3);
        try (OnnxModel model = OnnxModel.load(graph("dense"));
                OnnxModel add = OnnxModel.load(graph("add"))) {
            Map.of(
                            Map.of("x", Tensor.zeros(DType.FLOAT32, 2, 4)),
                                    "'x' must be float32 [batch, 3], but is float32 [2, 4]",
                            Map.of("x", Tensor.zeros(DType.FLOAT32, 3)), "but is float32 [3]",
                            Map.of("x", right.astype(DType.FLOAT64)), "but is float64 [1, 3]. Convert it",
                            Map.of("X", right), "'x' float32 [batch, 3] is missing. The call has 'X' float32 [1, 3]",
                            Map.of("x", right, "z", right), "no input 'z'. It takes 'x'")
                    .forEach((inputs, message) -> assertThatIllegalArgumentException()
                            .isThrownBy(() -> model.run(inputs))
                            .withMessageContaining(message));
            assertThatIllegalStateException().isThrownBy(() -> model.run(Map.of("x", closed)));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> model.run(x(1, 1, 1), RunOptions.DEFAULT.withOutputs("z")))
                    .withMessageContaining("no output 'z'. It gives 'y'");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> add.run(Map.of("a", right, "b", Tensor.zeros(DType.FLOAT32, 5))))
                    .withMessageContainingAll("'a' float32 [1, 3]", "'b' float32 [5]", "Add", "3 by 5")
                    .withMessageNotContainingAny("onnxruntime::", ".h:");
            assertThat(model.run(x(0, 0, 0)).get("y").toFloatArray()).containsExactly(10, 20);
        }
    }

    @Test
    void whatNoTensorHoldsIsRefusedOrLeftOut() {
        assertThatThrownBy(() -> OnnxModel.load(graph("string-input")))
                .hasMessageContaining("its input 'text' string [n]");
        try (OnnxModel model = OnnxModel.load(graph("string-output"))) {
            Map<String, Tensor> inputs = Map.of("x", Tensor.of(new float[] {2}));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> model.run(inputs))
                    .withMessageContaining("'text' string");
            assertThat(model.run(inputs, RunOptions.DEFAULT.withOutputs("minus"))
                            .get("minus")
                            .item())
                    .isEqualTo(-2);
        }
    }

    private static void assertRefused(Path file, String message) {
        assertThatThrownBy(() -> OnnxModel.load(file))
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageContaining(message);
    }

    @Test
    void aDamagedModelIsRefusedWithItsName() throws IOException {
        Path file = folder.resolve("model.onnx");
        assertRefused(file, "model.onnx: there is no such file");
        assertRefused(folder, "it has no model.onnx");
        assertRefused(Files.write(file, new byte[0]), "model.onnx: it is empty");
        assertRefused(Files.writeString(file, "<!doctype html><html>"), "it is no ONNX model");
        assertRefused(Files.writeString(file, "version https://git-lfs.github.com/spec/v1\n"), "Git LFS pointer");
        assertRefused(Files.write(file, Arrays.copyOf(Files.readAllBytes(graph("dense")), 100)), "it is cut off");
        assertRefused(graph("unknown-operator"), "Teleport");
    }

    @Test
    void externalWeightsAreReadAndNotMapped() throws IOException {
        Path file = Files.copy(graph("external"), folder.resolve("model.onnx"));
        assertThat(OnnxModel.weightFiles(file)).containsExactly("weights.bin");
        assertRefused(file, "weights.bin: there is no such file");
        Path weights = Files.copy(Fixtures.resource("graphs/weights.bin"), folder.resolve("weights.bin"));
        try (OnnxModel model = OnnxModel.load(folder)) {
            Files.write(weights, new byte[4]);
            assertThat(model.run(x(1, 1, 1)).get("y").toFloatArray()).containsExactly(16, 29);
        }
        assertRefused(file, "weights.bin: it has 4 bytes, but the model needs 32");
        String bytes = Files.readString(file, StandardCharsets.ISO_8859_1).replace("weights.bin", "../ghts.bin");
        assertRefused(Files.writeString(file, bytes, StandardCharsets.ISO_8859_1), "not a file in its own folder");
    }

    @Test
    void theFilesMayBeLinksAsInHuggingFacesCache() throws IOException {
        Path blobs = Fixtures.copied(Fixtures.resource("graphs"), Files.createDirectory(folder.resolve("blobs")));
        Path snapshot = Files.createDirectory(folder.resolve("snapshot"));
        Files.createSymbolicLink(snapshot.resolve("model.onnx"), blobs.resolve("external.onnx"));
        Files.createSymbolicLink(
                snapshot.resolve("weights.bin"), Files.move(blobs.resolve("weights.bin"), blobs.resolve("1")));
        try (OnnxModel model = OnnxModel.load(snapshot)) {
            assertThat(model.run(x(1, 1, 1)).get("y").toFloatArray()).containsExactly(16, 29);
        }
    }

    @Test
    void weightsAndWorkingMemoryShowInTheSnapshotUntilTheModelIsClosed() {
        try (OnnxModel minilm = OnnxModel.load(Fixtures.MINILM);
                OnnxModel fill = OnnxModel.load(graph("fill"));
                Scope _ = Scope.open()) {
            assertThat(fill.run(Map.of("shape", Tensor.of(new long[] {8 << 20})))
                            .get("sum")
                            .item())
                    .isZero();
            Map<String, Long> live = new HashMap<>();
            MemorySnapshot.take().budgets().forEach(usage -> live.put(usage.path(), usage.live()));
            assertThat(live.get("root/test/onnx minilm")).isBetween(86L << 20, 100L << 20);
            assertThat(live.get("root/test/onnx fill.onnx")).isBetween(32L << 20, 66L << 20);
        }
        assertThat(budget.live()).isZero();
    }

    @Test
    void aBudgetRefusesWeightsAndRunsAndTheModelGoesOn() {
        try (Budget small = budget.child("small", 40 << 20);
                Scope _ = Scope.open(small)) {
            assertThatThrownBy(() -> OnnxModel.load(Fixtures.MINILM)).isInstanceOf(BudgetExceededException.class);
            try (OnnxModel fill = OnnxModel.load(graph("fill"))) {
                Tensor _ = Tensor.zeros(DType.UINT8, 20 << 20);
                // This fits the limit but not what is left of it, so the arena is given back afterwards.
                assertThat(fill.run(Map.of("shape", Tensor.of(new long[] {7 << 20})))
                                .get("sum")
                                .item())
                        .isZero();
                assertThat(small.live()).isLessThan(22 << 20);
                for (long floats : new long[] {64 << 20, 1L << 50}) {
                    assertThatThrownBy(() -> fill.run(Map.of("shape", Tensor.of(new long[] {floats}))))
                            .isInstanceOf(BudgetExceededException.class);
                }
                assertThat(fill.run(Map.of("shape", Tensor.of(new long[] {1 << 20})))
                                .get("sum")
                                .item())
                        .isZero();
            }
        }
    }

    @Test
    void aDeadlineACancellationAndAnInterruptEachEndARun() {
        try (OnnxModel model = OnnxModel.load(graph("loop"))) {
            AtomicInteger asked = new AtomicInteger();
            Thread caller = Thread.currentThread();
            Map.of(
                            RunOptions.DEFAULT.withTimeout(Duration.ofMillis(50)), "deadline of 50 ms",
                            RunOptions.DEFAULT.withCancellation(() -> asked.incrementAndGet() > 3), "it was cancelled",
                            RunOptions.DEFAULT.withCancellation(() -> {
                                        caller.interrupt();
                                        return false;
                                    }),
                                    "interrupted")
                    .forEach((options, message) -> {
                        assertThatThrownBy(() -> model.run(passes(Long.MAX_VALUE), options))
                                .isInstanceOf(CancellationException.class)
                                .hasMessageContaining(message);
                        assertThat(Thread.interrupted()).isEqualTo(message.equals("interrupted"));
                        assertThat(model.run(passes(5)).get("count").item()).isEqualTo(5);
                    });
        }
    }

    @Test
    void manyThreadsShareOneModel() {
        try (OnnxModel model = OnnxModel.load(graph("dense"), 2);
                ExecutorService threads = Executors.newFixedThreadPool(8)) {
            List<CompletableFuture<Void>> all = IntStream.range(0, 8)
                    .mapToObj(thread -> CompletableFuture.runAsync(
                            () -> {
                                for (int i = 0; i < 500; i++) {
                                    try (Scope _ = Scope.open(budget)) {
                                        assertThat(model.run(x(i, thread, 0))
                                                        .get("y")
                                                        .toFloatArray())
                                                .containsExactly(10 + 2 * thread, 20 + i + 3 * thread);
                                    }
                                }
                            },
                            threads))
                    .toList();
            all.forEach(CompletableFuture::join);
        }
    }

    @Test
    void aRunOutlastsTheCloseOfItsModelAndOfItsInputsScope() throws InterruptedException {
        OnnxModel model = OnnxModel.load(graph("loop"));
        CountDownLatch running = new CountDownLatch(2); // The second look is the watchdog's.
        CompletableFuture<Void> closed = new CompletableFuture<>();
        CompletableFuture<?> run;
        try (Scope _ = Scope.openShared()) {
            Map<String, Tensor> inputs = passes(Long.MAX_VALUE);
            run = CompletableFuture.runAsync(() -> model.run(inputs, RunOptions.DEFAULT.withCancellation(() -> {
                running.countDown();
                return closed.isDone();
            })));
            running.await();
            model.close();
        }
        assertThat(budget.live()).isPositive();
        closed.complete(null);
        assertThatThrownBy(run::join).hasStackTraceContaining("it was cancelled");
        assertThat(budget.live()).isZero();
    }
}
