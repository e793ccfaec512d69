package io.chagres.sql.internal.aggregate;

import io.chagres.sql.internal.catalyst.Metrics;
import io.chagres.sql.internal.catalyst.Replacement;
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
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.execution.BlockingOperatorWithCodegen;
import org.apache.spark.sql.execution.CodegenSupport;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.execution.aggregate.HashAggregateExec;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;
import scala.reflect.ClassTag$;

/** Does the work of Spark's hash aggregation, or of a partial sort aggregation together with its sort. */
@SuppressWarnings({"unchecked", "serial"}) // Scala's generic bridges are raw, and every plan is serializable.
public final class ChagresHashAggregateExec extends Replacement<SparkPlan> implements BlockingOperatorWithCodegen {
    private static final long serialVersionUID = 1L;

    private final boolean feedsExchange;
    private @Nullable CodegenSupport parent;
    private transient @Nullable AggregateCode code;

    ChagresHashAggregateExec(SparkPlan stock, boolean feedsExchange) {
        super(stock);
        this.feedsExchange = feedsExchange;
    }

    /** {@code feedsExchange} says that a shuffle takes the output. */
    public static ChagresHashAggregateExec of(HashAggregateExec stock, boolean feedsExchange) throws Unsupported {
        Aggregation aggregation = Aggregation.of(stock);
        if (stock.groupingExpressions().isEmpty()) {
            boolean sumsDecimals = aggregation.calls().stream().anyMatch(call -> call.wideSum() != null);
            if (!sumsDecimals
                    || !feedsExchange
                    || !aggregation.givesBuffers()
                    || aggregation.calls().stream().anyMatch(Call::merges)) {
                throw new Unsupported(
                        "it has no keys, and does not sum decimals for a later stage, so there is nothing to gain");
            }
            if (!stock.conf().wholeStageEnabled()
                    || WholeStageCodegenExec.isTooManyFields(stock.conf(), stock.schema())) {
                throw new Unsupported("it has no keys, and Spark generates no code for it");
            }
        }
        return new ChagresHashAggregateExec(stock, feedsExchange);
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
    public Seq<RDD<InternalRow>> inputRDDs() {
        return ((CodegenSupport) child()).inputRDDs();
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

    @Override
    public @Nullable CodegenSupport parent() {
        return parent;
    }

    @Override
    public void parent_$eq(CodegenSupport consumer) {
        parent = consumer;
    }
}
