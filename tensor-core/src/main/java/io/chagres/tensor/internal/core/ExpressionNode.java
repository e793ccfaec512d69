package io.chagres.tensor.internal.core;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;

import io.chagres.tensor.DType;
import io.chagres.tensor.Expression;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.loops.Op;
import org.jspecify.annotations.Nullable;

/**
 * One node in the tree of an {@link Expression}: a tensor, a constant, an operation on its operands, or else a cast of its only
 * operand. Immutable.
 */
public final class ExpressionNode {
    private static final ExpressionNode[] NONE = {};
    private static final long[] NO_AXES = {};

    public final @Nullable Tensor tensor;
    public final @Nullable Op op;
    public final ExpressionNode[] operands;

    /** A constant's value, as the type that it is computed in stores it. */
    public final long bits;

    public final DType dtype;

    /** The type that the operands of an operation are promoted to. */
    public final DType common;

    public final long[] shape;

    /** Whether it is one of the steps that make up a {@code clip}. */
    public final boolean clips;

    /** The name of the user's call that made it, for errors. */
    public final String operation;

    public ExpressionNode(Tensor tensor) {
        this("evaluate", tensor, null, NONE, 0, tensor.dtype(), tensor.dtype(), layoutOf(tensor).shape, false);
    }

    public ExpressionNode(DType dtype, long bits) {
        this("evaluate", null, null, NONE, bits, dtype, dtype, NO_AXES, false);
    }

    public ExpressionNode(
            String operation, @Nullable Op op, DType dtype, DType common, long[] shape, ExpressionNode... operands) {
        this(operation, null, op, operands, 0, dtype, common, shape, false);
    }

    private ExpressionNode(
            String operation,
            @Nullable Tensor tensor,
            @Nullable Op op,
            ExpressionNode[] operands,
            long bits,
            DType dtype,
            DType common,
            long[] shape,
            boolean clips) {
        this.clips = clips;
        this.operation = operation;
        this.tensor = tensor;
        this.op = op;
        this.operands = operands;
        this.bits = bits;
        this.dtype = dtype;
        this.common = common;
        this.shape = shape;
    }

    public boolean isConstant() {
        return tensor == null && operands.length == 0;
    }

    public ExpressionNode astype(DType type) {
        return type == dtype ? this : new ExpressionNode("astype", null, type, type, shape, this);
    }

    public ExpressionNode asPartOfClip() {
        return new ExpressionNode(operation, tensor, op, operands, bits, dtype, common, shape, true);
    }
}
