package io.chagres.tensor.internal.training;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;

/** Numbers that name a class or a row of a table. Indexing alone would let a negative one count from the end. */
public final class Ids {
    private Ids() {}

    /** As int64, if each is a whole number from 0 to {@code count - 1}. */
    public static Tensor checked(String operation, String what, Tensor given, long count) {
        Tensor values = given.detach();
        for (double id : values.toDoubleArray()) {
            if (!(id >= 0 && id < count && id == Math.rint(id))) {
                throw new IllegalArgumentException(
                        operation + ": the " + what + " " + id + " is not a whole number from 0 to " + (count - 1));
            }
        }
        return values.astype(DType.INT64);
    }
}
