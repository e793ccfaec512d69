package io.chagres.tensor;

import io.chagres.tensor.internal.core.ExpressionNode;
import io.chagres.tensor.internal.elementwise.Evaluation;
import io.chagres.tensor.internal.layout.Shapes;

/**
 * Elementwise operations that have not run yet. They run in one pass over memory, with no tensor in between, and give
 * the same bits as they would one by one.
 *
 * {@snippet :
 * Tensor y = a.lazy().multiply(b).add(a).multiply(2).relu().evaluate();
 * a.lazy().tanh().into(a);
 * a.lazy().add(a.flip()).into(a);
 * }
 *
 * <p>An expression is immutable and holds its tensors, not their values: each run reads them anew. Tensors that record
 * gradients are refused.
 */
public final class Expression extends Operand<Expression> {
    private final ExpressionNode tree;

    Expression(ExpressionNode tree) {
        this.tree = tree;
    }

    @Override
    ExpressionNode tree() {
        return tree;
    }

    @Override
    Expression finish(ExpressionNode result) {
        return new Expression(result);
    }

    /** The type that the result will have. */
    public DType dtype() {
        return tree.dtype;
    }

    /** The shape that the result will have, in a new array. */
    public long[] shape() {
        return tree.shape.clone();
    }

    /** Converts as {@link Tensor#astype} does. */
    public Expression astype(DType type) {
        return type == tree.dtype ? this : new Expression(tree.astype(type));
    }

    /** Computes a new tensor in the thread's innermost scope. */
    public Tensor evaluate() {
        return Evaluation.evaluate(tree);
    }

    /**
     * Overwrites {@code out}, which may overlap any operand, and returns it. The result is broadcast to its shape, and
     * converted to its type unless that is of a lower kind (bool, then integer, then floating).
     */
    public Tensor into(Tensor out) {
        return Evaluation.into("into", tree, out);
    }

    @Override
    public String toString() {
        return "Expression(" + tree.dtype + ", " + Shapes.text(tree.shape) + ")";
    }
}
