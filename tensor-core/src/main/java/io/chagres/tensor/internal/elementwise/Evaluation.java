package io.chagres.tensor.internal.elementwise;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.nodeOf;
import static io.chagres.tensor.internal.core.TensorInternals.storageOf;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.ExpressionNode;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.elements.ElementAccess;
import io.chagres.tensor.internal.layout.Layout;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.loops.Op;
import io.chagres.tensor.internal.loops.StridedMemory;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Runs expressions: one small operation as a single loop, and all else as a {@link Program} over tiles. */
public final class Evaluation {
    private static final int LONGEST_SINGLE_LOOP = 4096;

    private Evaluation() {}

    public static Tensor evaluate(ExpressionNode expression) {
        if (expression.tensor != null) {
            return Node.refuse("evaluate", expression.tensor).copy();
        }
        Tensor small = expression.op == Op.WHERE ? singleChoice(expression) : singleLoop(expression);
        if (small != null) {
            return small;
        }
        Program program = new Program(expression.operation, expression);
        Tensor result = Creation.uninitialized(expression.operation, expression.dtype, expression.shape);
        ProgramRunner.run(program, program.inputs(), result);
        return result;
    }

    /** The result, if the operands can be read where they are. A constant is spread over the result beforehand. */
    private static @Nullable Tensor singleLoop(ExpressionNode call) {
        Op op = call.op;
        Tensor a = call.operands.length == 0 ? null : call.operands[0].tensor;
        DType computeType = call.common;
        if (op == null
                || a == null
                || Loops.computeType(computeType) != computeType
                || !isPlain(a, computeType, call)) {
            return null;
        }
        ExpressionNode second = call.operands[op.arity() - 1];
        Tensor b = second.tensor;
        if (b != null
                ? b.size() != a.size() || !isPlain(b, computeType, call)
                : !second.isConstant() || second.dtype != computeType || call.dtype != computeType) {
            return null;
        }
        Tensor result = layoutOf(a).offset == 0
                ? Creation.like(call.dtype, layoutOf(a))
                : Creation.uninitialized(call.operation, call.dtype, call.shape);
        MemorySegment out = storageOf(result).bytes();
        int width = computeType.byteSize();
        int count = (int) a.size();
        if (b == null) {
            StridedMemory.fill(width, second.bits, out, 0, count);
        }
        Loops.of(op, computeType)
                .run(
                        out,
                        0,
                        storageOf(a).bytes(),
                        layoutOf(a).offset * width,
                        b == null ? out : storageOf(b).bytes(),
                        b == null ? 0 : layoutOf(b).offset * width,
                        out,
                        0,
                        count);
        return result;
    }

    /** The same for {@code where}, whose condition is converted in the result's memory. */
    private static @Nullable Tensor singleChoice(ExpressionNode call) {
        Tensor condition = call.operands[0].tensor;
        Tensor a = call.operands[1].tensor;
        Tensor b = call.operands[2].tensor;
        DType computeType = call.common;
        if (condition == null
                || a == null
                || b == null
                || Loops.computeType(computeType) != computeType
                || !isPlain(condition, DType.BOOL, call)
                || !isPlain(a, computeType, call)
                || !isPlain(b, computeType, call)) {
            return null;
        }
        Tensor result = Creation.uninitialized(call.operation, computeType, call.shape);
        MemorySegment out = storageOf(result).bytes();
        int width = computeType.byteSize();
        Loops.cast(DType.BOOL, computeType)
                .run(out, 0, storageOf(condition).bytes(), layoutOf(condition).offset, out, 0, out, 0, (int) a.size());
        Loops.of(Op.WHERE, computeType)
                .run(
                        out,
                        0,
                        out,
                        0,
                        storageOf(a).bytes(),
                        layoutOf(a).offset * width,
                        storageOf(b).bytes(),
                        layoutOf(b).offset * width,
                        (int) a.size());
        return result;
    }

    private static boolean isPlain(Tensor operand, DType type, ExpressionNode call) {
        return operand.dtype() == type
                && nodeOf(operand) == null
                && operand.size() > 0
                && operand.size() <= LONGEST_SINGLE_LOOP
                && operand.isContiguous()
                && Arrays.equals(layoutOf(operand).shape, call.shape);
    }

    public static Tensor into(String operation, ExpressionNode expression, Tensor out) {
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
        Layout.contiguous(operation, expression.shape).broadcastTo(operation, layoutOf(out).shape);
        Program program = new Program(operation, expression.astype(to));
        ElementAccess.beginWrite(operation, out);
        Tensor[] inputs = program.inputs();
        boolean clash = false;
        for (Tensor input : inputs) {
            clash |= Copies.clashes(input, out);
        }
        if (!clash) {
            ProgramRunner.run(program, inputs, out);
            return out;
        }
        try (Scope temporary = Scope.open()) {
            for (int i = 0; i < inputs.length; i++) {
                inputs[i] = Copies.clashes(inputs[i], out) ? Copies.snapshot(inputs[i]) : inputs[i];
            }
            ProgramRunner.run(program, inputs, out);
        }
        return out;
    }
}
