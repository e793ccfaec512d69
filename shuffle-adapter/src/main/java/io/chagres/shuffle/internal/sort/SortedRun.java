package io.chagres.shuffle.internal.sort;

import io.chagres.shuffle.internal.format.BlockOutput;
import java.io.IOException;

/** Sorted records, one at a time. */
public interface SortedRun extends Merge.Source {
    /** Writes the record as it was read. */
    void copyTo(BlockOutput out) throws IOException;
}
