package io.chagres.sql.internal.decimal;

import io.chagres.sql.internal.catalyst.ChagresExpression;
import io.chagres.sql.internal.catalyst.Code;
import io.chagres.sql.internal.catalyst.Infallible;
import io.chagres.sql.internal.catalyst.Trees;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.Subtract;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.expressions.codegen.FalseLiteral$;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * Sums, differences and products of decimals, computed on longs. A row on which any step does not fit a long is computed
 * by Spark's own expression, which so decides every overflow, in ANSI mode and out of it.
 */
@SuppressWarnings({"serial", "unchecked"}) // Every expression is serializable, and Scala's generic bridges are raw.
public final class DecimalFormula extends ChagresExpression {
    private static final long serialVersionUID = 1L;
    private static final String LONGS = LongDecimals.class.getName();

    /** With more decimal places, ordinary values overflow a long, so most rows would be computed twice. */
    private static final int MAX_PLACES = 12;
    /** Keeps the generated method small enough for the JIT. */
    private static final int MAX_OPERANDS = 16;

    private final Tree tree;
    private final Seq<Expression> operands;

    /** Spark's expression, on a row of the operands. It is wrapped so that Spark does not compute parts of it ahead. */
    public record Tree(Expression root) implements Serializable {
        /** Called by generated code. */
        public @Nullable Decimal evaluate(Object[] operands) {
            return (Decimal) root.eval(new GenericInternalRow(operands));
        }
    }

    public DecimalFormula(Tree tree, Seq<Expression> operands) {
        this.tree = tree;
        this.operands = operands;
    }

    /** Replaces each largest piece of decimal arithmetic in an expression. */
    public static Expression rewrite(Expression expression) {
        if (!isStep(expression)
                || !hasSafeOperands(expression, true)
                || expression.foldable()
                || countOperands(expression) > MAX_OPERANDS) {
            return Trees.mapChildren(expression, DecimalFormula::rewrite);
        }
        List<Expression> operands = new ArrayList<>();
        Tree tree = new Tree(extract(expression, operands));
        return new DecimalFormula(tree, Trees.seq(operands));
    }

    private static boolean isStep(Expression expression) {
        return (expression instanceof Add || expression instanceof Subtract || expression instanceof Multiply)
                && hasSmallScale(expression)
                && Trees.list(expression.children()).stream().allMatch(DecimalFormula::hasSmallScale)
                && scale(expression) <= exactScale(expression)
                && exactScale(expression) <= MAX_PLACES;
    }

    private static int countOperands(Expression expression) {
        return isStep(expression)
                ? Trees.list(expression.children()).stream()
                        .mapToInt(DecimalFormula::countOperands)
                        .sum()
                : 1;
    }

    private static boolean hasSmallScale(Expression expression) {
        return expression.dataType() instanceof DecimalType type
                && type.scale() >= 0
                && type.scale() <= LongDecimals.DIGITS;
    }

    /** Spark skips the operands after a step that has overflowed to null, and we do not. So only the first may be able to fail. */
    private static boolean hasSafeOperands(Expression expression, boolean isFirst) {
        return isStep(expression)
                ? hasSafeOperands(expression.children().apply(0), isFirst)
                        && hasSafeOperands(expression.children().apply(1), false)
                : isFirst || Infallible.test(expression);
    }

    private static Expression extract(Expression expression, List<Expression> operands) {
        if (isStep(expression)) {
            return Trees.mapChildren(expression, child -> extract(child, operands));
        }
        if (expression instanceof Literal literal && literal.value() != null) {
            return literal;
        }
        operands.add(rewrite(expression));
        return new BoundReference(operands.size() - 1, expression.dataType(), expression.nullable());
    }

    private static int scale(Expression expression) {
        return ((DecimalType) expression.dataType()).scale();
    }

    /** The scale of a step's result before Spark rounds it. */
    private static int exactScale(Expression step) {
        int left = scale(step.children().apply(0));
        int right = scale(step.children().apply(1));
        return step instanceof Multiply ? left + right : Math.max(left, right);
    }

