package io.chagres.sql.internal.catalyst;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.Block;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeBlock;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.expressions.codegen.Inline;
import org.apache.spark.sql.catalyst.expressions.codegen.JavaCode$;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/** Pieces of Spark's generated Java. */
public final class Code {
    private Code() {}

    /** The code is taken as it is, with no escapes. */
    public static Block block(String code) {
        return new CodeBlock(Trees.seq(List.of("", "")), Trees.seq(List.of(new Inline(code))));
    }

    /** Code that declares two local variables with these names. */
    public static ExprCode value(String code, String isNull, String value, DataType type) {
        return new ExprCode(
                block(code), JavaCode$.MODULE$.isNullVariable(isNull), JavaCode$.MODULE$.variable(value, type));
    }

    /** Returns the code of values that have not been computed yet, and marks them as computed. */
    public static String evaluate(List<ExprCode> values) {
        StringBuilder code = new StringBuilder();
        for (ExprCode value : values) {
            code.append(value.code()).append('\n');
            value.code_$eq(block(""));
        }
        return code.toString();
    }

    /** Makes bound expressions read the variables that are not null, and else the row. */
    public static void readFrom(
            CodegenContext context, @Nullable String row, @Nullable List<? extends @Nullable ExprCode> variables) {
        context.INPUT_ROW_$eq(row);
        context.currentVars_$eq(variables == null ? null : Trees.seq(variables));
    }

    public static List<ExprCode> generate(CodegenContext context, List<Expression> bound) {
        return bound.stream().map(expression -> expression.genCode(context)).toList();
    }

    /** Returns the code that names an object which travels with the generated class. */
    public static String reference(CodegenContext context, String name, Object value) {
        return context.addReferenceObj(name, value, value.getClass().getName());
    }

    /** Adds a method to the generated class, and returns its name. */
    public static String method(CodegenContext context, String name, String parameters, String body) {
        String fresh = context.freshName(name);
        return context.addNewFunction(
                fresh,
                "private void " + fresh + "(" + parameters + ") throws java.io.IOException {\n" + body + "\n}",
                false);
    }

    /** Adds a field to the generated class, and returns its name. */
    public static String field(CodegenContext context, String type, String name) {
        return context.addMutableState(type, name, field -> "", true, true);
    }
}
