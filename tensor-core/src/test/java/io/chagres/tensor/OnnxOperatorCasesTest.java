package io.chagres.tensor;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Scope;
import io.chagres.tensor.io.Npz;
import io.chagres.testing.Child;
import io.chagres.testing.Project;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The operator cases in Python's {@code onnx} package, for the operators that are a function of ours. */
class OnnxOperatorCasesTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    @Test
    @Tag("slow")
    void everyCaseComesOut(@TempDir Path folder) throws ReflectiveOperationException {
        String python = Project.pythonWith("onnx");
        Path file = folder.resolve("cases.npz");
        Path script = Project.root().resolve("tensor-core/src/test/python/onnx_cases.py");
        Child.run(TIMEOUT, List.of(python, script.toString(), file.toString())).ok();
        try (Scope scope = Scope.open()) {
            Map<String, Tensor> arrays = Npz.read(file);
            assertThat(arrays.keySet()).filteredOn(name -> name.contains(" ")).hasSizeGreaterThan(350);
            assertThat(NumPyCasesTest.failures(arrays, 1e-3)).isEmpty();
        }
    }
}
