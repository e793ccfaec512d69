package io.chagres.sql.internal.aggregate;

import io.chagres.sql.internal.catalyst.Metrics;
import io.chagres.sql.internal.catalyst.Trees;
import io.chagres.sql.internal.row.RowBytes;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;
import scala.Function2;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/**
 * Finishes an aggregation whose input is sorted by key. An input row is a key and a buffer already, so a group of one row
 * goes straight to the result.
 *
 * @param merged an input row that stands for two, bound to those two
 * @param output bound to an input row
 */
@SuppressWarnings("serial") // Every expression is serializable.
record MergeSortedRows(
        Metrics metrics, int fields, List<Expression> keys, List<Expression> merged, List<Expression> output)
        implements Function2<Object, Iterator<InternalRow>, Iterator<InternalRow>>, Serializable {
    static MergeSortedRows of(Aggregation aggregation, Metrics metrics) {
        List<Attribute> input = aggregation.input();
        Map<ExprId, Expression> earlier = new HashMap<>();
        Map<ExprId, Expression> later = new HashMap<>();
        List<Expression> merged = new ArrayList<>(Trees.bind(input, input));
        List<Attribute> buffer = aggregation.buffer();
        int firstField = input.size() - buffer.size();
        for (int i = 0; i < buffer.size(); i++) {
            DataType type = buffer.get(i).dataType();
            earlier.putIfAbsent(buffer.get(i).exprId(), new BoundReference(firstField + i, type, true));
            later.putIfAbsent(
                    input.get(firstField + i).exprId(), new BoundReference(input.size() + firstField + i, type, true));
        }
        int field = firstField;
        for (AggregateCall call : aggregation.calls()) {
            for (Expression step : call.steps()) {
                merged.set(field++, Trees.substitute(Trees.substitute(step, earlier), later));
            }
        }
        return new MergeSortedRows(metrics, input.size(), aggregation.keys(), merged, output(aggregation, earlier));
    }

    private static List<Expression> output(Aggregation aggregation, Map<ExprId, Expression> buffer) {
        Map<ExprId, Expression> results = new HashMap<>();
        List<Attribute> names = Trees.list(aggregation.stock().aggregateAttributes());
        for (int i = 0; i < names.size(); i++) {
            results.putIfAbsent(
                    names.get(i).exprId(),
                    Trees.substitute(aggregation.calls().get(i).function().evaluateExpression(), buffer));
        }
        List<Expression> columns = Trees.expressions(aggregation.stock().resultExpressions());
        return Trees.bind(
                columns.stream()
                        .map(column -> Trees.substitute(column, results))
                        .toList(),
                aggregation.input());
    }

    @Override
    public Iterator<InternalRow> apply(Object partition, Iterator<InternalRow> rows) {
        return rows.hasNext() ? new Groups(this, (Integer) partition, rows) : rows;
    }

    private static final class Groups extends AbstractIterator<InternalRow> {
        private final Iterator<InternalRow> rows;
        private final SQLMetric count;
        private final UnsafeProjection keyOf;
        private final UnsafeProjection merge;
        private final UnsafeProjection finish;
        private final JoinedRow both = new JoinedRow();
        /** The group so far, and its key. */
        private final RowBytes held = new RowBytes();

        private final UnsafeRow group;
        private final UnsafeRow key;
        /** The first row of the next group, and its key. */
        private @Nullable UnsafeRow ahead;

        private UnsafeRow keyAhead;

        Groups(MergeSortedRows task, int partition, Iterator<InternalRow> rows) {
            this.rows = rows;
            count = task.metrics.rows();
            keyOf = Trees.projection(task.keys);
            merge = Trees.projection(task.merged);
            finish = Trees.projection(task.output);
            finish.initialize(partition);
            group = new UnsafeRow(task.fields);
            key = new UnsafeRow(task.keys.size());
            ahead = (UnsafeRow) rows.next();
            keyAhead = keyOf.apply(ahead);
        }

        @Override
        public boolean hasNext() {
            return ahead != null;
        }

        @Override
        public InternalRow next() {
            if (ahead == null) {
                throw new NoSuchElementException("the aggregation has no more groups");
            }
            hold(ahead);
            ahead = null;
            while (ahead == null && rows.hasNext()) {
                UnsafeRow row = (UnsafeRow) rows.next();
                keyAhead = keyOf.apply(row);
                if (keyAhead.equals(key)) {
                    hold(merge.apply(both.apply(group, row)));
                } else {
                    ahead = row;
                }
            }
            count.add(1);
            return finish.apply(group);
        }

        private void hold(UnsafeRow row) {
            held.clear();
            held.add(row);
            held.add(keyAhead);
            RowBytes.point(key, held.bytes(), RowBytes.point(group, held.bytes(), 0));
        }
    }
}
