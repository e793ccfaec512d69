package io.chagres.sql.internal.catalyst;

import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Cast$;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Pmod;
import org.apache.spark.sql.catalyst.expressions.Remainder;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;

/** Knows expressions that cannot throw. Only those may be computed for rows for which Spark would not compute them. */
public final class Infallible {
    private static final Set<String> NAMES = Set.of(
            "Alias",
            "And",
            "AttributeReference",
            "BoundReference",
            "CaseWhen",
            "Coalesce",
            "EqualNullSafe",
            "EqualTo",
            "GetStructField",
            "GreaterThan",
            "GreaterThanOrEqual",
            "HiveHash",
            "If",
            "In",
            "InSet",
            "IsNotNull",
            "IsNull",
            "KnownFloatingPointNormalized",
            "KnownNotNull",
            "Length",
            "LessThan",
            "LessThanOrEqual",
            "Literal",
            "Lower",
            "Month",
            "Murmur3Hash",
            "CollationAwareMurmur3Hash",
            "NormalizeNaNAndZero",
            "Not",
            "Or",
            "ScalarSubquery",
            "Substring",
            "Upper",
            "XxHash64",
            "Year",
            "BitwiseAnd");

    private Infallible() {}

    public static boolean test(Expression expression) {
        return isSafeItself(expression)
                && Trees.list(expression.children()).stream().allMatch(Infallible::test);
    }

    private static boolean isSafeItself(Expression expression) {
        if (expression instanceof Cast cast) {
            return isNumberWidening(cast.child().dataType(), cast.dataType());
        }
        if (expression instanceof Pmod || expression instanceof Remainder) {
            return expression.children().apply(1) instanceof Literal divisor
                    && divisor.value() instanceof Number number
                    && number.doubleValue() != 0;
        }
        Class<?> type = expression.getClass();
        return type.getName().startsWith("org.apache.spark.sql.") && NAMES.contains(type.getSimpleName());
    }

    private static boolean isNumberWidening(DataType from, DataType to) {
        return from instanceof NumericType && to instanceof NumericType && Cast$.MODULE$.canUpCast(from, to);
    }
}