    @Override
    public @Nullable Object eval(InternalRow row) {
        return tree.evaluate(
                Trees.list(operands).stream().map(operand -> operand.eval(row)).toArray());
    }

    @Override
    public ExprCode doGenCode(CodegenContext context, ExprCode result) {
        List<String> values = new ArrayList<>();
        StringBuilder declared = new StringBuilder();
        StringBuilder computed = new StringBuilder();
        // As in Spark, nothing after a null is computed. Even a column may bring the code of an operator below.
        for (ExprCode operand : Code.generate(context, Trees.list(operands))) {
            String value = context.freshName("operand");
            values.add(value);
            declared.append("Decimal %s = null;\n".formatted(value));
            computed.append(
                    "%s\nif (!%s) {\n%s = %s;\n".formatted(operand.code(), operand.isNull(), value, operand.value()));
        }
        DecimalType type = (DecimalType) dataType();
        String unscaled = context.freshName("unscaled");
        String code = """
                %1$s
                long %2$s = %3$s;
                Decimal %4$s = null;
                if (%2$s == Long.MIN_VALUE) {
                  %4$s = %5$s.evaluate(new Object[] {%6$s});
                } else if (%7$s != null) {
                  %4$s = Decimal.apply(%2$s, %8$s, %9$s);
                }
                boolean %10$s = %4$s == null;
                """.formatted(
                        declared + computed.toString() + "}".repeat(values.size()),
                        unscaled,
                        onLongs(tree.root, values),
                        result.value(),
                        Code.reference(context, "formula", tree),
                        String.join(", ", values),
                        values.get(values.size() - 1),
                        type.precision(),
                        type.scale(),
                        result.isNull());
        return new ExprCode(Code.block(code), nullable() ? result.isNull() : FalseLiteral$.MODULE$, result.value());
    }

    /** A null counts as zero here, so that an overflow in another operand is still found. */
    private static String onLongs(Expression node, List<String> values) {
        if (node instanceof Literal literal) {
            return LongDecimals.unscaled((Decimal) literal.value(), scale(node)) + "L";
        }
        if (node instanceof BoundReference operand) {
            String value = values.get(operand.ordinal());
            return "(" + value + " == null ? 0L : " + call("unscaled", value, scale(node)) + ")";
        }
        Expression left = node.children().apply(0);
        Expression right = node.children().apply(1);
        int exact = exactScale(node);
        String step = node instanceof Multiply
                ? call("multiply", onLongs(left, values), onLongs(right, values))
                : call(
                        node instanceof Add ? "add" : "subtract",
                        scaled(left, exact, values),
                        scaled(right, exact, values));
        return exact == scale(node) ? step : call("round", step, LongDecimals.powerOfTen(exact - scale(node)) + "L");
    }

    private static String scaled(Expression node, int scale, List<String> values) {
        String value = onLongs(node, values);
        return scale == scale(node)
                ? value
                : call("multiply", value, LongDecimals.powerOfTen(scale - scale(node)) + "L");
    }

    private static String call(String method, String first, Object second) {
        return LONGS + "." + method + "(" + first + ", " + second + ")";
    }

    @Override
    public DataType dataType() {
        return tree.root.dataType();
    }

    @Override
    public boolean nullable() {
        return tree.root.nullable() || Trees.list(operands).stream().anyMatch(Expression::nullable);
    }

    @Override
    public Seq<Expression> children() {
        return operands;
    }

    @Override
    public Expression withNewChildrenInternal(IndexedSeq<Expression> children) {
        return new DecimalFormula(tree, Trees.seq(Trees.list(children)));
    }

    @Override
    public List<Object> fields() {
        return List.of(tree, operands);
    }

    /** Spark's expression, as it was. */
    private Expression restore(Expression node) {
        return node instanceof BoundReference operand
                ? operands.apply(operand.ordinal())
                : Trees.mapChildren(node, this::restore);
    }

    @Override
    public String toString() {
        return "chagres_decimal" + restore(tree.root);
    }

    @Override
    public String sql() {
        return restore(tree.root).sql();
    }
}
