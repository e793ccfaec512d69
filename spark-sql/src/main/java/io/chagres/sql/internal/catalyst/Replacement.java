package io.chagres.sql.internal.catalyst;

import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.plans.physical.Distribution;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * An operator that does the work of one of Spark's. It keeps Spark's node for its fields, and shows them as its own. So
 * every later rule that rewrites, compares or reuses a plan treats it as it would have treated that node.
 *
 * @param <P> the kind of node
 */
@SuppressWarnings("unchecked") // Scala's generic bridges are raw.
public abstract class Replacement<P extends SparkPlan> extends SparkPlan {
    private static final long serialVersionUID = 1L;

    private final P stock;
    /** Not under the plan's lock, which Spark holds while it waits for a subquery. */
    private final AtomicReference<@Nullable Metrics> metrics = new AtomicReference<>();

    protected Replacement(P stock) {
        this.stock = stock;
    }

    /** The same operator for a changed node. */
    protected abstract Replacement<P> replace(P changed);

    protected abstract Metrics.Kind metricKind();

    protected final P stock() {
        return stock;
    }

    protected final SparkPlan child() {
        return stock.children().apply(0);
    }

    protected final Metrics counts() {
        if (metrics.get() == null) {
            metrics.compareAndSet(null, Metrics.register(sparkContext(), metricKind()));
        }
        return Objects.requireNonNull(metrics.get());
    }

    @Override
    public final scala.collection.immutable.Map<String, SQLMetric> metrics() {
        return counts().byName();
    }

    @Override
    public final Seq<SparkPlan> children() {
        return stock.children();
    }

    @Override
    public final Seq<Attribute> output() {
        return stock.output();
    }

    @Override
    public final AttributeSet producedAttributes() {
        return stock.producedAttributes();
    }

    @Override
    public final Partitioning outputPartitioning() {
        return stock.outputPartitioning();
    }

    @Override
    public final Seq<Distribution> requiredChildDistribution() {
        return stock.requiredChildDistribution();
    }

    @Override
    public final SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
        return replace((P) stock.withNewChildren(children));
    }

    @Override
    public final SparkPlan makeCopy(Object[] fields) {
        return replace((P) stock.makeCopy(fields));
    }

    @Override
    public final SparkPlan clone() {
        SparkPlan copy = replace((P) stock.clone());
        copy.copyTagsFrom(this);
        return copy;
    }

    @Override
    public final SparkPlan doCanonicalize() {
        return replace((P) stock.canonicalized());
    }

    @Override
    @SuppressWarnings("rawtypes") // The type of its values differs between the lines.
    public final scala.collection.immutable.List jsonFields() {
        return stock.jsonFields();
    }

    @Override
    public final String simpleString(int maxFields) {
        return renamed(stock.simpleString(maxFields));
    }

    @Override
    public final String verboseString(int maxFields) {
        return renamed(stock.verboseString(maxFields));
    }

    private String renamed(String text) {
        return text.replaceFirst("^\\W?\\w+", nodeName());
    }

    @Override
    public final String verboseStringWithOperatorId() {
        String text = stock.verboseStringWithOperatorId();
        return "\n" + formattedNodeName() + text.substring(text.indexOf('\n', 1));
    }

    @Override
    public final int productArity() {
        return stock.productArity();
    }

    @Override
    public final Object productElement(int index) {
        return stock.productElement(index);
    }

    @Override
    public final String productPrefix() {
        return nodeName();
    }

    @Override
    public final boolean canEqual(Object other) {
        return getClass().isInstance(other);
    }

    @Override
    public final boolean equals(@Nullable Object other) {
        return other instanceof Replacement<?> that && canEqual(that) && stock.equals(that.stock);
    }

    @Override
    public final int hashCode() {
        return stock.hashCode() + 1;
    }
}
