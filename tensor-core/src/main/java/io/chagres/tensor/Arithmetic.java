package io.chagres.tensor;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** An elementwise operation on tensors, computed at once, and recorded if an operand has a history. */
final class Arithmetic {
    private Arithmetic() {}

    static Tensor compute(Expression call) {
        if (!call.dtype.isFloating() || !isTracked(call)) {
            return Evaluation.evaluate(call);
        }
        if (call.op == null) {
            return compute(call.operands[0]).astype(call.dtype);
        }
        List<Expression> inputs = new ArrayList<>();
        for (Expression operand : call.operands) {
            inputs.add(operand.operands.length == 0 ? operand : compute(operand).expression());
        }
        Expression[] plain = inputs.stream()
                .map(input ->
                        input.tensor == null ? input : input.tensor.detached().expression())
                .toArray(Expression[]::new);
        Tensor result = Evaluation.evaluate(
                new Expression(call.operation, call.op, call.dtype, call.common, call.shape, plain));
        Slopes slopes = new Slopes(
                call.op,
                call.operation.equals("clip"),
                saved(call.operation, plain[0]),
                saved(call.operation, plain[Math.min(1, plain.length - 1)]),
                saved(call.operation, result.expression()));
        List<Node.Edge> edges = new ArrayList<>(2);
        for (int i = 0; i < inputs.size(); i++) {
            Tensor input = inputs.get(i).tensor;
            int operand = i;
            if (input != null && input.node != null) {
                edges.add(new Node.Edge(input.node, slope -> slopes.of(operand, slope)));
            }
        }
        return Node.record(result, edges);
    }

    /** Only clip is made of several steps. A user's own expression refuses a history when it runs. */
    private static boolean isTracked(Expression call) {
        for (Expression operand : call.operands) {
            if (operand.tensor != null
                    ? operand.tensor.requiresGrad()
                    : call.operation.equals("clip") && operand.operation.equals("clip") && isTracked(operand)) {
                return true;
            }
        }
        return false;
    }

    private static Supplier<Expression> saved(String operation, Expression leaf) {
        if (leaf.tensor == null) {
            return () -> leaf;
        }
        Saved saved = new Saved(operation, leaf.tensor);
        return () -> saved.get().expression();
    }
}
