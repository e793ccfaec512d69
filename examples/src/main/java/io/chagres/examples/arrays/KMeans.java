package io.chagres.examples.arrays;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.io.IOException;

/** Groups the training pictures around ten centres, with 30 passes of Lloyd's algorithm. */
public final class KMeans {
    private static final int CLUSTERS = 10;

    private KMeans() {}

    public static void main(String[] args) throws IOException {
        Tensor x = FashionMnist.pictures(args[0], "train");
        Tensor clusters = Tensor.arange(DType.INT64, 0, CLUSTERS, 1).expandDims(1);

        Tensor centres = Scope.iterate(x.narrow(0, 0, CLUSTERS), 30, before -> {
            Tensor members = distances(x, before).argmin(1).equal(clusters).astype(DType.FLOAT32);
            return members.matmul(x).divide(members.keepdims().sum(1).maximum(1));
        });

        Tensor squares = distances(x, centres).min(1).add(x.vecdot(x));
        IO.println("mean squared distance " + squares.mean().item());
    }

    /** The squared distances, less each picture's own squared length. */
    private static Tensor distances(Tensor x, Tensor centres) {
        return centres.vecdot(centres)
                .subtract(x.matmul(centres.matrixTranspose()).multiply(2));
    }
}
