package io.chagres.tensor.nn;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;

/** Numbers that name a class or a row of a table. Indexing alone would let a negative one count from the end. */
final class Ids {
    private Ids() {}

    /** As int64, if each is a whole number from 0 to {@code count - 1}. */
    static Tensor checked(String operation, String what, Tensor given, long count) {
        Tensor values = given.detach();
        Tensor ids = values.astype(DType.INT64);
        Tensor wrong = ids.lazy()
                .less(0)
                .logicalOr(ids.lazy().greaterEqual(count))
                .logicalOr(ids.lazy().notEqual(values))
                .evaluate();
        if (wrong.any().getLong() != 0) {
            double first =
                    values.reshape(-1).getDouble(wrong.reshape(-1).argmax(0).getLong());
            throw new IllegalArgumentException(
                    operation + ": the " + what + " " + first + " is not a whole number from 0 to " + (count - 1));
        }
        return ids;
    }
}
