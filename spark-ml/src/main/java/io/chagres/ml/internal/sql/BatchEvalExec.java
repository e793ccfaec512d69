package io.chagres.ml.internal.sql;

import io.chagres.spark.internal.ScalaCaseClass;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnaryExecNode;
import org.jspecify.annotations.Nullable;
import scala.Function2;
import scala.collection.Iterator;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;
import scala.reflect.ClassTag;

/** Appends to each row the result of a call of a {@link BatchFunction}, or null where that could not be computed. */
@SuppressWarnings({"serial", "unchecked"}) // Every expression is serializable, and Scala's generic bridges are raw.
public final class BatchEvalExec extends SparkPlan implements UnaryExecNode, ScalaCaseClass {
    private static final long serialVersionUID = 1L;

    private final Expression call;
    private final Attribute result;
    private final SparkPlan child;

    public BatchEvalExec(Expression call, Attribute result, SparkPlan child) {
        this.call = call;
        this.result = result;
        this.child = child;
    }

    @Override
    public RDD<InternalRow> doExecute() {
        Task task = new Task((FunctionCall) call, child.output(), output());
        return child.execute().mapPartitionsWithIndex(task, true, ClassTag.apply(InternalRow.class));
    }

    private record Task(FunctionCall call, Seq<Attribute> input, Seq<Attribute> output)
            implements Function2<Object, Iterator<InternalRow>, Iterator<InternalRow>>, Serializable {
        @Override
        public Iterator<InternalRow> apply(Object partition, Iterator<InternalRow> rows) {
            return new BatchedRows<>(
                    (BatchFunction<?>) call.function(), call.child(), input, output, (Integer) partition, rows);
        }
    }

    @Override
    public SparkPlan child() {
        return child;
    }

    @Override
    public Seq<Attribute> output() {
        return child.output().toList().appendedAll(Trees.seq(List.of(result)));
    }

    @Override
    public AttributeSet producedAttributes() {
        return result.references();
    }

    @Override
    public Partitioning outputPartitioning() {
        return child.outputPartitioning();
    }

    @Override
    public Seq<SortOrder> outputOrdering() {
        return child.outputOrdering();
    }

    @Override
    public Seq<SparkPlan> children() {
        return Trees.seq(List.of(child));
    }

    @Override
    public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
        return withNewChildInternal(children.head());
    }

    @Override
    public SparkPlan withNewChildInternal(SparkPlan newChild) {
        return new BatchEvalExec(call, result, newChild);
    }

    @Override
    public List<Object> fields() {
        return List.of(call, result, child);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof BatchEvalExec plan && fields().equals(plan.fields());
    }

    @Override
    public int hashCode() {
        return fields().hashCode();
    }
}
