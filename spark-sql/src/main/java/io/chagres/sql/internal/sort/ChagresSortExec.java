package io.chagres.sql.internal.sort;

import io.chagres.shuffle.internal.spark.Scala;
import io.chagres.sql.internal.catalyst.Code;
import io.chagres.sql.internal.catalyst.FusedReplacement;
import io.chagres.sql.internal.catalyst.Metrics;
import io.chagres.sql.internal.catalyst.Unsupported;
import java.io.IOException;
import java.io.Serializable;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.AttributeSet$;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.execution.CodegenSupport;
import org.apache.spark.sql.execution.SortExec;
import org.jspecify.annotations.Nullable;
import scala.Function1;
import scala.collection.Iterator;
import scala.collection.immutable.Seq;
import scala.reflect.ClassTag$;

/** Does the work of Spark's sort, with a stable radix sort. */
@SuppressWarnings("unchecked") // Scala's generic bridges are raw.
public final class ChagresSortExec extends FusedReplacement<SortExec> {
    private static final long serialVersionUID = 1L;

    private final Latest latest = new Latest();
    /** The field of the generated class that holds the sorter. */
    private transient @Nullable String sorter;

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
        return child().execute().mapPartitionsInternal(task(), false, ClassTag$.MODULE$.apply(InternalRow.class));
    }

    private Task task() {
        try {
            return new Task(RowOrder.of(stock().sortOrder(), child().output()), output().size(), counts(), latest);
        } catch (Unsupported e) {
            throw e.afterAccepting(this);
        }
    }

    /** Straight above a shuffle, a stage of its own would only add code to compile. */
    @Override
    public boolean supportCodegen() {
        return child() instanceof CodegenSupport;
    }

    @Override
    public AttributeSet usedInputs() {
        return AttributeSet$.MODULE$.empty();
    }

    @Override
    public String doProduce(CodegenContext context) {
        sorter = Code.field(context, SortedRows.class.getName(), "sorter");
        String row = context.freshName("sorted");
        return """
                if (%1$s == null) {
                  %1$s = %2$s.start(null);
                  %3$s
                  %1$s.finish();
                }
                while (%4$s %1$s.hasNext()) {
                  UnsafeRow %5$s = (UnsafeRow) %1$s.next();
                  %6$s
                  if (shouldStop()) return;
                }
                %1$s.abandon();
                """.formatted(
                        sorter,
                        Code.reference(context, "sort", task()),
                        readInput(context),
                        limitNotReachedCond(),
                        row,
                        consume(context, null, row));
    }

    @Override
    public String doConsume(CodegenContext context, Seq<ExprCode> input, ExprCode row) {
        return "%s\n%s.add((UnsafeRow) %s);".formatted(row.code(), sorter, row.value());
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
    static final class Latest implements Serializable {
        private static final long serialVersionUID = 1L;

        private transient @Nullable SortedRows rows;
    }

    /** Starts the sort of a partition. */
    public record Task(RowOrder order, int fields, Metrics metrics, Latest latest)
            implements Function1<Iterator<InternalRow>, Iterator<InternalRow>>, Serializable {
        @Override
        public Iterator<InternalRow> apply(Iterator<InternalRow> input) {
            return start(input);
        }

        /** Generated code gives no input. */
        public SortedRows start(@Nullable Iterator<InternalRow> input) {
            SortedRows rows = new SortedRows(input, order, fields, metrics);
            latest.rows = rows;
            return rows;
        }
    }
}
