package io.chagres.sql.internal.group;

import org.apache.spark.sql.catalyst.expressions.UnsafeRow;

/** Combines the buffers of two groups with the same key. For one thread. */
public interface Merger {
    /** Returns {@code earlier} with its new contents, or another row that is valid until the next call. */
    UnsafeRow merge(UnsafeRow earlier, UnsafeRow later);
}
