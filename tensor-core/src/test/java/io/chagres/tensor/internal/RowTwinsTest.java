package io.chagres.tensor.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** Each vector loop over rows gives the bits of its scalar twin, and writes nothing else. */
class RowTwinsTest {
    private static final int ROWS = 3;
    private static final int STRIDE = 71;

    @Test
    void atAwkwardLengths() throws ReflectiveOperationException {
        for (DType dtype : List.of(DType.FLOAT32, DType.FLOAT64)) {
            for (Method loop : RowLoops.class.getMethods()) {
                for (int columns : new int[] {0, 1, 15, 16, 17, 67}) {
                    assertThat(run(loop, dtype, columns, true))
                            .as("%s of %d", loop.getName(), columns)
                            .isEqualTo(run(loop, dtype, columns, false));
                }
            }
        }
    }

    private static double[] run(Method loop, DType dtype, int columns, boolean vectors)
            throws ReflectiveOperationException {
        try (Scope scope = Scope.open()) {
            Tensor all = Tensor.normal(dtype, new SplittableRandom(1), loop.getParameterCount(), ROWS, STRIDE)
                    .multiply(2)
                    .round()
                    .divide(3);
            Object[] arguments = new Object[loop.getParameterCount()];
            Arrays.setAll(arguments, i -> switch (i) {
                case 0 -> ROWS;
                case 1 -> columns;
                default ->
                    loop.getParameterTypes()[i] == Span.class
                            ? new Span(all.segment(), (long) i * ROWS * STRIDE + 1, STRIDE)
                            : (Object) (-1.0);
            });
            loop.invoke(Loops.rows(dtype, vectors), arguments);
            return all.toDoubleArray();
        }
    }
}
