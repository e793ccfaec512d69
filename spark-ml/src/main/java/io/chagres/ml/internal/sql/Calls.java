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
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import scala.Tuple2;

/**
 * The calls in some expressions that can be evaluated ahead, and the conditions under which each is reached. A call
 * behind a condition that cannot be evaluated ahead is left where it is, so no call runs on a row that does not reach it.
 */
final class Calls {
    /** Bounds the conditions of one use, and the uses in one guard, since a long CASE makes their product large. */
    private static final int MAX_CONDITIONS = 32;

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

    /** The condition under which a use of the call is reached, unless every row reaches one. */
    Optional<Expression> guard(FunctionCall call) {
        List<List<Expression>> ways = uses.stream()
                .filter(use -> use.call.semanticEquals(call))
                .map(Use::conditions)
                .toList();
        return ways.stream().anyMatch(List::isEmpty)
                ? Optional.empty()
                : ways.stream()
                        .limit(MAX_CONDITIONS)
                        .flatMap(conditions -> conditions.stream().reduce(And::new).stream())
                        .reduce(Or::new);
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
                Optional<List<Expression>> allNull = Optional.of(conditions);
                for (Expression candidate : list(first.children())) {
                    allNull.ifPresent(known -> find(candidate, known));
                    allNull = allNull.flatMap(known -> with(known, new IsNull(candidate)));
                }
            }
            case And both -> {
                find(both.left(), conditions);
                findIf(isNot(both.left(), false), both.right(), conditions);
            }
            case Or either -> {
                find(either.left(), conditions);
                findIf(isNot(either.left(), true), either.right(), conditions);
            }
            case AggregateExpression aggregate -> { // It sees its rows whatever is then done with its result.
                if (aggregate.filter().isEmpty()) {
                    find(aggregate.aggregateFunction(), List.of());
                } else {
                    find(aggregate.filter().get(), List.of());
                    findIf(aggregate.filter().get(), aggregate.aggregateFunction(), List.of());
                }
            }
            default -> {
                list(expression.children()).forEach(child -> find(child, conditions));
                if (isBatchCall(expression) && isMovable(expression)) {
                    uses.add(new Use((FunctionCall) expression, conditions));
                }
            }
        }
    }

    private void findIf(Expression condition, Expression expression, List<Expression> outer) {
        with(outer, condition).ifPresent(conditions -> find(expression, conditions));
    }

    private void branches(List<Tuple2<Expression, Expression>> branches, Expression otherwise, List<Expression> outer) {
        List<Expression> conditions = outer;
        for (Tuple2<Expression, Expression> branch : branches) {
            find(branch._1(), conditions);
            findIf(branch._1(), branch._2(), conditions);
            Optional<List<Expression>> passed = with(conditions, isNot(branch._1(), true));
            if (passed.isEmpty()) {
                return;
            }
            conditions = passed.get();
        }
        find(otherwise, conditions);
    }

    private static Expression isNot(Expression condition, boolean value) {
        return new Not(new EqualNullSafe(condition, new Literal(value, DataTypes.BooleanType)));
    }

    /** Empty if the condition cannot be evaluated ahead. One with a call can, once that has been taken out. */
    private static Optional<List<Expression>> with(List<Expression> conditions, Expression another) {
        if (conditions.size() == MAX_CONDITIONS || !isMovable(another) || contains(another, Calls::isBatchCall)) {
            return Optional.empty();
        }
        List<Expression> all = new ArrayList<>(conditions);
        all.add(another);
        return Optional.of(all);
    }

    /** Whether another operator gets the same value from it. */
    private static boolean isMovable(Expression expression) {
        return expression.deterministic() && !contains(expression, PlanExpression.class::isInstance);
    }
}
