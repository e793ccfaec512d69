package io.chagres.sql.internal.catalyst;

import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.execution.BlockingOperatorWithCodegen;
import org.apache.spark.sql.execution.CodegenSupport;
import org.apache.spark.sql.execution.SparkPlan;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * A replacement that can be part of a whole stage. It takes all of its input before it gives a row, and its child's
 * generated code hands it each row, so no list of rows grows between them.
 *
 * @param <P> the kind of node
 */
@SuppressWarnings({"unchecked", "serial"}) // Scala's generic bridges are raw, and every plan is serializable.
public abstract class FusedReplacement<P extends SparkPlan> extends Replacement<P>
        implements BlockingOperatorWithCodegen {
    private static final long serialVersionUID = 1L;

    private @Nullable CodegenSupport parent;

    protected FusedReplacement(P stock) {
        super(stock);
    }

    /** The statement that runs the operators below to their end. */
    public final String readInput(CodegenContext context) {
        return Code.method(
                        context, "readInput", "int partitionIndex", ((CodegenSupport) child()).produce(context, this))
                + "(partitionIndex);";
    }

    @Override
    public final Seq<RDD<InternalRow>> inputRDDs() {
        return ((CodegenSupport) child()).inputRDDs();
    }

    @Override
    public final @Nullable CodegenSupport parent() {
        return parent;
    }

    @Override
    public final void parent_$eq(CodegenSupport consumer) {
        parent = consumer;
    }
}
