package io.chagres.sql.internal.aggregate;

import io.chagres.sql.internal.catalyst.Code;
import io.chagres.sql.internal.catalyst.Metrics;
import io.chagres.sql.internal.catalyst.Trees;
import io.chagres.sql.internal.decimal.DecimalTotal;
import io.chagres.sql.internal.decimal.WideDecimals;
import io.chagres.sql.internal.group.Aggregator;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.expressions.codegen.GenerateUnsafeProjection$;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowJoiner;
import org.apache.spark.sql.execution.aggregate.HashAggregateExec;
import org.apache.spark.sql.types.DecimalType;
import scala.collection.immutable.Seq;

/** Generates an aggregation's part of a whole stage: the loop that gives its output, and what takes each input row. */
final class AggregateCode {
    private final CodegenContext context;
    private final ChagresHashAggregateExec operator;
    private final Aggregation aggregation;
    private final String layout;
    private final String metrics;
    /** The field with the {@link Aggregator}, or where there are no keys with the one buffer. */
    private final String state;

    private final Map<AggregateCall, String> totals = new LinkedHashMap<>();

    AggregateCode(
            CodegenContext context,
            ChagresHashAggregateExec operator,
            Aggregation aggregation,
            Layout layout,
            Metrics metrics) {
        this.context = context;
        this.operator = operator;
        this.aggregation = aggregation;
        this.layout = Code.reference(context, "layout", layout);
        this.metrics = Code.reference(context, "metrics", metrics);
        this.state = Code.field(context, (hasKeys() ? Aggregator.class : UnsafeRow.class).getName(), "state");
    }

    private boolean hasKeys() {
        return !aggregation.stock().groupingExpressions().isEmpty();
    }

    String produce() {
        return hasKeys() ? produceGroups() : produceTotals();
    }

    private String produceGroups() {
        String start = state + " = new " + Aggregator.class.getName() + "(" + layout + ", " + metrics + ");\n";
        String output;
        if (aggregation.givesBuffers()) {
            String joiner = Code.field(context, UnsafeRowJoiner.class.getName(), "joiner");
            String row = context.freshName("group");
            start += joiner + " = " + layout + ".newJoiner();";
            output = "UnsafeRow %s = %s.join(%3$s.key(), %3$s.buffer());\n".formatted(row, joiner, state)
                    + operator.consume(context, null, row);
        } else {
            output = results();
        }
        return """
                if (%1$s == null) {
                  %2$s
                  %3$s
                  %1$s.finish();
                }
                while (%4$s %1$s.next()) {
                  %5$s();
                  if (shouldStop()) return;
                }
                %1$s.close();
                """.formatted(
                        state,
                        start,
                        operator.readInput(context),
                        operator.limitNotReachedCond(),
                        Code.method(context, "outputGroup", "", output));
    }

    private String results() {
        String key = context.freshName("key");
        String buffer = context.freshName("buffer");
        List<ExprCode> keys = read(key, aggregation.keyColumns());
        List<ExprCode> fields = read(buffer, aggregation.buffer());
        String code = "UnsafeRow %s = %3$s.key();\nUnsafeRow %2$s = %3$s.buffer();\n".formatted(key, buffer, state)
                + Code.evaluate(keys)
                + Code.evaluate(fields);
        Code.readFrom(context, null, fields);
        List<ExprCode> results = Code.generate(context, aggregation.results());
        code += Code.evaluate(results);
        Code.readFrom(context, null, Trees.concat(keys, results));
        Seq<ExprCode> output = Trees.seq(Code.generate(context, aggregation.output()));
        return code
                + operator.evaluateNondeterministicVariables(
                        operator.output(), output, aggregation.stock().resultExpressions())
                + operator.consume(context, output, null);
    }

    private List<ExprCode> read(String row, List<Attribute> columns) {
        Code.readFrom(context, row, null);
        List<ExprCode> values = new ArrayList<>();
        for (Attribute column : columns) {
            int ordinal = values.size();
            values.add(
                    column.dataType() instanceof DecimalType type && WideDecimals.isWide(type)
                            ? readWide(row, ordinal, type)
                            : new BoundReference(ordinal, column.dataType(), column.nullable()).genCode(context));
        }
        return values;
    }

    private ExprCode readWide(String row, int ordinal, DecimalType type) {
        String value = context.freshName("value");
        String isNull = context.freshName("isNull");
        String code = "Decimal %s = %s.read(%s, %s, %s, %s);\nboolean %s = %1$s == null;"
                .formatted(value, WideDecimals.class.getName(), row, ordinal, type.precision(), type.scale(), isNull);
        return Code.value(code, isNull, value, type);
    }

    private String produceTotals() {
        StringBuilder start = new StringBuilder();
        StringBuilder end = new StringBuilder();
        for (AggregateCall call : aggregation.calls()) {
            DecimalType type = call.wideSum();
            if (type != null) {
                String total = Code.field(context, DecimalTotal.class.getName(), "total");
                totals.put(call, total);
                start.append("%s = new %s(%s, %s);\n"
                        .formatted(total, DecimalTotal.class.getName(), type.precision(), type.scale()));
                end.append("%s.writeTo(%s, %s);\n".formatted(total, state, call.offset()));
            }
        }
        return """
                while (%1$s == null) {
                  long %2$s = System.nanoTime();
                  %1$s = %3$s.newBuffer();
                  %4$s
                  %5$s
                  %6$s
                  %7$s.add(System.nanoTime() - %2$s, 0L, 0L);
                  %7$s.rows().add(1L);
                  %8$s
                }
                """.formatted(
                        state,
                        context.freshName("began"),
                        layout,
                        start,
                        operator.readInput(context),
                        end,
                        metrics,
                        operator.consume(context, null, state));
    }

    String consume(List<ExprCode> input, ExprCode row) {
        String buffer = context.freshName("buffer");
        String find = "UnsafeRow " + buffer + " = " + state + ";\n";
        if (hasKeys()) {
            Code.readFrom(context, null, input);
            ExprCode key = GenerateUnsafeProjection$.MODULE$.createCode(context, Trees.seq(aggregation.keys()), false);
            if (!(aggregation.stock() instanceof HashAggregateExec)) { // Its buffer cannot be updated in place.
                ExprCode group = GenerateUnsafeProjection$.MODULE$.createCode(
                        context, Trees.seq(aggregation.bufferOfOneRow()), false);
                return "%s\n%s\n%s.add(%s, %s);".formatted(key.code(), group.code(), state, key.value(), group.value());
            }
            find = key.code() + "\nUnsafeRow " + buffer + " = " + state + ".bufferFor(" + key.value() + ");\n";
        }
        return find + new UpdateCode(context, aggregation, buffer, totals).generate(input, row);
    }
}
