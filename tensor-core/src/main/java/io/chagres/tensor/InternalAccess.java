package io.chagres.tensor;

import io.chagres.tensor.internal.core.ExpressionNode;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.core.Storage;
import io.chagres.tensor.internal.core.TensorInternals;
import io.chagres.tensor.internal.layout.Layout;
import org.jspecify.annotations.Nullable;

/** Opens this package's fields and constructors to the internal packages. {@link TensorInternals} loads it by name. */
final class InternalAccess extends TensorInternals {
    @Override
    protected Storage storage(Tensor tensor) {
        return tensor.storage;
    }

    @Override
    protected Layout layout(Tensor tensor) {
        return tensor.layout;
    }

    @Override
    protected @Nullable Node node(Tensor tensor) {
        return tensor.node;
    }

    @Override
    protected Tensor tensor(Storage storage, DType dtype, Layout layout, @Nullable Node node) {
        return new Tensor(storage, dtype, layout, node);
    }

    @Override
    protected ExpressionNode tree(Operand<?> operand) {
        return operand.tree();
    }

    @Override
    protected Expression expression(ExpressionNode tree) {
        return new Expression(tree);
    }
}
