package io.chagres.ml.internal.sql;

import static io.chagres.ml.internal.sql.Trees.contains;
import static io.chagres.ml.internal.sql.Trees.everywhere;
import static io.chagres.ml.internal.sql.Trees.list;
import static io.chagres.ml.internal.sql.Trees.seq;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Offset;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import scala.collection.immutable.Seq;

/** Puts a {@link BatchEval} below each projection, filter, aggregation and global sort that calls a {@link BatchFunction}. */
final class ExtractBatchCalls {
    private ExtractBatchCalls() {}

    static LogicalPlan from(LogicalPlan plan) {
        return plan.transformDownWithSubqueries(everywhere(ExtractBatchCalls::rewrite));
    }

    private static LogicalPlan rewrite(LogicalPlan node) {
        return switch (node) {
            case LocalLimit _, Offset _ -> node.mapChildren(ExtractBatchCalls::spareTopRows);
            case Project project
            when project.child() instanceof Sort sort && sort.global() && sortsByCall(sort) ->
                rewrite(new Project(project.projectList(), withKeysAsColumns(sort)));
            case Sort sort
            when sort.global() && sortsByCall(sort) -> new Project(seq(named(sort.output())), withKeysAsColumns(sort));
            case Project project
            when project.child() instanceof Filter filter && testsCall(filter) ->
                filter(Extraction.plain(project.projectList()), filter);
            case Filter filter when testsCall(filter) -> filter(Extraction.plain(filter.output()), filter);
            case Project project when hasCall(project) -> project(project.projectList(), project.child());
            case Aggregate aggregate when hasCall(aggregate) -> aggregate(aggregate);
            default -> node;
        };
    }

    /** Each part counts by itself, since the parts before it can become a filter of their own. */
    private static boolean testsCall(Filter filter) {
        return list(filter.splitConjunctivePredicates(filter.condition())).stream()
                .anyMatch(ExtractBatchCalls::hasCall);
    }

    private static boolean sortsByCall(Sort sort) {
        return list(sort.order()).stream().anyMatch(ExtractBatchCalls::mentionsCall);
    }

    private static boolean mentionsCall(Expression expression) {
        return contains(expression, Calls::isBatchCall);
    }

    private static boolean hasCall(LogicalPlan node) {
        return list(node.expressions()).stream().anyMatch(ExtractBatchCalls::hasCall);
    }

    /** Whether it has a call that can be evaluated ahead. */
    private static boolean hasCall(Expression expression) {
        return mentionsCall(expression)
                && new Calls(List.of(expression)).first().isPresent();
    }

    /** Spark takes a limit, a projection and a sort in one operator, which an operator in between would make a full sort. */
    private static LogicalPlan spareTopRows(LogicalPlan limited) {
        if (limited instanceof Project project && project.child() instanceof Sort sort && sort.global()) {
            return project.transformExpressionsUp(
                    everywhere(one -> Calls.isBatchCall(one) ? Calls.inPlace((FunctionCall) one) : one));
        }
        return limited;
    }

    /** Spark would otherwise evaluate a key for each comparison. */
    private static Sort withKeysAsColumns(Sort sort) {
        List<NamedExpression> columns = named(sort.output());
        List<SortOrder> order = new ArrayList<>();
        for (SortOrder key : list(sort.order())) {
            if (mentionsCall(key)) {
                columns.add(Trees.alias(key.child(), "key"));
                order.add(new SortOrder(
                        columns.getLast().toAttribute(), key.direction(), key.nullOrdering(), seq(List.of())));
            } else {
                order.add(key);
            }
        }
        return new Sort(seq(order), true, new Project(seq(columns), sort.child()), sort.hint());
    }

    private static List<NamedExpression> named(Seq<Attribute> columns) {
        return new ArrayList<>(list(columns));
    }

    private static LogicalPlan project(Seq<NamedExpression> columns, LogicalPlan input) {
        Extraction extracted = Extraction.of(Extraction.plain(columns), columns.size(), input);
        return new Project(extracted.columns(0), extracted.input());
    }

    /**
     * The conditions that need no call stay on the input, where they prune partitions and reach the source. None passes
     * one that is not deterministic, since that would then see other rows, and none passes a call that may be its guard.
     */
    private static LogicalPlan filter(List<Expression> columns, Filter filter) {
        List<Expression> early = new ArrayList<>();
        List<Expression> late = new ArrayList<>();
        for (Expression condition : list(filter.splitConjunctivePredicates(filter.condition()))) {
            boolean mayPass = late.isEmpty()
                    || (condition.deterministic()
                            && EarlyConditions.isHarmless(condition, filter.child())
                            && late.stream().allMatch(Expression::deterministic));
            (mayPass && !hasCall(condition) ? early : late).add(condition);
        }
        List<Expression> expressions = new ArrayList<>(columns);
        expressions.addFirst(all(late));
        Extraction extracted = Extraction.of(
                expressions, 1, early.isEmpty() ? filter.child() : new Filter(all(early), filter.child()));
        return project(extracted.columns(1), new Filter(extracted.expressions().getFirst(), extracted.input()));
    }

    private static Expression all(List<Expression> conditions) {
        return conditions.stream().reduce(And::new).orElseThrow();
    }

    /** A call inside an aggregate function runs on the input's rows, and any other on the groups. */
    private static LogicalPlan aggregate(Aggregate node) {
        if (!list(node.groupingExpressions()).stream().allMatch(key -> key instanceof Attribute || key.foldable())) {
            return node;
        }
        List<Expression> columns = Extraction.plain(node.aggregateExpressions());
        Set<NamedExpression> perGroup = new LinkedHashSet<>();
        List<Expression> outer =
                columns.stream().map(column -> lift(column, perGroup)).toList();
        if (outer.stream().anyMatch(ExtractBatchCalls::mentionsCall)) {
            Aggregate groups =
                    new Aggregate(node.groupingExpressions(), seq(List.copyOf(perGroup)), node.child(), node.hint());
            return project(new Extraction(outer, groups).columns(0), groups);
        }
        List<Expression> expressions = new ArrayList<>(list(node.groupingExpressions()));
        expressions.addAll(columns);
        Extraction extracted = Extraction.of(expressions, expressions.size(), node.child());
        return new Aggregate(
                node.groupingExpressions(),
                extracted.columns(node.groupingExpressions().size()),
                extracted.input(),
                node.hint());
    }

    /** The expression in terms of keys and aggregate functions, which it adds to the columns. */
    private static Expression lift(Expression expression, Set<NamedExpression> columns) {
        NamedExpression column = switch (expression) {
            case Attribute key -> key;
            case AggregateExpression function -> Trees.alias(function, "aggregate");
            default -> null;
        };
        if (column == null) {
            return expression.mapChildren(child -> lift(child, columns));
        }
        columns.add(column);
        return column.toAttribute();
    }
}
