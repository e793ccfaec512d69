package io.chagres.sql.internal.aggregate;

import io.chagres.sql.internal.catalyst.Infallible;
import io.chagres.sql.internal.catalyst.Trees;
import io.chagres.sql.internal.catalyst.Unsupported;
import io.chagres.sql.internal.decimal.WideDecimals;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.BitAndAgg;
import org.apache.spark.sql.catalyst.expressions.aggregate.BitOrAgg;
import org.apache.spark.sql.catalyst.expressions.aggregate.BitXorAgg;
import org.apache.spark.sql.catalyst.expressions.aggregate.Complete$;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate;
import org.apache.spark.sql.catalyst.expressions.aggregate.Final$;
import org.apache.spark.sql.catalyst.expressions.aggregate.First;
import org.apache.spark.sql.catalyst.expressions.aggregate.Last;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.PartialMerge$;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.LongType;
import org.jspecify.annotations.Nullable;

/**
 * One function of an aggregation.
 *
 * @param offset the index of its first field in a group's buffer
 */
record AggregateCall(AggregateExpression expression, DeclarativeAggregate function, int offset) {
    /**
     * The functions for which merging the buffer of one row gives the same bits as updating with that row. Others, such
     * as the variance, merge by another formula.
     */
    private static final Set<Class<?>> KNOWN = Set.of(
            Sum.class,
            Average.class,
            Count.class,
            Min.class,
            Max.class,
            First.class,
            Last.class,
            BitAndAgg.class,
            BitOrAgg.class,
            BitXorAgg.class);

    static AggregateCall of(AggregateExpression expression, int offset) throws Unsupported {
        AggregateFunction function = expression.aggregateFunction();
        if (!KNOWN.contains(function.getClass())) {
            throw new Unsupported("it has the function " + function.prettyName());
        }
        AggregateCall call = new AggregateCall(expression, (DeclarativeAggregate) function, offset);
        if (function instanceof First && !call.merges() && !Infallible.test(call.argument())) {
            throw new Unsupported("the argument of first() might fail on a row for which Spark would not compute it");
        }
        return call;
    }

    /** Whether its input is the buffers of an earlier aggregation. */
    boolean merges() {
        return expression.mode() instanceof Final$ || expression.mode() instanceof PartialMerge$;
    }

    boolean givesResult() {
        return expression.mode() instanceof Final$ || expression.mode() instanceof Complete$;
    }

    Expression argument() {
        return function.children().apply(0);
    }

    /** The condition that rows must meet, if any. */
    @Nullable
    Expression filter() {
        return !merges() && expression.filter().isDefined()
                ? expression.filter().get()
                : null;
    }

    List<AttributeReference> buffer() {
        return Trees.list(function.aggBufferAttributes());
    }

    /** The new value of each field of the buffer, after an input row. */
    List<Expression> steps() {
        return Trees.list(merges() ? function.mergeExpressions() : function.updateExpressions());
    }

    private boolean adds() {
        return function instanceof Sum || function instanceof Average;
    }

    /** Whether it matters which rows are added first: for the last bits of doubles, or for an overflow on the way. */
    boolean dependsOnGrouping(boolean ansi) {
        if (!adds()) {
            return false;
        }
        DataType sum = buffer().get(0).dataType();
        if (sum instanceof DecimalType decimal) {
            return decimal.precision() == WideDecimals.MAX_DIGITS;
        }
        // Only a try_sum of integers has a second field. Smaller integers would need billions of rows to overflow.
        boolean mayOverflow = argument().dataType() instanceof LongType && (ansi || buffer().size() > 1);
        return !(sum instanceof LongType) || mayOverflow;
    }

    /**
     * The type of its first field if that is a wide decimal sum, else null. The second field then counts the rows, or for
     * a plain sum says whether there were none.
     */
    @Nullable
    DecimalType wideSum() {
        List<AttributeReference> fields = buffer();
        DataType second = function instanceof Sum ? DataTypes.BooleanType : DataTypes.LongType;
        return adds()
                        && fields.size() == 2
                        && fields.get(1).dataType().equals(second)
                        && WideDecimals.isWide(fields.get(0).dataType())
                ? (DecimalType) fields.get(0).dataType()
                : null;
    }
}
