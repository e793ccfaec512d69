package io.chagres.sql.internal.aggregate;

import io.chagres.shuffle.internal.spark.Scala;
import io.chagres.sql.internal.catalyst.Metrics;
import io.chagres.sql.internal.catalyst.Trees;
import io.chagres.sql.internal.group.Aggregator;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.BiFunction;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.jspecify.annotations.Nullable;
import scala.Function2;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/**
 * Aggregates a partition without whole-stage code generation, which is also the way for buffers that hold text. Each row
 * is projected to a key and to the buffer of a group of one.
 *
 * @param results null if the output is each group's key and buffer
 */
@SuppressWarnings("serial") // Every expression is serializable.
record AggregateRows(
        Layout layout,
        Metrics metrics,
        List<Expression> keys,
        List<Expression> bufferOfOneRow,
        @Nullable List<Expression> results,
        List<Expression> output)
        implements Function2<Object, Iterator<InternalRow>, Iterator<InternalRow>>, Serializable {
    static AggregateRows of(Aggregation aggregation, Layout layout, Metrics metrics) {
        boolean buffers = aggregation.givesBuffers();
        return new AggregateRows(
                layout,
                metrics,
                aggregation.keys(),
                aggregation.bufferOfOneRow(),
                buffers ? null : aggregation.results(),
                buffers ? List.of() : aggregation.output());
    }

    @Override
    public Iterator<InternalRow> apply(Object partition, Iterator<InternalRow> rows) {
        if (!rows.hasNext()) {
            return rows;
        }
        try {
            Aggregator aggregator = new Aggregator(layout, metrics);
            UnsafeProjection key = projection(keys, partition);
            UnsafeProjection buffer = projection(bufferOfOneRow, partition);
            while (rows.hasNext()) {
                InternalRow row = rows.next();
                aggregator.add(key.apply(row), buffer.apply(row));
            }
            aggregator.finish();
            return new Output(aggregator, outputOfGroup(partition));
        } catch (IOException e) {
            throw Scala.undeclared(e);
        }
    }

    private static UnsafeProjection projection(List<Expression> bound, Object partition) {
        UnsafeProjection projection = Trees.projection(bound);
        projection.initialize((Integer) partition);
        return projection;
    }

    private BiFunction<UnsafeRow, UnsafeRow, UnsafeRow> outputOfGroup(Object partition) {
        if (results == null) {
            return layout.newJoiner()::join;
        }
        UnsafeProjection evaluate = projection(results, partition);
        UnsafeProjection finish = projection(output, partition);
        JoinedRow both = new JoinedRow();
        return (key, buffer) -> finish.apply(both.apply(key, evaluate.apply(buffer)));
    }

    private static final class Output extends AbstractIterator<InternalRow> {
        private final Aggregator aggregator;
        private final BiFunction<UnsafeRow, UnsafeRow, UnsafeRow> outputOfGroup;
        private boolean ahead;

        Output(Aggregator aggregator, BiFunction<UnsafeRow, UnsafeRow, UnsafeRow> outputOfGroup) {
            this.aggregator = aggregator;
            this.outputOfGroup = outputOfGroup;
        }

        @Override
        public boolean hasNext() {
            try {
                ahead = ahead || aggregator.next();
                return ahead;
            } catch (IOException e) {
                throw Scala.undeclared(e);
            }
        }

        @Override
        public InternalRow next() {
            if (!hasNext()) {
                throw new NoSuchElementException("the aggregation has no more groups");
            }
            ahead = false;
            return outputOfGroup.apply(aggregator.key(), aggregator.buffer());
        }
    }
}
