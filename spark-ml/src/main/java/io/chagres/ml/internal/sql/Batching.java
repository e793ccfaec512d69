package io.chagres.ml.internal.sql;

import static io.chagres.ml.internal.sql.Trees.contains;
import static io.chagres.ml.internal.sql.Trees.list;
import static io.chagres.ml.internal.sql.Trees.seq;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.ExperimentalMethods;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.read.streaming.ContinuousStream;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.datasources.v2.StreamingDataSourceV2ScanRelation;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * Makes calls that a session evaluates in batches. It adds its rule to the session's experimental methods, because they
 * need no setting, and are the only place where a rule runs after all of Spark's.
 */
public final class Batching {
    private static final Rule<LogicalPlan> RULE = new BatchRule();
    private static final SparkStrategy STRATEGY = new BatchStrategy();

    private Batching() {}

    /** A call for a query of this session. */
    public static Expression call(SparkSession session, BatchFunction<?> function, Expression argument) {
        ExperimentalMethods methods = session.experimental();
        synchronized (RULE) {
            if (!methods.extraStrategies().contains(STRATEGY)) {
                methods.extraStrategies_$eq(methods.extraStrategies().toList().appendedAll(seq(List.of(STRATEGY))));
            }
            if (!methods.extraOptimizations().contains(RULE)) {
                methods.extraOptimizations_$eq(
                        methods.extraOptimizations().toList().appendedAll(seq(List.of(RULE))));
            }
        }
        return new FunctionCall(argument, function);
    }

    /** Like {@link #call(SparkSession, BatchFunction, Expression)}, for a function that is too costly for the driver. */
    public static Expression callOnExecutors(SparkSession session, BatchFunction<?> function, Expression argument) {
        Expression _ = call(session, function, argument);
        return new FunctionCall.OnExecutors(argument, function);
    }

    /** A call for a projection of this dataset. */
    public static Expression call(Dataset<?> data, BatchFunction<?> function, Expression argument) {
        Expression call = call(data.sparkSession(), function, argument);
        List<LogicalPlan> sources = list(data.queryExecution().analyzed().collectLeaves());
        boolean manyLocalRows = sources.stream()
                .allMatch(source ->
                        source instanceof LocalRelation local && local.data().size() > BatchedRows.MAX_ROWS);
        return manyLocalRows ? new FunctionCall.OnExecutors(argument, function) : call;
    }

    private static final class BatchRule extends Rule<LogicalPlan> {
        /** Spark optimizes a subquery before the query around it, which may yet absorb it. So it waits for that query. */
        @Override
        public LogicalPlan apply(LogicalPlan plan) {
            return plan instanceof Subquery || !canPlan() || contains(plan, BatchRule::isUnbounded)
                    ? plan
                    : ExtractBatchCalls.from(plan);
        }

        /** A program may have replaced the session's strategies with its own. */
        private static boolean canPlan() {
            Option<SparkSession> session = SparkSession.getActiveSession();
            return session.isDefined()
                    && session.get().experimental().extraStrategies().contains(STRATEGY);
        }

        /** In continuous and real-time streams, a row must not wait for the next ones. */
        private static boolean isUnbounded(LogicalPlan node) {
            return node instanceof StreamingDataSourceV2ScanRelation scan
                    && (scan.relation().realTimeModeDuration().isDefined()
                            || (scan.stream() instanceof ContinuousStream
                                    && scan.endOffset().isEmpty()));
        }
    }

    private static final class BatchStrategy extends SparkStrategy {
        @Override
        public Seq<SparkPlan> apply(LogicalPlan plan) {
            return seq(
                    plan instanceof BatchEval batch
                            ? List.of(new BatchEvalExec(batch.call, batch.result, planLater(batch.child())))
                            : List.of());
        }
    }
}
