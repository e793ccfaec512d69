package io.chagres.tensor.internal.core;

import io.chagres.tensor.DType;
import io.chagres.tensor.Expression;
import io.chagres.tensor.Operand;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.layout.Layout;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a {@link Tensor} and an {@link Expression} that users must not see, for the packages that implement them. Its only
 * subclass is in their own package, where it can read their fields.
 */
public abstract class TensorInternals {
    private static final TensorInternals ACCESS = load();

    protected TensorInternals() {}

    protected abstract Storage storage(Tensor tensor);

    protected abstract Layout layout(Tensor tensor);

    protected abstract @Nullable Node node(Tensor tensor);

    protected abstract Tensor tensor(Storage storage, DType dtype, Layout layout, @Nullable Node node);

    protected abstract ExpressionNode tree(Operand<?> operand);

    protected abstract Expression expression(ExpressionNode tree);

    public static Storage storageOf(Tensor tensor) {
        return ACCESS.storage(tensor);
    }

    public static Layout layoutOf(Tensor tensor) {
        return ACCESS.layout(tensor);
    }

    /** Null unless the tensor records gradients. */
    public static @Nullable Node nodeOf(Tensor tensor) {
        return ACCESS.node(tensor);
    }

    public static Tensor newTensor(Storage storage, DType dtype, Layout layout, @Nullable Node node) {
        return ACCESS.tensor(storage, dtype, layout, node);
    }

    /** The same storage under another layout, without history. */
    public static Tensor view(Tensor base, Layout layout) {
        return ACCESS.tensor(storageOf(base), base.dtype(), layout, null);
    }

    /** Like {@link Tensor#detach}, but it does not check that the tensor is open. */
    public static Tensor detached(Tensor tensor) {
        return tensor.requiresGrad() ? view(tensor, layoutOf(tensor)) : tensor;
    }

    public static ExpressionNode treeOf(Operand<?> operand) {
        return ACCESS.tree(operand);
    }

    public static Expression expressionOf(ExpressionNode tree) {
        return ACCESS.expression(tree);
    }

    private static TensorInternals load() {
        try {
            var constructor = Class.forName("io.chagres.tensor.InternalAccess")
                    .asSubclass(TensorInternals.class)
                    .getDeclaredConstructor();
            constructor.setAccessible(true);
            return constructor.newInstance();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the tensor package is incomplete", e);
        }
    }
}
