package io.chagres.sql.internal.aggregate;

import io.chagres.sql.internal.catalyst.FusedReplacement;
import io.chagres.sql.internal.catalyst.Metrics;
import io.chagres.sql.internal.catalyst.Trees;
import io.chagres.sql.internal.catalyst.Unsupported;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.AttributeSet$;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.execution.aggregate.HashAggregateExec;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;
import scala.reflect.ClassTag$;

/** Does the work of Spark's hash aggregation, or of a partial sort aggregation together with its sort. */
@SuppressWarnings({"unchecked", "serial"}) // Scala's generic bridges are raw, and every plan is serializable.
public final class ChagresHashAggregateExec extends FusedReplacement<SparkPlan> {
    private static final long serialVersionUID = 1L;

    private final boolean feedsExchange;

    private transient @Nullable AggregateCode code;

    ChagresHashAggregateExec(SparkPlan stock, boolean feedsExchange) {
        super(stock);
        this.feedsExchange = feedsExchange;
    }

    /** {@code feedsExchange} says that a shuffle takes the output. */
    public static ChagresHashAggregateExec of(HashAggregateExec stock, boolean feedsExchange) throws Unsupported {
        Aggregation aggregation = Aggregation.of(stock);
        if (isTooWide(stock)
                || isTooWide(stock.child())
                || Trees.list(stock.expressions()).stream().anyMatch(ChagresHashAggregateExec::isInterpreted)) {
            throw new Unsupported(
                    "Spark generates no code for it, as it has too many columns or an interpreted function");
        }
        if (stock.groupingExpressions().isEmpty()
                && !(feedsExchange && stock.conf().wholeStageEnabled() && aggregation.gainsWithoutKeys())) {
            throw new Unsupported(
                    "it has no keys, and is not a sum of decimals for a later stage, so there is nothing to gain");
        }
        return new ChagresHashAggregateExec(stock, feedsExchange);
    }

    private static boolean isTooWide(SparkPlan plan) {
        return WholeStageCodegenExec.isTooManyFields(plan.conf(), plan.schema());
    }

    private static boolean isInterpreted(Expression expression) {
        return expression instanceof CodegenFallback
                ? !expression.children().isEmpty()
                : Trees.list(expression.children()).stream().anyMatch(ChagresHashAggregateExec::isInterpreted);
    }

    private Aggregation aggregation() {
        try {
            return Aggregation.of((BaseAggregateExec) stock());
        } catch (Unsupported e) {
            throw e.afterAccepting(this);
        }
    }

    @Override
    protected ChagresHashAggregateExec replace(SparkPlan changed) {
        return new ChagresHashAggregateExec(changed, feedsExchange);
    }

    @Override
    public String nodeName() {
        return "ChagresHashAggregate";
    }

    @Override
    protected Metrics.Kind metricKind() {
        return Metrics.Kind.AGGREGATION;
    }

    @Override
    public RDD<InternalRow> doExecute() {
        Aggregation aggregation = aggregation();
        if (aggregation.keyColumns().isEmpty()) {
            return stock().execute(); // Spark has given up on the stage's generated code.
        }
        AggregateRows task = AggregateRows.of(aggregation, aggregation.layout(feedsExchange), counts());
        return child().execute().mapPartitionsWithIndex(task, false, ClassTag$.MODULE$.apply(InternalRow.class));
    }

    @Override
    public boolean supportCodegen() {
        return stock() instanceof HashAggregateExec hashed
                ? hashed.supportCodegen()
                : aggregation().hasPlainBufferOfOneRow();
    }

    @Override
    public AttributeSet usedInputs() {
        Aggregation aggregation = aggregation();
        List<ExprId> undecoded = UpdateCode.mergedSums(aggregation).stream()
                .filter(sum -> stock() instanceof HashAggregateExec)
                .map(Attribute::exprId)
                .toList();
        List<Attribute> columns = Trees.list(child().output());
        List<Expression> used = IntStream.range(0, columns.size())
                .filter(i -> !undecoded.contains(aggregation.input().get(i).exprId()))
                .<Expression>mapToObj(columns::get)
                .toList();
        return AttributeSet$.MODULE$.apply(Trees.<Expression>seq(used));
    }

    @Override
    public String doProduce(CodegenContext context) {
        Aggregation aggregation = aggregation();
        AggregateCode started =
                new AggregateCode(context, this, aggregation, aggregation.layout(feedsExchange), counts());
        code = started;
        return started.produce();
    }

    @Override
    public String doConsume(CodegenContext context, Seq<ExprCode> input, ExprCode row) {
        return Objects.requireNonNull(code).consume(Trees.list(input), row);
    }
}
