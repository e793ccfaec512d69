package io.chagres.examples.arrays;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.linalg.Linalg;
import java.io.IOException;

/** Projects the training pictures on their first 50 principal components. */
public final class Pca {
    private static final int COMPONENTS = 50;

    private Pca() {}

    public static void main(String[] args) throws IOException {
        Tensor x = FashionMnist.pictures(args[0], "train");
        x.subtractInPlace(x.mean(0));

        Tensor covariance = x.matrixTranspose().matmul(x).divide(x.size(0));
        Tensor components = Linalg.eigh(covariance).eigenvectors().flip(1).narrow(1, 0, COMPONENTS);
        Tensor projected = x.matmul(components);

        IO.println("share of the variance "
                + projected.var(0).sum().divide(Linalg.trace(covariance)).item());
    }
}
