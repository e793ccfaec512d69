package io.chagres.sql.internal.catalyst;

import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.SparkPlan;

/** Says why an operator stays Spark's. The message completes "because". */
public final class Unsupported extends Exception {
    private static final long serialVersionUID = 1L;

    public Unsupported(String why) {
        super(why, null, false, false);
    }

    /** For an operator that was accepted, and that a later rule of another library has changed. */
    public IllegalStateException afterAccepting(SparkPlan operator) {
        return new IllegalStateException(
                "Chagres cannot run its " + operator.nodeName() + " any more, because " + getMessage()
                        + ". Another extension has changed it. Set spark.chagres.sql.enabled=false for this query.",
                this);
    }

    /** Names an expression for a reason. The report is no place for the values in a query, so it shows only columns. */
    public static String describe(Expression expression) {
        return expression instanceof Attribute column ? column.name() : expression.prettyName() + "(...)";
    }
}
