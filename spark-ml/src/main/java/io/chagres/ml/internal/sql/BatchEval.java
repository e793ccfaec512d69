package io.chagres.ml.internal.sql;

import io.chagres.spark.internal.ScalaCaseClass;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.UnaryNode;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/** The logical form of {@link BatchEvalExec}. */
@SuppressWarnings({"serial", "unchecked"}) // Every plan is serializable, and Scala's generic bridges are raw.
public final class BatchEval extends LogicalPlan implements UnaryNode, ScalaCaseClass, Serializable {
    private static final long serialVersionUID = 1L;

    final Expression call;
    final Attribute result;
    private final LogicalPlan child;

    public BatchEval(Expression call, Attribute result, LogicalPlan child) {
        this.call = call;
        this.result = result;
        this.child = child;
    }

    @Override
    public LogicalPlan child() {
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
    public Option<Object> maxRows() {
        return child.maxRows();
    }

    @Override
    public Seq<SortOrder> outputOrdering() {
        return child.outputOrdering();
    }

    @Override
    public Seq<LogicalPlan> children() {
        return Trees.seq(List.of(child));
    }

    @Override
    public LogicalPlan withNewChildrenInternal(IndexedSeq<LogicalPlan> children) {
        return withNewChildInternal(children.head());
    }

    @Override
    public LogicalPlan withNewChildInternal(LogicalPlan newChild) {
        return new BatchEval(call, result, newChild);
    }

    @Override
    public List<Object> fields() {
        return List.of(call, result, child);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof BatchEval plan && fields().equals(plan.fields());
    }

    @Override
    public int hashCode() {
        return fields().hashCode();
    }
}
