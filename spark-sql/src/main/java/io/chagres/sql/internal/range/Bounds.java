package io.chagres.sql.internal.range;

import io.chagres.sql.internal.catalyst.Trees;
import io.chagres.sql.internal.catalyst.Unsupported;
import io.chagres.sql.internal.sort.RowOrder;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.RangePartitioner;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.codegen.LazilyGeneratedOrdering;
import org.apache.spark.sql.catalyst.plans.physical.RangePartitioning;
import org.apache.spark.sql.internal.SQLConf;
import org.jspecify.annotations.Nullable;
import scala.Function1;
import scala.Product2;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.collection.immutable.Seq;
import scala.reflect.ClassTag$;
import scala.runtime.BoxedUnit;

/** The keys that cut an exchange's input into ranges. Spark's own partitioner samples for them, when they are first needed. */
final class Bounds implements Serializable {
    private static final long serialVersionUID = 1L;

    private final transient RangePartitioning ranges;
    private final transient Seq<Attribute> input;
    private final transient Supplier<RDD<InternalRow>> rows;
    private @Nullable RangeOfRow rangeOfRow;
    private int partitions;

    Bounds(RangePartitioning ranges, Seq<Attribute> input, Supplier<RDD<InternalRow>> rows) {
        this.ranges = ranges;
        this.input = input;
        this.rows = rows;
    }

    /** Reads the bounds that Spark's partitioner has found, for which it has no public getter. */
    static Field sparksBounds() throws NoSuchFieldException {
        Field field = RangePartitioner.class.getDeclaredField("rangeBounds");
        field.setAccessible(true);
        return field;
    }

    synchronized int partitions() {
        rangeOfRow();
        return partitions;
    }

    synchronized Expression rangeOfRow() {
        if (rangeOfRow == null) {
            try {
                RowOrder order = RowOrder.ofProjected(ranges.ordering(), input);
                byte[][] bounds = Stream.of((Object[]) sparksBounds().get(sample(order)))
                        .map(bound -> ((UnsafeRow) bound).getBytes())
                        .toArray(byte[][]::new);
                partitions = bounds.length + 1;
                rangeOfRow = new RangeOfRow(order, bounds);
            } catch (Unsupported | ReflectiveOperationException e) {
                throw new IllegalStateException(
                        "Chagres cannot find the ranges of an exchange that it has accepted", e);
            }
        }
        return rangeOfRow;
    }

    private RangePartitioner<InternalRow, Object> sample(RowOrder order) {
        List<SortOrder> onKeys = new ArrayList<>();
        for (SortOrder key : Trees.list(ranges.ordering())) {
            Expression column = new BoundReference(onKeys.size(), key.dataType(), key.nullable());
            onKeys.add(new SortOrder(column, key.direction(), key.nullOrdering(), Trees.seq(List.of())));
        }
        return new RangePartitioner<>(
                ranges.numPartitions(),
                rows.get().mapPartitionsInternal(new Keys(order), false, ClassTag$.MODULE$.apply(Tuple2.class)),
                true,
                SQLConf.get().rangeExchangeSampleSizePerPartition(),
                new LazilyGeneratedOrdering(Trees.<SortOrder>seq(onKeys)),
                ClassTag$.MODULE$.apply(InternalRow.class));
    }

    private record Keys(RowOrder order)
            implements Function1<Iterator<InternalRow>, Iterator<Product2<InternalRow, Object>>>, Serializable {
        @Override
        public Iterator<Product2<InternalRow, Object>> apply(Iterator<InternalRow> rows) {
            UnsafeProjection projection = order.newProjection();
            return rows.map(row -> new Tuple2<>(projection.apply(row).copy(), BoxedUnit.UNIT));
        }
    }
}
