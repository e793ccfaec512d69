package io.chagres.ml.internal.models;

import static scala.jdk.javaapi.CollectionConverters.asJava;
import static scala.jdk.javaapi.CollectionConverters.asScala;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.spark.ml.Transformer;
import org.apache.spark.ml.feature.ImputerModel;
import org.apache.spark.ml.param.Param;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.CreateStruct;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.expressions.ScalaUDF;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.View;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructType;

/**
 * The stages of a pipeline before its model, as one expression of the raw columns. They transform an empty table, and the
 * projections of the resulting plan are then written into each other.
 */
public final class Preprocessing {
    private static final List<String> READ = List.of("inputCol", "inputCols", "featuresCol");
    private static final List<String> WRITTEN = List.of(
            "outputCol", "outputCols", "predictionCol", "rawPredictionCol", "probabilityCol", "topicDistributionCol");

    private final String function;
    private final List<Transformer> stages;
    private final List<String> results;
    private final List<String> columns;

    /** The raw columns whose nulls a stage is there to handle. */
    private final Set<String> nullable = new HashSet<>();

    /**
     * @param results the columns that the model reads
     * @param chosen the raw columns, or none to take those that the stages read, in the order of their first use
     */
    public Preprocessing(String function, List<Transformer> all, List<String> results, List<String> chosen) {
        this.function = function;
        this.results = results;
        this.stages = needed(all, results);
        Set<String> raw = new LinkedHashSet<>();
        Set<String> made = new HashSet<>();
        boolean complete = true;
        for (Transformer stage : stages) {
            for (String column : texts(stage, READ)) {
                boolean keeps = stage instanceof ImputerModel
                        || texts(stage, List.of("handleInvalid")).contains("keep");
                if (!made.contains(column) && raw.add(column) && keeps) {
                    nullable.add(column);
                }
            }
            made.addAll(texts(stage, WRITTEN));
            if (isOpaque(stage) && chosen.isEmpty()) {
                throw new IllegalArgumentException(
                        "its stage " + stage.getClass().getSimpleName() + " does not say which"
                                + " columns it reads. Name the function's arguments with the option columns, such as columns=age,city.");
            }
            complete &= !isOpaque(stage);
        }
        results.stream().filter(column -> !made.contains(column)).forEach(raw::add);
        if (complete && !chosen.isEmpty() && !chosen.containsAll(raw)) {
            throw new IllegalArgumentException(
                    "the option columns has " + chosen + ", but the pipeline reads " + raw + ".");
        }
        columns = List.copyOf(chosen.isEmpty() ? raw : chosen);
    }

    /** Those that the model depends on. */
    public List<Transformer> stages() {
        return List.copyOf(stages);
    }

    /** Leaves out stages that the model does not depend on, such as the one that indexes the label. */
    private static List<Transformer> needed(List<Transformer> all, List<String> results) {
        List<Transformer> kept = new ArrayList<>();
        Set<String> wanted = new HashSet<>(results);
        boolean unknown = false;
        for (Transformer stage : all.reversed()) {
            unknown |= isOpaque(stage);
            if (unknown || texts(stage, WRITTEN).stream().anyMatch(wanted::contains) || inPlace(stage, wanted)) {
                kept.addFirst(stage);
                wanted.addAll(texts(stage, READ));
            }
        }
        return kept;
    }

    /** As {@code VectorSizeHint}, which has no output column. */
    private static boolean inPlace(Transformer stage, Set<String> wanted) {
        return texts(stage, WRITTEN).isEmpty() && texts(stage, READ).stream().anyMatch(wanted::contains);
    }

    /** A formula's {@code featuresCol} is what it writes. */
    private static boolean isOpaque(Transformer stage) {
        return stage.hasParam("formula") || texts(stage, READ).isEmpty();
    }

    private static List<String> texts(Transformer stage, List<String> parameters) {
        List<String> texts = new ArrayList<>();
        for (String name : parameters) {
            Param<Object> parameter = stage.hasParam(name) ? stage.getParam(name) : null;
            if (parameter != null && stage.isDefined(parameter)) {
                Object value = stage.getOrDefault(parameter);
                texts.addAll(value instanceof String[] many ? List.of(many) : List.of(value.toString()));
            }
        }
        return texts;
    }

