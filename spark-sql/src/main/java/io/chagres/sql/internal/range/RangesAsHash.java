package io.chagres.sql.internal.range;

import io.chagres.sql.internal.catalyst.Trees;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.physical.HashPartitioning;

/** A range partitioning that extends Spark's hash partitioning. Only the hidden exchange of {@link RangeExchanges} has it. */
@SuppressWarnings("unchecked") // Scala's generic bridges are raw.
final class RangesAsHash extends HashPartitioning {
    private static final long serialVersionUID = 1L;

    private final Bounds bounds;

    RangesAsHash(Bounds bounds) {
        super(Trees.seq(List.of()), 1);
        this.bounds = bounds;
    }

    @Override
    public int numPartitions() {
        return bounds.partitions();
    }

    @Override
    public Expression partitionIdExpression() {
        return bounds.rangeOfRow();
    }
}
