package io.chagres.tensor.internal.loops;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** Each form of a loop over rows gives the bits of the scalar one, and writes nothing else. */
class RowFormsTest {
    private static final int ROWS = 3;
    private static final int STRIDE = 1103;

    @Test
    void atAwkwardLengths() throws ReflectiveOperationException {
        for (DType dtype : List.of(DType.FLOAT32, DType.FLOAT64)) {
            for (Method loop : RowLoops.class.getMethods()) {
                for (int columns : new int[] {0, 1, 15, 16, 17, 67, 1100}) {
                    boolean single = dtype == DType.FLOAT32;
                    double[] expected =
                            run(loop, dtype, columns, single ? ScalarFloatRows.INSTANCE : ScalarDoubleRows.INSTANCE);
                    for (RowLoops form :
                            List.of(single ? VectorFloatRows.INSTANCE : VectorDoubleRows.INSTANCE, Loops.rows(dtype))) {
                        assertThat(run(loop, dtype, columns, form))
                                .as("%s of %d", loop.getName(), columns)
                                .isEqualTo(expected);
                    }
                }
            }
        }
    }

    private static double[] run(Method loop, DType dtype, int columns, RowLoops form)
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
            loop.invoke(form, arguments);
            return all.toDoubleArray();
        }
    }
}
