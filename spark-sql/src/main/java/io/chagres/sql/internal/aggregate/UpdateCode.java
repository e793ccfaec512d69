package io.chagres.sql.internal.aggregate;

import io.chagres.sql.internal.catalyst.Code;
import io.chagres.sql.internal.catalyst.Trees;
import io.chagres.sql.internal.decimal.DecimalFormula;
import io.chagres.sql.internal.decimal.DecimalTotal;
import io.chagres.sql.internal.decimal.WideDecimals;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.expressions.codegen.Block;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeGenerator$;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.expressions.codegen.SubExprCodes;
import org.apache.spark.sql.execution.aggregate.HashAggregateExec;
import org.apache.spark.sql.types.DecimalType;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/** Generates the code that updates a buffer in place with one input row. */
final class UpdateCode {
    private static final String WIDE = WideDecimals.class.getName();

    private final CodegenContext context;
    private final Aggregation aggregation;
    private final List<Attribute> columns;
    private final String buffer;
    private final Map<AggregateCall, String> totals;

    /** {@code buffer} names a variable. {@code totals} names the {@link DecimalTotal}s, where there are no keys. */
    UpdateCode(CodegenContext context, Aggregation aggregation, String buffer, Map<AggregateCall, String> totals) {
        this.context = context;
        this.aggregation = aggregation;
        this.columns = Trees.concat(aggregation.buffer(), aggregation.input());
        this.buffer = buffer;
        this.totals = totals;
    }

    /** The input columns that hold the wide sums of an earlier aggregation. They are read from the row, with no decoding. */
    static List<Attribute> mergedSums(Aggregation aggregation) {
        return aggregation.calls().stream()
                .filter(call -> call.merges() && call.wideSum() != null)
                .map(UpdateCode::mergedSum)
                .toList();
    }

    private static Attribute mergedSum(AggregateCall call) {
        return call.function().inputAggBufferAttributes().apply(0);
    }

    String generate(List<ExprCode> input, ExprCode row) {
        if (aggregation.calls().isEmpty()) {
            return "";
        }
        StringBuilder code = new StringBuilder();
        aggregation.calls().forEach(call -> code.append(mergeWideSum(call, input, row)));
        List<@Nullable ExprCode> variables = new ArrayList<>();
        aggregation.buffer().forEach(field -> variables.add(null));
        variables.addAll(input);
        Code.readFrom(context, buffer, variables);

        List<Seq<Expression>> values = new ArrayList<>();
        List<Expression> mayRepeat = new ArrayList<>();
        for (AggregateCall call : aggregation.calls()) {
            List<Expression> bound = bind(valuesOf(call));
            values.add(Trees.seq(bound));
            // Spark computes what repeats in its steps ahead of their filter, so that an error in it is raised for any
            // row.
            mayRepeat.addAll(call.filter() == null ? bound : bind(call.steps()));
        }
        SubExprCodes shared = context.subexpressionEliminationForWholeStageCodegen(Trees.seq(mayRepeat));
        code.append(context.evaluateSubExprEliminationState(shared.states().values()));
        List<Block> updates = new ArrayList<>();
        for (AggregateCall call : aggregation.calls()) {
            List<Expression> bound = Trees.list(values.get(updates.size()));
            Seq<ExprCode> computed = context.withSubExprEliminationExprs(
                    shared.states(), () -> Trees.seq(Code.generate(context, bound)));
            updates.add(Code.block(update(call, bound, Trees.list(computed))));
        }
        // Spark adds the filters, and splits the functions into methods that are small enough for the JIT.
        List<String> names = aggregation.calls().stream()
                .map(call -> call.function().prettyName())
                .toList();
        return code
                + ((HashAggregateExec) aggregation.stock())
                        .generateEvalCodeForAggFuncs(
                                context,
                                Trees.seq(input),
                                Trees.seq(columns),
                                Trees.seq(values),
                                Trees.seq(names),
                                Trees.seq(updates),
                                shared);
    }

    private List<Expression> bind(List<Expression> expressions) {
        return Trees.bind(expressions.stream().map(DecimalFormula::rewrite).toList(), columns);
    }

    /** What Spark's expressions compute for a function. */
    private static List<Expression> valuesOf(AggregateCall call) {
        if (call.wideSum() == null) {
            return call.steps();
        }
        return List.of(call.merges() ? call.steps().get(1) : call.argument());
    }

    private String mergeWideSum(AggregateCall call, List<ExprCode> input, ExprCode row) {
        DecimalType type = call.wideSum();
        if (type == null || !call.merges()) {
            return "";
        }
        int ordinal = ((BoundReference) Trees.bind(List.of(mergedSum(call)), aggregation.input())
                        .get(0))
                .ordinal();
        String start = WIDE + ".merge(" + sumField(call, type);
        if (row.code().toString().isEmpty()) {
            return start + row.value() + ", " + ordinal + ");\n";
        }
        ExprCode other = input.get(ordinal); // The operator below has variables, and no row.
        return Code.evaluate(List.of(other)) + start + other.isNull() + " ? null : " + other.value() + ");\n";
    }

    private String sumField(AggregateCall call, DecimalType type) {
        return "(UnsafeRow) %s, %s, %s, %s, ".formatted(buffer, call.offset(), type.precision(), type.scale());
    }

    private String update(AggregateCall call, List<Expression> bound, List<ExprCode> values) {
        StringBuilder code = new StringBuilder(Code.evaluate(values));
        DecimalType wide = call.wideSum();
        if (wide != null && !call.merges()) {
            return code + addToWideSum(call, wide, values.get(0));
        }
        int first = call.offset() + (wide == null ? 0 : 1);
        for (int i = 0; i < values.size(); i++) {
            Expression value = bound.get(i);
            code.append(CodeGenerator$.MODULE$.updateColumn(
                            buffer, value.dataType(), first + i, values.get(i), value.nullable(), false))
                    .append('\n');
        }
        return code.toString();
    }

    private String addToWideSum(AggregateCall call, DecimalType type, ExprCode value) {
        String total = totals.get(call);
        String add = total != null ? total + ".add(" : WIDE + ".add(" + sumField(call, type);
        String seen = call.function() instanceof Sum
                ? "%1$s.setBoolean(%2$s, false);"
                : "%1$s.setLong(%2$s, %1$s.getLong(%2$s) + 1L);";
        return "if (!" + value.isNull() + ") {\n" + add + value.value() + ");\n"
                + seen.formatted(buffer, call.offset() + 1) + "\n}\n";
    }
}
