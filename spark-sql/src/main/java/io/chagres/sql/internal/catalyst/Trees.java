package io.chagres.sql.internal.catalyst;

import io.chagres.shuffle.internal.spark.Scala;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection$;
import scala.collection.immutable.Seq;

/** Scala's sequences, and changes to expressions. */
public final class Trees {
    private Trees() {}

    public static <T> List<T> list(Seq<T> elements) {
        return Scala.list(elements.iterator());
    }

    public static <T> Seq<T> seq(List<? extends T> elements) {
        scala.collection.immutable.List<T> list = Scala.erased(scala.collection.immutable.Nil$.MODULE$);
        for (int i = elements.size() - 1; i >= 0; i--) {
            list = new scala.collection.immutable.$colon$colon<>(elements.get(i), list);
        }
        return list;
    }

    /** A named expression is always an expression, which Java cannot see. */
    public static List<Expression> expressions(Seq<? extends NamedExpression> named) {
        return list(named).stream().map(Expression.class::cast).toList();
    }

    public static Expression mapChildren(Expression parent, UnaryOperator<Expression> change) {
        return parent.mapChildren(change::apply);
    }

    /** Replaces each column for which {@code values} has an expression. */
    public static Expression substitute(Expression expression, Map<ExprId, Expression> values) {
        return expression instanceof AttributeReference column
                ? values.getOrDefault(column.exprId(), column)
                : mapChildren(expression, child -> substitute(child, values));
    }

    /** Makes expressions read their columns by position, from a row of {@code input}. */
    public static List<Expression> bind(List<? extends Expression> expressions, List<? extends Attribute> input) {
        Map<ExprId, Expression> positions = new HashMap<>();
        for (int i = 0; i < input.size(); i++) {
            Attribute column = input.get(i);
            positions.putIfAbsent(column.exprId(), new BoundReference(i, column.dataType(), column.nullable()));
        }
        return expressions.stream()
                .map(expression -> substitute(expression, positions))
                .toList();
    }

    public static <T> List<T> concat(List<? extends T> first, List<? extends T> second) {
        List<T> both = new ArrayList<>(first);
        both.addAll(second);
        return both;
    }

    public static UnsafeProjection projection(List<Expression> bound) {
        return UnsafeProjection$.MODULE$.create(Trees.<Expression>seq(bound));
    }
}