    /** What the model gets for these arguments. It is null where a stage would drop the row, or one of them is null. */
    public Expression of(SparkSession spark, List<Expression> arguments) {
        if (arguments.size() != columns.size()) {
            throw new IllegalArgumentException(function + ": it takes the " + columns.size() + " columns "
                    + String.join(", ", columns) + ", but was given " + arguments.size() + " arguments");
        }
        StructType schema = new StructType();
        List<Expression> values = new ArrayList<>();
        List<Expression> conditions = new ArrayList<>();
        for (int i = 0; i < columns.size(); i++) {
            Expression argument = arguments.get(i);
            if (!argument.deterministic()) {
                throw new IllegalArgumentException(function + ": its argument " + argument.sql() + " is random, and the"
                        + " stages may read it several times. Select it in a subquery first");
            }
            Metadata metadata = argument instanceof NamedExpression named ? named.metadata() : Metadata.empty();
            if (argument.dataType() instanceof NullType) {
                if (!nullable.contains(columns.get(i))) {
                    return argument;
                }
                argument = new Literal(null, DataTypes.DoubleType);
            }
            schema = schema.add(columns.get(i), argument.dataType(), true, metadata);
            values.add(argument);
            if (!nullable.contains(columns.get(i))) {
                conditions.add(new IsNotNull(argument));
            }
        }
        Map<ExprId, Expression> known = new HashMap<>();
        LogicalPlan plan = transform(spark, schema);
        inline(plan, values, known, conditions);
        List<Expression> inputs = asJava(plan.output()).stream()
                .map(column -> substitute(column, known))
                .toList();
        Expression features = inputs.getFirst();
        if (inputs.size() > 1) { // A network with several inputs takes a struct of them.
            inputs.forEach(input -> conditions.add(new IsNotNull(input)));
            features = CreateStruct.apply(asScala(inputs).toList());
        }
        return where(conditions, features);
    }

    private static Expression where(List<Expression> conditions, Expression features) {
        return conditions.stream()
                .reduce(And::new)
                .<Expression>map(all -> new If(all, features, new Literal(null, features.dataType())))
                .orElse(features);
    }

    private LogicalPlan transform(SparkSession spark, StructType schema) {
        Dataset<Row> table = spark.createDataFrame(List.<Row>of(), schema);
        String stage = "the pipeline";
        try {
            for (Transformer next : stages) {
                stage = next.getClass().getSimpleName();
                table = next.transform(table);
            }
            return table.selectExpr(results.stream()
                            .map(name -> "`" + name.replace("`", "``") + "`")
                            .toArray(String[]::new))
                    .queryExecution()
                    .analyzed();
        } catch (Exception e) { // Scala throws checked exceptions without declaring them.
            throw new IllegalArgumentException(
                    function + ": " + stage + " does not take the arguments " + schema.simpleString() + ": "
                            + e.getMessage(),
                    e);
        }
    }

    private void inline(
            LogicalPlan node, List<Expression> values, Map<ExprId, Expression> known, List<Expression> conditions) {
        asJava(node.children()).forEach(child -> inline(child, values, known, conditions));
        switch (node) {
            case LocalRelation table
            when known.isEmpty() && table.data().isEmpty() -> {
                for (int i = 0; i < values.size(); i++) {
                    known.put(table.output().apply(i).exprId(), values.get(i));
                }
            }
            case Project project -> {
                Map<ExprId, Expression> added = new HashMap<>();
                asJava(project.projectList())
                        .forEach(column -> added.put(column.exprId(), substitute((Expression) column, known)));
                known.putAll(added);
            }
            case Filter filter -> conditions.add(substitute(filter.condition(), known));
            case SubqueryAlias _, View _ -> {}
            default -> throw notRowByRow(node.nodeName());
        }
    }

    private Expression substitute(Expression expression, Map<ExprId, Expression> known) {
        Expression result = switch (expression) {
            // MLlib calls some of its functions random, only to keep them behind its filters. The conditions do that
            // here.
            case ScalaUDF udf
            when !udf.udfDeterministic() && udf.function().getClass().getName().startsWith("org.apache.spark.ml.") ->
                substitute(
                        new ScalaUDF(
                                udf.function(),
                                udf.dataType(),
                                udf.children(),
                                udf.inputEncoders(),
                                udf.outputEncoder(),
                                udf.udfName(),
                                udf.nullable(),
                                true),
                        known);
            case Attribute column -> Objects.requireNonNull(known.get(column.exprId()));
            case Alias alias -> substitute(alias.child(), known);
            default -> expression.mapChildren(child -> substitute(child, known));
        };
        if (expression instanceof PlanExpression || !result.deterministic()) {
            throw notRowByRow(expression.sql());
        }
        return result;
    }

    private IllegalArgumentException notRowByRow(String what) {
        return new IllegalArgumentException(function + ": the pipeline is no function of one row, since it has " + what
                + ". Use PipelineModel.transform.");
    }
}
