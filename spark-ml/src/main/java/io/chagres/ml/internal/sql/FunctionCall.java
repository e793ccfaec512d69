package io.chagres.ml.internal.sql;

import io.chagres.spark.internal.ScalaCaseClass;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Unevaluable;
import org.apache.spark.sql.catalyst.expressions.codegen.Block;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeBlock;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeGenerator;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.expressions.codegen.Inline;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/** The expression that applies a function to its child. Null gives null. */
@SuppressWarnings("serial") // Every expression is serializable.
public sealed class FunctionCall extends Expression implements ScalaCaseClass, Serializable {
    private static final long serialVersionUID = 1L;

    private final Expression child;
    private final RowFunction function;

    public FunctionCall(Expression child, RowFunction function) {
        this.child = child;
        this.function = function;
    }

    RowFunction function() {
        return function;
    }

    Expression child() {
        return child;
    }

    @Override
    public Seq<Expression> children() {
        return Trees.seq(List.of(child));
    }

    @Override
    public DataType dataType() {
        return function.resultType();
    }

    @Override
    public boolean nullable() {
        return true;
    }

    @Override
    public boolean foldable() {
        return false;
    }

    /** Keeps the optimizer from copying a costly call into a filter. */
    @Override
    public boolean expensive() {
        return function instanceof BatchFunction || hasExpensiveChild();
    }

    @Override
    public @Nullable Object eval(InternalRow row) {
        Object value = child.eval(row);
        return value == null ? null : function.apply(value, child.dataType());
    }

    @Override
    public ExprCode doGenCode(CodegenContext code, ExprCode result) {
        ExprCode argument = child.genCode(code);
        String text = """
                %1$s
                boolean %2$s = %3$s;
                %4$s %5$s = %6$s;
                if (!%2$s) {
                  %5$s = (%7$s) %8$s.apply(%9$s, %10$s);
                }""".formatted(
                        argument.code(),
                        result.isNull(),
                        argument.isNull(),
                        CodeGenerator.javaType(dataType()),
                        result.value(),
                        CodeGenerator.defaultValue(dataType(), false),
                        CodeGenerator.boxedType(dataType()),
                        code.addReferenceObj("function", function, RowFunction.class.getName()),
                        argument.value(),
                        code.addReferenceObj("type", child.dataType(), DataType.class.getName()));
        Block block = new CodeBlock(Trees.seq(List.of("", "")), Trees.seq(List.of(new Inline(text))));
        return new ExprCode(block, result.isNull(), result.value());
    }

    @Override
    public Expression withNewChildrenInternal(IndexedSeq<Expression> children) {
        return new FunctionCall(children.head(), function);
    }

    @Override
    public String prettyName() {
        return function.name();
    }

    @Override
    public String toString() {
        return prettyName() + "(" + child + ")";
    }

    @Override
    public List<Object> fields() {
        return List.of(child, function);
    }

    @Override
    public final boolean equals(@Nullable Object other) {
        return other instanceof FunctionCall call && fields().equals(call.fields());
    }

    @Override
    public final int hashCode() {
        return fields().hashCode();
    }

    /**
     * A call that the optimizer does not evaluate. Over a local collection it would otherwise do so itself, row by row on
     * one thread of the driver. The methods of the superclass take precedence over those of the marker, so the call runs
     * as any other.
     */
    public static final class OnExecutors extends FunctionCall implements Unevaluable {
        private static final long serialVersionUID = 1L;

        public OnExecutors(Expression child, RowFunction function) {
            super(child, function);
        }

        @Override
        public Expression withNewChildrenInternal(IndexedSeq<Expression> children) {
            return new OnExecutors(children.head(), function());
        }
    }
}
