package io.chagres.collectives;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.IntToLongFunction;

/** Every operation once, on integers, against results that are worked out from the ranks' numbers. */
final class Exercises {
    private Exercises() {}

    private static long value(int rank, int index) {
        return (rank + 1L) * 1_000_003 + index * (rank + 7L);
    }

    private static long sum(int ranks, int index) {
        long triangle = ranks * (ranks + 1L) / 2;
        return triangle * 1_000_003 + index * (triangle + 6L * ranks);
    }

    private static long[] values(int length, IntToLongFunction at) {
        long[] values = new long[length];
        Arrays.setAll(values, at);
        return values;
    }

    private static Tensor own(Group group, int length) {
        return Tensor.of(values(length, i -> value(group.rank(), i)));
    }

    private static void check(String what, Tensor tensor, IntToLongFunction expected) {
        assertThat(Arrays.mismatch(tensor.toLongArray(), values((int) tensor.size(), expected)))
                .as("the first wrong element of %d after %s", tensor.size(), what)
                .isEqualTo(-1);
    }

    static void all(Group group, int length) throws IOException {
        try (Scope _ = Scope.open()) {
            onOneTensor(group, length);
            onBlocks(group, length > 1000 ? length / 2 : length);
        }
    }

    private static void onOneTensor(Group group, int length) throws IOException {
        int rank = group.rank();
        int size = group.size();
        int root = length % size;
        Tensor tensor = own(group, length);
        group.allReduce(tensor, Reduction.SUM);
        check("allReduce", tensor, i -> sum(size, i));

        tensor = own(group, length);
        group.reduce(tensor, Reduction.SUM, root);
        check("reduce", tensor, i -> rank == root ? sum(size, i) : value(rank, i));
        group.broadcast(tensor, root);
        check("broadcast", tensor, i -> sum(size, i));

        int mirror = size - 1 - rank;
        if (rank < mirror) {
            group.send(own(group, length), mirror);
        } else if (rank > mirror) {
            group.receive(tensor, mirror);
            check("receive", tensor, i -> value(mirror, i));
        }
    }

    private static void onBlocks(Group group, int block) throws IOException {
        int rank = group.rank();
        int size = group.size();
        Tensor all = Tensor.zeros(DType.INT64, (long) block * size);
        group.allGather(own(group, block), all);
        check("allGather", all, i -> value(i / block, i % block));

        Tensor input = own(group, block * size);
        Tensor part = Tensor.zeros(DType.INT64, block);
        group.reduceScatter(input, part, Reduction.SUM);
        check("reduceScatter", part, i -> sum(size, rank * block + i));
        group.allToAll(input, all);
        check("allToAll", all, i -> value(i / block, rank * block + i % block));

        Tensor ownBlock = input.narrow(0, (long) rank * block, block);
        group.reduceScatter(input, ownBlock, Reduction.SUM);
        group.allGather(ownBlock, input);
        check("both in place", input, i -> sum(size, i));
    }
}
