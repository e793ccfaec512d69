package io.chagres.sql.internal.aggregate;

import io.chagres.sql.internal.catalyst.Metrics;
import io.chagres.sql.internal.catalyst.Replacement;
import io.chagres.sql.internal.catalyst.Trees;
import io.chagres.sql.internal.catalyst.Unsupported;
import io.chagres.sql.internal.decimal.WideDecimals;
import io.chagres.sql.internal.sort.RowOrder;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.execution.CodegenSupport;
import org.apache.spark.sql.execution.GenerateExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.aggregate.SortAggregateExec;
import org.apache.spark.sql.execution.joins.BaseJoinExec;
import org.apache.spark.sql.types.DecimalType;
import scala.collection.immutable.Seq;
import scala.reflect.ClassTag$;

/** Does the work of Spark's final sort aggregation, which Spark chooses when a buffer holds text. */
@SuppressWarnings("unchecked") // Scala's generic bridges are raw.
public final class ChagresSortAggregateExec extends Replacement<SortAggregateExec> {
    private static final long serialVersionUID = 1L;

    private ChagresSortAggregateExec(SortAggregateExec stock) {
        super(stock);
    }

    /** A partial one becomes a hash aggregation. {@code feedsExchange} says that a shuffle takes the output. */
    public static SparkPlan of(SortAggregateExec stock, boolean feedsExchange) throws Unsupported {
        Aggregation aggregation = Aggregation.of(stock);
        if (stock.groupingExpressions().isEmpty()) {
            throw new Unsupported("it has no keys, so there is nothing to gain");
        }
        Seq<SortOrder> order = stock.requiredChildOrdering().apply(0);
        RowOrder.ofProjected(order, stock.child().output());
        for (AggregateCall call : aggregation.calls()) {
            DecimalType sum = call.wideSum();
            if (sum != null && sum.precision() == WideDecimals.MAX_DIGITS) {
                throw new Unsupported("it has a sum of 38 digits, which in a sort aggregation may overflow on the way");
            }
        }
        // A longer order is the user's, and decides which row is a group's first.
        if (feedsExchange
                && stock.requiredChildDistributionExpressions().isEmpty()
                && stock.child() instanceof SortExec sort
                && !sort.global()
                && sort.sortOrder().size() == order.size()) {
            if (!aggregation.hasPlainBufferOfOneRow() && multipliesRows(sort.child())) {
                throw new Unsupported(
                        "it is too complex for one method, and only its sort can take the rows of a join one by one");
            }
            return new ChagresHashAggregateExec(stock.withNewChildren(sort.children()), true);
        }
        if (aggregation.hasFixedBuffer() || !aggregation.finishesBuffers()) {
            throw new Unsupported("its input is in order already, so there is little to gain");
        }
        return new ChagresSortAggregateExec(stock);
    }

    /** A stage that ends above such an operator keeps all rows that come of one input row in a list. */
    private static boolean multipliesRows(SparkPlan plan) {
        return plan instanceof CodegenSupport
                && (plan instanceof BaseJoinExec
                        || plan instanceof GenerateExec
                        || Trees.list(plan.children()).stream().anyMatch(ChagresSortAggregateExec::multipliesRows));
    }

    @Override
    protected ChagresSortAggregateExec replace(SortAggregateExec changed) {
        return new ChagresSortAggregateExec(changed);
    }

    @Override
    public String nodeName() {
        return "ChagresSortAggregate";
    }

    @Override
    protected Metrics.Kind metricKind() {
        return Metrics.Kind.STREAMING;
    }

    @Override
    public Seq<SortOrder> outputOrdering() {
        return stock().outputOrdering();
    }

    @Override
    public Seq<Seq<SortOrder>> requiredChildOrdering() {
        return stock().requiredChildOrdering();
    }

    @Override
    public RDD<InternalRow> doExecute() {
        try {
            MergeSortedRows task = MergeSortedRows.of(Aggregation.of(stock()), counts());
            return child().execute().mapPartitionsWithIndex(task, false, ClassTag$.MODULE$.apply(InternalRow.class));
        } catch (Unsupported e) {
            throw e.afterAccepting(this);
        }
    }
}
