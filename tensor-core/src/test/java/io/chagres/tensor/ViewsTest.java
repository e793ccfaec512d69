package io.chagres.tensor;

import static io.chagres.tensor.DType.INT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Scope;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ViewsTest {
    private final Tensor x = Tensor.of(IntStream.range(0, 24).toArray(), 2, 3, 4);

    @Test
    void viewsPickWhatNumPyPicks() {
        assertThat(x.narrow(-1, 1, 2).select(0, -1).toIntArray()).containsExactly(13, 14, 17, 18, 21, 22);
        assertThat(x.narrow(1, -1, 1).shape()).containsExactly(2, 1, 4);
        assertThat(x.narrow(1, 3, 0).toIntArray()).isEmpty();
        assertThat(x.permute(2, 0, -2).select(0, 1).toIntArray()).containsExactly(1, 5, 9, 13, 17, 21);
        assertThat(x.flip(0, 2).select(1, 0).toIntArray()).containsExactly(15, 14, 13, 12, 3, 2, 1, 0);
        assertThat(x.flip().getLong(0, 0, 0)).isEqualTo(23);
        assertThat(x.matrixTranspose().getLong(1, 3, -2)).isEqualTo(19);
        assertThat(x.reshape(-1, 12).narrow(1, 0, 1).broadcastTo(1, 2, 2).toIntArray())
                .containsExactly(0, 0, 12, 12);
    }

    @Test
    void copiesAndReshapesKeepCOrderForAnyView() {
        Samples.forSeeds(2000, random -> {
            Tensor view = Samples.view(random, Samples.anyType(random), Samples.anyShape(random, random.nextInt(5)));
            long[] shape = {1, 1, 1, view.size()};
            for (long factor : new long[] {2, 2, 3, 2, 3}) {
                if (shape[3] % factor == 0) {
                    shape[3] /= factor;
                    shape[random.nextInt(4)] *= factor;
                }
            }
            double[] expected = Samples.values(view);
            assertThat(view.toDoubleArray()).isEqualTo(expected);
            assertThat(Samples.values(view.copy())).isEqualTo(expected);
            assertThat(Samples.values(view.reshape(shape))).isEqualTo(expected);
        });
    }

    @Test
    void reshapeIsAViewWhereStridesAllow() {
        assertThat(x.narrow(1, 0, 2).reshape(2, 1, 8).storage).isSameAs(x.storage);
        assertThat(x.narrow(2, 0, 2).reshape(3, 2, 2).storage).isSameAs(x.storage);
        assertThat(x.flip().reshape(4, 6).storage).isSameAs(x.storage);
        assertThat(x.permute(2, 0, 1).reshape(2, 2, 6).storage).isSameAs(x.storage);
        assertThat(x.permute(2, 0, 1).reshape(24).storage).isNotSameAs(x.storage);
    }

    @Test
    void theSegmentIsTheTensorsOwnMemory() {
        Tensor row = x.select(0, 1).narrow(0, 1, 1);
        assertThat(row.segment().byteSize()).isEqualTo(16);
        row.segment().setAtIndex(ValueLayout.JAVA_INT, 2, -1);
        assertThat(x.getLong(1, 1, 2)).isEqualTo(-1);
        assertThat(x.flip().narrow(0, 2, 0).segment().byteSize()).isZero();
        assertThatThrownBy(() -> x.flip(0).segment()).hasMessageContaining("contiguous()");
    }

    @Test
    void writesGoThroughViewsAndMayOverlap() {
        Tensor line = Tensor.of(IntStream.range(0, 2000).toArray());
        line.copyFrom(line.flip());
        assertThat(line.toIntArray())
                .isEqualTo(IntStream.range(0, 2000).map(i -> 1999 - i).toArray());

        Tensor framed = Tensor.full(INT32, 9, 3, 4);
        framed.narrow(0, 1, 1).narrow(1, 1, 2).flip().copyFrom(Tensor.of(new double[] {1.5, 2.5}));
        framed.matrixTranspose().setLong(7, 3, 0);
        assertThat(framed.toIntArray()).containsExactly(9, 9, 9, 7, 9, 2, 1, 9, 9, 9, 9, 9);
        assertThatThrownBy(() -> line.broadcastTo(2, 2000).setLong(1, 0, 0)).hasMessageContaining("broadcast view");
    }

    @Test
    void sizesAreLongs() {
        Tensor vast = x.broadcastTo(1L << 40, 2, 3, 4);
        assertThat(vast.size()).isEqualTo(24L << 40);
        assertThat(vast.flip(0).narrow(0, 1L << 39, 2).sum().item()).isEqualTo(2 * 276);
        assertThat(vast.toString()).contains("...");
        assertThatThrownBy(vast::toIntArray).hasMessageContaining("do not fit a Java array");
    }

    @Test
    @Tag("slow")
    void offsetsPass32Bits() {
        try (Scope scope = Scope.open()) {
            Tensor large = Tensor.zeros(DType.UINT8, (1 << 15) + 1, 1 << 16);
            Tensor corner = large.narrow(0, -2, 2).narrow(1, -2, 2);
            corner.copyFrom(Tensor.of(new int[] {1, 2, 3, 4}, 2, 2));
            assertThat(large.segment().get(ValueLayout.JAVA_BYTE, large.size() - 1))
                    .isEqualTo((byte) 4);
            assertThat(corner.matmul(corner).toIntArray()).containsExactly(7, 10, 15, 22);
            assertThat(large.sum().getLong()).isEqualTo(10);
        }
    }

    @Test
    void aCallersArraysAreNotKept() {
        long[] shape = {2, 3, 4};
        Tensor[] made = {
            Tensor.zeros(INT32, shape),
            Tensor.full(INT32, 1, shape),
            x.reshape(shape),
            x.select(0, 0).broadcastTo(shape)
        };
        Arrays.fill(shape, 100);
        for (Tensor tensor : made) {
            tensor.shape()[0] = 100;
            assertThat(tensor.shape()).containsExactly(2, 3, 4);
        }
    }

    @Test
    void misuseNamesTheOperationAndTheValues() {
        assertThatThrownBy(() -> x.narrow(1, 2, 2))
                .hasMessage("narrow: 2 positions from 2 do not fit axis 1 of [2, 3, 4]");
        assertThatThrownBy(() -> x.narrow(1, 1, Long.MAX_VALUE)).hasMessageContaining("do not fit");
        assertThatThrownBy(() -> x.select(3, 0)).hasMessage("select: the shape [2, 3, 4] has no axis 3");
        assertThatThrownBy(() -> x.getDouble(0, -4, 0)).hasMessageContaining("index -4 is outside axis 1");
        assertThatThrownBy(() -> x.getDouble(0)).hasMessageContaining("needs 3 indices");
        assertThatThrownBy(() -> x.permute(0, 1)).hasMessageContaining("each axis");
        assertThatThrownBy(() -> x.permute(0, 2, -1)).hasMessageContaining("axis 2 appears twice");
        assertThatThrownBy(() -> x.reshape(5, -1)).hasMessageContaining("24 elements of [2, 3, 4] as [5, -1]");
        assertThatThrownBy(() -> x.reshape(-1, -1)).hasMessageContaining("one -1");
        assertThatThrownBy(() -> x.broadcastTo(3, 4)).hasMessageContaining("cannot broadcast [2, 3, 4] to [3, 4]");
        assertThatThrownBy(() -> Tensor.zeros(INT32, 2, -1)).hasMessageContaining("negative");
        assertThatThrownBy(() -> Tensor.zeros(INT32, 1L << 32, 1L << 32)).hasMessageContaining("too large");
        assertThatThrownBy(() -> Tensor.of(new int[5], 2, 3)).hasMessageContaining("needs 6 values");
    }

    @Test
    void printsLikeNumPy() {
        assertThat(x.narrow(2, 0, 2).narrow(1, 0, 2).toString())
                .isEqualTo("Tensor(int32, [2, 2, 2])\n[[[0, 1],\n  [4, 5]],\n\n [[12, 13],\n  [16, 17]]]");
        assertThat(Tensor.of(IntStream.range(0, 2000).toArray()).toString())
                .isEqualTo("Tensor(int32, [2000]) [0, 1, 2, ..., 1997, 1998, 1999]");
        assertThat(Tensor.full(DType.FLOAT32, 0.1).toString()).isEqualTo("Tensor(float32, []) 0.1");
        assertThat(Tensor.of(new boolean[] {true, false}).toString()).isEqualTo("Tensor(bool, [2]) [true, false]");
        assertThat(Tensor.zeros(INT32, 0).toString()).isEqualTo("Tensor(int32, [0]) []");
    }
}
