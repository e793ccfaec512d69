package io.chagres.sql.internal.sort;

import io.chagres.shuffle.internal.spark.Scala;
import io.chagres.sql.internal.catalyst.Metrics;
import io.chagres.sql.internal.catalyst.Replacement;
import io.chagres.sql.internal.catalyst.Unsupported;
import java.io.IOException;
import java.io.Serializable;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.execution.SortExec;
import org.jspecify.annotations.Nullable;
import scala.Function1;
import scala.collection.Iterator;
import scala.collection.immutable.Seq;
import scala.reflect.ClassTag$;

/** Does the work of Spark's sort, with a stable radix sort. */
@SuppressWarnings("unchecked") // Scala's generic bridges are raw.
public final class ChagresSortExec extends Replacement<SortExec> {
    private static final long serialVersionUID = 1L;

    private final Latest latest = new Latest();

    private ChagresSortExec(SortExec stock) {
        super(stock);
    }

    public static ChagresSortExec of(SortExec stock) throws Unsupported {
        RowOrder.of(stock.sortOrder(), stock.child().output());
        return new ChagresSortExec(stock);
    }

    @Override
    protected ChagresSortExec replace(SortExec changed) {
        return new ChagresSortExec(changed);
    }

    @Override
    public String nodeName() {
        return "ChagresSort";
    }

    @Override
    protected Metrics.Kind metricKind() {
        return Metrics.Kind.SORT;
    }

    @Override
    public Seq<SortOrder> outputOrdering() {
        return stock().outputOrdering();
    }

    @Override
    public RDD<InternalRow> doExecute() {
        try {
            Task task = new Task(RowOrder.of(stock().sortOrder(), child().output()), output().size(), counts(), latest);
            return child().execute().mapPartitionsInternal(task, false, ClassTag$.MODULE$.apply(InternalRow.class));
        } catch (Unsupported e) {
            throw e.afterAccepting(this);
        }
    }

    /** A merge join calls this in a task, when one side has ended and the rest of the other is not needed. */
    @Override
    public void cleanupResources() {
        try {
            if (latest.rows != null) {
                latest.rows.abandon();
            }
        } catch (IOException e) {
            throw Scala.undeclared(e);
        }
        super.cleanupResources();
    }

    /** Each task deserializes a copy of its own, which its plan and its function share. */
    private static final class Latest implements Serializable {
        private static final long serialVersionUID = 1L;

        private transient @Nullable SortedRows rows;
    }

    private record Task(RowOrder order, int fields, Metrics metrics, Latest latest)
            implements Function1<Iterator<InternalRow>, Iterator<InternalRow>>, Serializable {
        @Override
        public Iterator<InternalRow> apply(Iterator<InternalRow> input) {
            SortedRows rows = new SortedRows(input, order, fields, metrics);
            latest.rows = rows;
            return rows;
        }
    }
}
