package io.chagres.tensor.nn;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OptimizerTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 7, 8, 259, 5000, 100_003})
    void theFusedLoopsGiveTheBitsOfTheExpressions(int size) {
        for (Optimizer optimizer : List.of(Optimizer.adamW(0.03), Optimizer.sgd(0.03, 0.9))) {
            assertThat(weightsAfterSteps(optimizer, size, true)).isEqualTo(weightsAfterSteps(optimizer, size, false));
        }
    }

    private static float[] weightsAfterSteps(Optimizer optimizer, int size, boolean fused) {
        try (Scope scope = Scope.open()) {
            SplittableRandom random = new SplittableRandom(size);
            Tensor weights = Tensor.uniform(DType.FLOAT32, random, size);
            List<Tensor> state = optimizer.stateNames().stream()
                    .map(_ -> Tensor.zeros(DType.FLOAT32, size))
                    .toList();
            for (int step = 0; step < 20; step++) {
                Tensor gradient = Tensor.uniform(DType.FLOAT32, random, size).subtract(0.5);
                optimizer.update(new Optimizer.Part(weights, gradient, state, step), 0.03, fused);
            }
            return weights.toFloatArray();
        }
    }
}
