package io.chagres.tensor.internal.elementwise;

import static io.chagres.tensor.internal.core.TensorInternals.detached;
import static io.chagres.tensor.internal.core.TensorInternals.expressionOf;
import static io.chagres.tensor.internal.core.TensorInternals.treeOf;

import io.chagres.tensor.Expression;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.ExpressionNode;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.core.SavedTensor;
import io.chagres.tensor.internal.loops.Op;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** An elementwise operation on tensors, computed at once, and recorded if an operand has a history. */
public final class EagerOps {
    private EagerOps() {}

    public static Tensor compute(ExpressionNode call) {
        if (!call.dtype.isFloating() || !isTracked(call)) {
            return Evaluation.evaluate(call);
        }
        if (call.op == null) {
            return compute(call.operands[0]).astype(call.dtype);
        }
        List<ExpressionNode> inputs = new ArrayList<>();
        for (ExpressionNode operand : call.operands) {
            inputs.add(operand.operands.length == 0 ? operand : treeOf(compute(operand)));
        }
        ExpressionNode[] plain = new ExpressionNode[inputs.size()];
        for (int i = 0; i < plain.length; i++) {
            Tensor input = inputs.get(i).tensor;
            plain[i] = input == null ? inputs.get(i) : treeOf(detached(input));
        }
        Tensor result = Evaluation.evaluate(
                new ExpressionNode(call.operation, call.op, call.dtype, call.common, call.shape, plain));
        ElementwiseDerivatives derivatives = new ElementwiseDerivatives(
                call.op,
                call.dtype,
                call.clips,
                saved(call, plain[0]),
                saved(call, plain[Math.min(1, plain.length - 1)]),
                saved(call, treeOf(result)));
        List<Node.Edge> edges = new ArrayList<>(2);
        for (int i = 0; i < inputs.size(); i++) {
            Tensor input = inputs.get(i).tensor;
            int operand = i;
            if (input != null && input.requiresGrad()) {
                edges.add(new Node.Edge(input, grad -> derivatives.of(operand, grad)));
            }
        }
        return Node.record(result, edges);
    }

    /** Only clip is made of several steps. A user's own expression refuses a history when it runs. */
    private static boolean isTracked(ExpressionNode call) {
        for (ExpressionNode operand : call.operands) {
            if (operand.tensor != null
                    ? operand.tensor.requiresGrad()
                    : call.clips && operand.clips && isTracked(operand)) {
                return true;
            }
        }
        return false;
    }

    private static Supplier<Expression> saved(ExpressionNode call, ExpressionNode leaf) {
        if (leaf.tensor == null || call.op == Op.ADD || call.op == Op.SUBTRACT) { // These two read no value.
            return () -> expressionOf(leaf);
        }
        SavedTensor saved = SavedTensor.of(call.operation, leaf.tensor);
        return () -> saved.get().lazy();
    }
}
