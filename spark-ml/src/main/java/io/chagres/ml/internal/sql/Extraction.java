package io.chagres.ml.internal.sql;

import static io.chagres.ml.internal.sql.Trees.list;
import static io.chagres.ml.internal.sql.Trees.seq;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import scala.collection.immutable.Seq;

/** An operator's expressions and its input, after the calls in the former were moved into {@link BatchEval}s. */
record Extraction(List<Expression> expressions, LogicalPlan input) {
    /**
     * @param leading how many of the expressions are searched for calls; the others only share the results
     */
    static Extraction of(List<Expression> expressions, int leading, LogicalPlan input) {
        Extraction state = new Extraction(expressions, input);
        for (boolean first = true; ; first = false) {
            Calls calls = new Calls(state.expressions.subList(0, leading));
            Optional<FunctionCall> next = calls.first();
            if (next.isEmpty()) {
                return state;
            }
            state = (first ? state.pruned() : state).extract(next.get(), calls.guard(next.get()), leading);
        }
    }

    /** A scan reads only what the projection directly above it asks for. */
    private Extraction pruned() {
        AttributeSet used = AttributeSet.apply(seq(expressions));
        List<NamedExpression> kept = new ArrayList<>();
        list(input.output()).stream().filter(used::contains).forEach(kept::add);
        return kept.size() == input.output().size() ? this : new Extraction(expressions, new Project(seq(kept), input));
    }

    private Extraction extract(FunctionCall call, Optional<Expression> guard, int leading) {
        Attribute result = Trees.alias(call, call.prettyName()).toAttribute();
        List<Expression> replaced = new ArrayList<>();
        for (Expression one : expressions) {
            // A later operator may need rows that the guard left out, and takes those in batches of its own.
            Expression rest = replaced.size() >= leading && guard.isPresent() ? call : Calls.inPlace(call);
            replaced.add(replace(one, call, new Coalesce(seq(List.of(result, rest)))));
        }
        Expression argument = guard.<Expression>map(reached -> new If(
                        reached, call.child(), new Literal(null, call.child().dataType())))
                .orElse(call.child());
        return new Extraction(replaced, new BatchEval(new FunctionCall(argument, call.function()), result, input));
    }

    private static Expression replace(Expression expression, FunctionCall call, Expression replacement) {
        if (Calls.isBatchCall(expression) && expression.semanticEquals(call)) {
            return replacement;
        }
        return expression instanceof LambdaFunction
                ? expression
                : expression.mapChildren(child -> replace(child, call, replacement));
    }

    static List<Expression> plain(Seq<? extends NamedExpression> columns) {
        return list(columns).stream().map(Expression.class::cast).toList();
    }

    /** The expressions from that index on, which came from {@link #plain}. */
    Seq<NamedExpression> columns(int from) {
        return seq(
                expressions.stream().skip(from).map(NamedExpression.class::cast).toList());
    }
}
