package io.chagres.tensor;

import io.chagres.tensor.kernel.Op;

/** An elementwise operation on tensors, computed at once, with its derivative if it has one. */
final class Arithmetic {
    private Arithmetic() {}

    static Tensor compute(Expression call) {
        Op op = call.op;
        boolean tracked = false;
        for (Expression operand : call.operands) {
            tracked |= operand.tensor != null && operand.tensor.requiresGrad();
        }
        if (!tracked || op == null || (op != Op.ADD && op != Op.SUBTRACT && op != Op.MULTIPLY)) {
            return Evaluation.evaluate(call);
        }
        Tensor a = materialize(call.operands[0]);
        Tensor b = materialize(call.operands[1]);
        Tensor result = Evaluation.evaluate(
                Typing.apply(op, a.detached().expression(), b.detached().expression()));
        if (op != Op.MULTIPLY) {
            return Node.record(result, a, slope -> slope, b, op == Op.ADD ? slope -> slope : Tensor::negative);
        }
        Saved left = new Saved("multiply", a);
        Saved right = new Saved("multiply", b);
        return Node.record(result, a, slope -> slope.multiply(right.get()), b, slope -> slope.multiply(left.get()));
    }

    private static Tensor materialize(Expression operand) {
        return operand.tensor != null ? operand.tensor : Evaluation.evaluate(operand);
    }
}
