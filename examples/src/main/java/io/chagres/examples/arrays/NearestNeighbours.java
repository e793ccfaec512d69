package io.chagres.examples.arrays;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.io.IOException;

/** Labels each test picture by a vote of the five nearest training pictures. */
public final class NearestNeighbours {
    private static final int BATCH = 500;

    private NearestNeighbours() {}

    public static void main(String[] args) throws IOException {
        Tensor train = FashionMnist.pictures(args[0], "train");
        Tensor labels = FashionMnist.labels(args[0], "train");
        Tensor test = FashionMnist.pictures(args[0], "t10k");
        Tensor answers = FashionMnist.labels(args[0], "t10k");
        Tensor classes = Tensor.arange(DType.INT64, 0, 10, 1);
        Tensor halfSquares = train.vecdot(train).divide(2);

        long right = 0;
        for (long first = 0; first < test.size(0); first += BATCH) {
            try (Scope batch = Scope.open()) {
                Tensor nearness = test.slice(0, first, first + BATCH, 1).matmul(train.matrixTranspose());
                Tensor nearest =
                        nearness.subtractInPlace(halfSquares).topK(5, 1).indices();
                Tensor votes =
                        labels.take(nearest, 0).expandDims(2).equal(classes).sum(1);
                right += votes.argmax(1)
                        .equal(answers.slice(0, first, first + BATCH, 1))
                        .sum()
                        .getLong();
            }
        }
        IO.println("accuracy " + (double) right / (double) test.size(0));
    }
}
