package io.chagres.sql.internal.aggregate;

import io.chagres.sql.internal.catalyst.Trees;
import io.chagres.sql.internal.catalyst.Unsupported;
import io.chagres.sql.internal.decimal.DecimalFormula;
import io.chagres.sql.internal.decimal.WideDecimals;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructType;

/** The keys, functions and results of one of Spark's aggregation operators. */
record Aggregation(BaseAggregateExec stock, List<AggregateCall> calls) {
    /** The JIT does not compile a method of more than 8,000 bytes. */
    private static final int MAX_FIELDS_IN_A_METHOD = 40;

    static Aggregation of(BaseAggregateExec stock) throws Unsupported {
        if (stock.isStreaming()) {
            throw new Unsupported("it keeps the state of a streaming query");
        }
        List<AggregateCall> calls = new ArrayList<>();
        int offset = 0;
        for (AggregateExpression expression : Trees.list(stock.aggregateExpressions())) {
            AggregateCall call = AggregateCall.of(expression, offset);
            calls.add(call);
            offset += call.buffer().size();
        }
        return new Aggregation(stock, calls);
    }

    List<Attribute> input() {
        return Trees.list(stock.inputAttributes());
    }

    /** Bound to the input. */
    List<Expression> keys() {
        return Trees.bind(Trees.expressions(stock.groupingExpressions()), input());
    }

    List<Attribute> keyColumns() {
        return Trees.list(stock.groupingExpressions()).stream()
                .map(NamedExpression::toAttribute)
                .toList();
    }

    private <T> List<T> ofEachCall(Function<AggregateCall, List<? extends T>> part) {
        List<T> all = new ArrayList<>();
        calls.forEach(call -> all.addAll(part.apply(call)));
        return all;
    }

    List<Attribute> buffer() {
        return ofEachCall(AggregateCall::buffer);
    }

    /** Whether a buffer can be updated in place. */
    boolean hasFixedBuffer() {
        return buffer().stream().allMatch(field -> UnsafeRow.isMutable(field.dataType()));
    }

    /** Whether its output is each group's key and buffer, for a later aggregation. */
    boolean givesBuffers() {
        return !calls.isEmpty() && calls.stream().noneMatch(AggregateCall::givesResult);
    }

    /** Without keys Spark keeps a buffer in variables, which is faster than a row for any wide decimal but a sum. */
    boolean gainsWithoutKeys() {
        long sums = calls.stream().filter(call -> call.wideSum() != null).count();
        return sums > 0
                && sums
                        == buffer().stream()
                                .filter(field -> WideDecimals.isWide(field.dataType()))
                                .count()
                && givesBuffers()
                && calls.stream().noneMatch(AggregateCall::merges);
    }

    /** Whether each input row is a key and then a buffer, of which it gives the results. */
    boolean finishesBuffers() {
        List<ExprId> expected = Trees.<Attribute>concat(keyColumns(), inputBuffer()).stream()
                .map(Attribute::exprId)
                .toList();
        return calls.stream().allMatch(call -> call.merges() && call.givesResult())
                && input().stream().map(Attribute::exprId).toList().equals(expected);
    }

    private List<Attribute> inputBuffer() {
        return ofEachCall(call -> Trees.list(call.function().inputAggBufferAttributes()));
    }

    /** Whether the code for {@link #bufferOfOneRow} is short, and has no costly part that it should compute only once. */
    boolean hasPlainBufferOfOneRow() {
        return buffer().size() + keyColumns().size() <= MAX_FIELDS_IN_A_METHOD
                && calls.stream()
                        .allMatch(call -> call.filter() == null
                                && Trees.list(call.function().children()).stream()
                                        .allMatch(Attribute.class::isInstance));
    }

    /** The buffer of a group that has only one input row, bound to the input. */
    List<Expression> bufferOfOneRow() {
        return Trees.bind(ofEachCall(Aggregation::bufferOfOneRow), input());
    }

    private static List<? extends Expression> bufferOfOneRow(AggregateCall call) {
        if (call.merges()) {
            return Trees.list(call.function().inputAggBufferAttributes());
        }
        List<Expression> initial = Trees.list(call.function().initialValues());
        Map<ExprId, Expression> empty = new HashMap<>();
        call.buffer().forEach(field -> empty.put(field.exprId(), initial.get(empty.size())));
        List<Expression> fields = new ArrayList<>();
        Expression filter = call.filter();
        for (Expression step : call.steps()) {
            Expression value = DecimalFormula.rewrite(Trees.substitute(step, empty));
            fields.add(filter == null ? value : new If(filter, value, initial.get(fields.size())));
        }
        return fields;
    }

    /** Each function's result, bound to the buffer. */
    List<Expression> results() {
        return Trees.bind(
                calls.stream().map(call -> call.function().evaluateExpression()).toList(), buffer());
    }

    /** The output, bound to the key and then the results. */
    List<Expression> output() {
        List<Expression> columns = Trees.expressions(stock.resultExpressions()).stream()
                .map(DecimalFormula::rewrite)
                .toList();
        return Trees.bind(columns, Trees.concat(keyColumns(), Trees.list(stock.aggregateAttributes())));
    }

    /** What tasks need. {@code feedsExchange} says that a shuffle takes the output. */
    Layout layout(boolean feedsExchange) {
        List<Attribute> both = Trees.concat(buffer(), inputBuffer());
        boolean isPartial =
                feedsExchange && stock.requiredChildDistributionExpressions().isEmpty();
        List<Expression> initial = ofEachCall(call -> Trees.list(call.function().initialValues()));
        List<Layout.WideSum> sums = new ArrayList<>();
        for (AggregateCall call : calls) {
            DecimalType type = call.wideSum();
            if (type != null) {
                sums.add(new Layout.WideSum(call.offset(), type.precision(), type.scale()));
            }
        }
        return new Layout(
                schema(keyColumns()),
                schema(buffer()),
                hasFixedBuffer()
                        ? Trees.projection(initial)
                                .apply(InternalRow.empty())
                                .copy()
                                .getBytes()
                        : new byte[0],
                Trees.bind(ofEachCall(call -> Trees.list(call.function().mergeExpressions())), both),
                hasFixedBuffer() ? sums : null,
                // It follows the size of Spark's own first-level table, and is 16 MiB by default.
                256 << Math.min(stock.conf().fastHashAggregateRowMaxCapacityBit(), 18),
                isPartial
                        && calls.stream()
                                .noneMatch(call ->
                                        call.dependsOnGrouping(stock.conf().ansiEnabled())));
    }

    private static StructType schema(List<Attribute> columns) {
        StructType schema = new StructType();
        for (Attribute column : columns) {
            schema = schema.add(column.name(), column.dataType());
        }
        return schema;
    }
}
