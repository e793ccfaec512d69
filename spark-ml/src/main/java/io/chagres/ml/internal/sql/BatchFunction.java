package io.chagres.ml.internal.sql;

import java.util.List;
import org.apache.spark.sql.types.DataType;

/**
 * A function that is faster on many values at once.
 *
 * @param <T> one checked value
 */
public interface BatchFunction<T> extends RowFunction {
    /** Checks a value, and copies it out of the memory that Spark reuses. */
    T read(Object value, DataType type);

    /** About how much heap this input and its result take. */
    long bytes(T input);

    /** The most rows to read ahead for the next batch of a partition. */
    default int rows(int batchesSoFar) {
        return BatchedRows.MAX_ROWS;
    }

    /** One result for each input, in order. */
    List<Object> applyAll(List<T> inputs);

    @Override
    default Object apply(Object value, DataType type) {
        return applyAll(List.of(read(value, type))).getFirst();
    }
}
