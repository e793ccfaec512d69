package io.chagres.examples;

import io.chagres.tensor.Tensor;
import java.util.SplittableRandom;

/** Checks a matrix product without a BLAS. */
final class Products {
    private static final int ELEMENTS = 32;

    private Products() {}

    /** Works out some elements by hand. The matrices must be positive, so that no sum cancels. */
    static void spotCheck(Tensor a, Tensor b, Tensor product) {
        SplittableRandom random = new SplittableRandom(2);
        for (int i = 0; i < ELEMENTS; i++) {
            long row = random.nextLong(product.size(0));
            long column = random.nextLong(product.size(1));
            double[] left = a.select(0, row).toDoubleArray();
            double[] right = b.select(1, column).toDoubleArray();
            double expected = 0;
            for (int k = 0; k < left.length; k++) {
                expected += left[k] * right[k];
            }
            double actual = product.getDouble(row, column);
            if (!(Math.abs(actual - expected) <= 1e-4 * expected)) {
                throw new IllegalStateException("the product is wrong: element [%d, %d] is %s, not %s"
                        .formatted(row, column, actual, expected));
            }
        }
    }
}
