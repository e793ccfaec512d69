package io.chagres.sql.internal.plan;

import io.chagres.shuffle.internal.report.Operators;
import io.chagres.spark.internal.Settings;
import io.chagres.sql.internal.aggregate.ChagresHashAggregateExec;
import io.chagres.sql.internal.aggregate.ChagresSortAggregateExec;
import io.chagres.sql.internal.catalyst.Trees;
import io.chagres.sql.internal.catalyst.Unsupported;
import io.chagres.sql.internal.decimal.DecimalFormula;
import io.chagres.sql.internal.range.RangeExchanges;
import io.chagres.sql.internal.sort.ChagresSortExec;
import io.chagres.sql.internal.text.LikePieces;
import java.util.Map;
import java.util.Objects;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.plans.physical.RangePartitioning;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.aggregate.HashAggregateExec;
import org.apache.spark.sql.execution.aggregate.ObjectHashAggregateExec;
import org.apache.spark.sql.execution.aggregate.SortAggregateExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeLike;
import org.apache.spark.sql.internal.SQLConf;
import org.jspecify.annotations.Nullable;

/**
 * Replaces Spark's operators one by one. It runs when a plan, or a stage of an adaptive one, is otherwise final, so Spark
 * has made all its choices with its own operators.
 */
public final class ReplaceOperators extends ColumnarRule {
    private final Settings settings;
    private final Operators report;

    /** Called by name. */
    public ReplaceOperators(Settings settings, Operators report) {
        this.settings = settings;
        this.report = report;
    }

    @Override
    public Rule<SparkPlan> preColumnarTransitions() {
        return new Rule<>() {
            @Override
            public SparkPlan apply(SparkPlan plan) {
                // A command has no children, so a SET can still mend a wrong value of the setting.
                return !plan.children().isEmpty() && isEnabled() ? replaceAll(plan, false) : plan;
            }
        };
    }

    private boolean isEnabled() {
        Map<String, String> session = SQLConf.get().settings();
        synchronized (session) {
            // The application's own value is checked in any letter case, and a session's must win over it.
            String exact = session.get(Settings.SQL_ENABLED);
            return settings.isSqlEnabled(
                    exact != null
                            ? exact
                            : session.keySet().stream()
                                    .filter(Settings.SQL_ENABLED::equalsIgnoreCase)
                                    .map(session::get)
                                    .findFirst()
                                    .orElse(null));
        }
    }

    private SparkPlan replaceAll(SparkPlan node, boolean feedsExchange) {
        SparkPlan chosen = replace(node, feedsExchange);
        return chosen.mapChildren(child -> replaceAll(child, node instanceof ShuffleExchangeLike));
    }

    private SparkPlan replace(SparkPlan node, boolean feedsExchange) {
        try {
            SparkPlan ours = ours(node, feedsExchange);
            if (ours == null) {
                return node;
            }
            ours.copyTagsFrom(node);
            report.addReplaced(node.nodeName());
            return ours;
        } catch (Unsupported e) {
            String query = node.sparkContext().getLocalProperty("spark.sql.execution.id");
            report.addLeft(node.nodeName(), String.valueOf(e.getMessage()), Objects.requireNonNullElse(query, ""));
            return node;
        }
    }

    /** Null for a kind of node that is never replaced. A subclass of Spark's is another library's. */
    @SuppressWarnings("ReferenceEquality") // Spark returns the same node if nothing has changed.
    private static @Nullable SparkPlan ours(SparkPlan node, boolean feedsExchange) throws Unsupported {
        Class<?> kind = node.getClass();
        if (kind == SortExec.class) {
            return ChagresSortExec.of((SortExec) node);
        }
        if (kind == HashAggregateExec.class) {
            return ChagresHashAggregateExec.of((HashAggregateExec) node, feedsExchange);
        }
        if (kind == SortAggregateExec.class) {
            return ChagresSortAggregateExec.of((SortAggregateExec) node, feedsExchange);
        }
        if (kind == ObjectHashAggregateExec.class) {
            throw new Unsupported("its functions keep objects, as collect_list and percentile do");
        }
        if (kind == ShuffleExchangeExec.class && node.outputPartitioning() instanceof RangePartitioning ranges) {
            return RangeExchanges.of((ShuffleExchangeExec) node, ranges);
        }
        if (kind == ProjectExec.class || kind == FilterExec.class) {
            SparkPlan changed = node.mapExpressions(ReplaceOperators::rewrite);
            return changed == node ? null : changed;
        }
        return null;
    }

    private static Expression rewrite(Expression expression) {
        // A filter learns from these which columns have no nulls, but only through expressions that it knows.
        return expression instanceof IsNotNull
                ? expression
                : expression instanceof And
                        ? Trees.mapChildren(expression, ReplaceOperators::rewrite)
                        : LikePieces.rewrite(DecimalFormula.rewrite(expression));
    }
}
