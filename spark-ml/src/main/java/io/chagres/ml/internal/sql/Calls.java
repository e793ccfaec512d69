package io.chagres.ml.internal.sql;

import static io.chagres.ml.internal.sql.Trees.contains;
import static io.chagres.ml.internal.sql.Trees.list;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import scala.Tuple2;

/**
 * The calls in some expressions that can be evaluated ahead, and the conditions under which each is reached. A condition
 * only saves work, so leaving one out is always right.
 */
final class Calls {
    /** Keeps the condition of a late branch of a long CASE short. */
    private static final int MOST_CONDITIONS = 8;

    private record Use(FunctionCall call, List<Expression> conditions) {}

    /** A function that is no longer a candidate for batches. */
    private record InPlace(RowFunction function) implements RowFunction {
        @Override
        public String name() {
            return function.name();
        }

        @Override
        public DataType resultType() {
            return function.resultType();
        }

        @Override
        public Object apply(Object value, DataType type) {
            return function.apply(value, type);
        }
    }

    /** A call comes after those in its argument. */
    private final List<Use> uses = new ArrayList<>();

    Calls(List<Expression> expressions) {
        expressions.forEach(expression -> find(expression, List.of()));
    }

    /** The call to take out next: no other is inside it. */
    Optional<FunctionCall> first() {
        return uses.stream().map(Use::call).findFirst();
    }

    /** The call, with an argument that is null in rows where none of its uses is reached. */
    FunctionCall guarded(FunctionCall call) {
        List<Optional<Expression>> reached = uses.stream()
                .filter(use -> use.call.semanticEquals(call))
                .map(use -> use.conditions.stream().reduce(And::new))
                .toList();
        if (reached.size() > MOST_CONDITIONS || reached.contains(Optional.<Expression>empty())) {
            return new FunctionCall(call.child(), call.function());
        }
        Expression any =
                reached.stream().flatMap(Optional::stream).reduce(Or::new).orElseThrow();
        return new FunctionCall(
                new If(any, call.child(), new Literal(null, call.child().dataType())), call.function());
    }

    static FunctionCall inPlace(FunctionCall call) {
        return new FunctionCall(call.child(), new InPlace(call.function()));
    }

    static boolean isBatchCall(Expression expression) {
        return expression instanceof FunctionCall call && call.function() instanceof BatchFunction;
    }

    private void find(Expression expression, List<Expression> conditions) {
        switch (expression) {
            case LambdaFunction _ -> {} // Its body runs for each element, and not for each row.
            case If choice ->
                branches(
                        List.of(new Tuple2<>(choice.predicate(), choice.trueValue())), choice.falseValue(), conditions);
            case CaseWhen choice ->
                branches(list(choice.branches()), choice.elseValue().getOrElse(Literal::TrueLiteral), conditions);
            case Coalesce first -> {
                List<Expression> allNull = conditions;
                for (Expression candidate : list(first.children())) {
                    find(candidate, allNull);
                    allNull = with(allNull, new IsNull(candidate));
                }
            }
            case And both -> {
                find(both.left(), conditions);
                find(both.right(), with(conditions, isNot(both.left(), false)));
            }
            case Or either -> {
                find(either.left(), conditions);
                find(either.right(), with(conditions, isNot(either.left(), true)));
            }
            default -> {
                list(expression.children()).forEach(child -> find(child, conditions));
                if (isBatchCall(expression) && isMovable(expression)) {
                    uses.add(new Use((FunctionCall) expression, conditions));
                }
            }
        }
    }

    private void branches(List<Tuple2<Expression, Expression>> branches, Expression otherwise, List<Expression> outer) {
        List<Expression> conditions = outer;
        for (Tuple2<Expression, Expression> branch : branches) {
            find(branch._1(), conditions);
            find(branch._2(), with(conditions, branch._1()));
            conditions = with(conditions, isNot(branch._1(), true));
        }
        find(otherwise, conditions);
    }

    private static Expression isNot(Expression condition, boolean value) {
        return new Not(new EqualNullSafe(condition, new Literal(value, DataTypes.BooleanType)));
    }

    private static List<Expression> with(List<Expression> conditions, Expression another) {
        if (!isMovable(another) || contains(another, Calls::isBatchCall)) {
            return conditions;
        }
        List<Expression> all = new ArrayList<>(conditions);
        all.add(another);
        return all.subList(Math.max(0, all.size() - MOST_CONDITIONS), all.size());
    }

    /** Whether another operator gets the same value from it. */
    private static boolean isMovable(Expression expression) {
        return expression.deterministic() && !contains(expression, PlanExpression.class::isInstance);
    }
}
