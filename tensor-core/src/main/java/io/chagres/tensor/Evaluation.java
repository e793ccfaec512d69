package io.chagres.tensor;

import io.chagres.memory.Scope;
import io.chagres.tensor.internal.Loops;
import io.chagres.tensor.internal.Moves;
import io.chagres.tensor.internal.Op;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Runs expressions: one small operation as a single loop, and all else as a {@link Program} over tiles. */
final class Evaluation {
    private static final int LONGEST_SINGLE_LOOP = 4096;

    private Evaluation() {}

    static Tensor evaluate(Expression expression) {
        if (expression.tensor != null) {
            return Node.refuse("evaluate", expression.tensor).copy();
        }
        Tensor small = expression.op == Op.WHERE ? singleChoice(expression) : singleLoop(expression);
        if (small != null) {
            return small;
        }
        Program program = new Program(expression.operation, expression);
        Tensor result = Creation.uninitialized(expression.operation, expression.dtype, expression.shape);
        Pass.run(program, program.inputs(), result);
        return result;
    }

    /** The result, if the operands can be read where they are. A constant is spread over the result beforehand. */
    private static @Nullable Tensor singleLoop(Expression call) {
        Op op = call.op;
        Tensor a = call.operands.length == 0 ? null : call.operands[0].tensor;
        DType lane = call.common;
        if (op == null || a == null || op == Op.POW || Loops.lane(lane) != lane || !isPlain(a, lane, call)) {
            return null;
        }
        Expression second = call.operands[op.arity() - 1];
        Tensor b = second.tensor;
        if (b != null
                ? b.size() != a.size() || !isPlain(b, lane, call)
                : !second.isConstant() || second.dtype != lane || call.dtype != lane) {
            return null;
        }
        Tensor result = a.layout.offset == 0
                ? Creation.like(call.dtype, a.layout)
                : Creation.uninitialized(call.operation, call.dtype, call.shape);
        MemorySegment out = result.storage.bytes();
        int width = lane.byteSize();
        int count = (int) a.size();
        if (b == null) {
            Moves.fill(width, second.bits, out, 0, count);
        }
        Loops.of(op, lane)
                .run(
                        out,
                        0,
                        a.storage.bytes(),
                        a.layout.offset * width,
                        b == null ? out : b.storage.bytes(),
                        b == null ? 0 : b.layout.offset * width,
                        out,
                        0,
                        count);
        return result;
    }

    /** The same for {@code where}, whose condition is converted in the result's memory. */
    private static @Nullable Tensor singleChoice(Expression call) {
        Tensor condition = call.operands[0].tensor;
        Tensor a = call.operands[1].tensor;
        Tensor b = call.operands[2].tensor;
        DType lane = call.common;
        if (condition == null
                || a == null
                || b == null
                || Loops.lane(lane) != lane
                || !isPlain(condition, DType.BOOL, call)
                || !isPlain(a, lane, call)
                || !isPlain(b, lane, call)) {
            return null;
        }
        Tensor result = Creation.uninitialized(call.operation, lane, call.shape);
        MemorySegment out = result.storage.bytes();
        int width = lane.byteSize();
        Loops.cast(DType.BOOL, lane)
                .run(out, 0, condition.storage.bytes(), condition.layout.offset, out, 0, out, 0, (int) a.size());
        Loops.of(Op.WHERE, lane)
                .run(
                        out,
                        0,
                        out,
                        0,
                        a.storage.bytes(),
                        a.layout.offset * width,
                        b.storage.bytes(),
                        b.layout.offset * width,
                        (int) a.size());
        return result;
    }

    private static boolean isPlain(Tensor operand, DType type, Expression call) {
        return operand.dtype() == type
                && operand.node == null
                && operand.size() > 0
                && operand.size() <= LONGEST_SINGLE_LOOP
                && operand.isContiguous()
                && Arrays.equals(operand.layout.shape, call.shape);
    }

    static Tensor into(String operation, Expression expression, Tensor out) {
        DType from = expression.dtype;
        DType to = out.requireOpen(operation).dtype();
        if ((from.isFloating() && !to.isFloating()) || (to == DType.BOOL && from != DType.BOOL)) {
            throw new IllegalArgumentException(operation + ": a " + from + " result does not fit a tensor of " + to
                    + "; convert it with lazy() and astype");
        }
        if (expression.tensor != null) {
            Copies.copyFrom(operation, out, expression.tensor);
            return out;
        }
        Layout.contiguous(operation, expression.shape).broadcastTo(operation, out.layout.shape);
        Program program = new Program(operation, expression.astype(to));
        Access.beginWrite(operation, out);
        Tensor[] inputs = program.inputs();
        boolean clash = false;
        for (Tensor input : inputs) {
            clash |= Copies.clashes(input, out);
        }
        if (!clash) {
            Pass.run(program, inputs, out);
            return out;
        }
        try (Scope temporary = Scope.open()) {
            for (int i = 0; i < inputs.length; i++) {
                inputs[i] = Copies.clashes(inputs[i], out) ? Copies.snapshot(inputs[i]) : inputs[i];
            }
            Pass.run(program, inputs, out);
        }
        return out;
    }
}
