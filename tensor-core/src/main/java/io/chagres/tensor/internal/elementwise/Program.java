package io.chagres.tensor.internal.elementwise;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.ExpressionNode;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.elements.Scalars;
import io.chagres.tensor.internal.loops.HalfFloats;
import io.chagres.tensor.internal.loops.Loop;
import io.chagres.tensor.internal.loops.Loops;
import io.chagres.tensor.internal.loops.Op;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * An expression as a list of loops over tiles. A part that is used twice is computed once, and a tile is reused as soon
 * as its value is dead. Nothing here recurses, since an expression may be deeper than a stack.
 */
final class Program {
    /** A tile's worth of one type. */
    static final class Value {
        final DType dtype;

        /** Its tile, once it has one. Tile 0 is the result. */
        int tile = -1;

        private int lastUse = -1;
        private boolean temporary;

        private Value(DType dtype) {
            this.dtype = dtype;
        }
    }

    record Step(Loop loop, Value out, Value a, Value b, Value c) {}

    record Input(Tensor tensor, Value value) {}

    record Constant(long bits, Value value) {}

    final List<Step> steps = new ArrayList<>();
    final List<Input> tensors = new ArrayList<>();
    final List<Constant> constants = new ArrayList<>();
    int tiles = 1;

    @SuppressWarnings("IdentityHashMapUsage") // Only as a Map do the lookups below read well.
    private final Map<Object, Value> values = new IdentityHashMap<>(8);

    /** The root must not be a bare tensor. */
    Program(String operation, ExpressionNode root) {
        Deque<ExpressionNode> open = new ArrayDeque<>();
        open.push(root);
        while (!open.isEmpty()) {
            ExpressionNode next = open.getFirst();
            int waiting = open.size();
            for (ExpressionNode operand : next.operands) {
                if (!values.containsKey(key(operand))) {
                    open.push(operand);
                }
                // A result that is not floating has no gradient to lose.
                if (operand.tensor != null
                        && operand.tensor.requireOpen(operation).requiresGrad()
                        && next.dtype.isFloating()) {
                    Node.refuse(next.operation, operand.tensor);
                }
            }
            if (open.size() == waiting && !values.containsKey(key(open.pop()))) {
                values.put(key(next), emit(next));
            }
        }
        Value result = valueOf(root);
        (root.isConstant() ? step(Loops.cast(result.dtype, root.dtype), root.dtype, result, result, result) : result)
                .tile = 0;
        assignTiles();
    }

    Tensor[] inputs() {
        Tensor[] inputs = new Tensor[tensors.size()];
        for (int i = 0; i < inputs.length; i++) {
            inputs[i] = tensors.get(i).tensor();
        }
        return inputs;
    }

    private static Object key(ExpressionNode expression) {
        return expression.tensor != null ? expression.tensor : expression;
    }

    private Value valueOf(ExpressionNode expression) {
        return Objects.requireNonNull(values.get(key(expression)));
    }

    private Value emit(ExpressionNode expression) {
        ExpressionNode[] operands = expression.operands;
        if (operands.length == 0) {
            Value leaf = new Value(expression.tensor != null ? expression.dtype : Loops.computeType(expression.dtype));
            leaf.tile = tiles++;
            if (expression.tensor != null) {
                tensors.add(new Input(expression.tensor, leaf));
            } else {
                constants.add(new Constant(expression.bits, leaf));
            }
            return leaf;
        }
        Op op = expression.op;
        if (op == null && expression.clips && !expression.dtype.isFloating()) {
            Value wide = cast(valueOf(operands[0]), DType.INT64);
            return step(Scalars.exactCast("clip", expression.dtype), expression.dtype, wide, wide, wide);
        }
        if (op == null) {
            return cast(valueOf(operands[0]), expression.dtype);
        }
        Loop narrow = op == Op.NEXTAFTER && expression.common.byteSize() == Short.BYTES
                ? HalfFloats.nextAfter(expression.common)
                : Loops.narrow(op, expression.common);
        if (narrow != null) {
            Value first = cast(valueOf(operands[0]), expression.dtype);
            return step(
                    narrow,
                    expression.dtype,
                    first,
                    cast(valueOf(operands[operands.length - 1]), expression.dtype),
                    first);
        }
        DType computeType = Loops.computeType(expression.common);
        Value a = cast(valueOf(operands[0]), computeType);
        Value b = operands.length > 1 ? cast(valueOf(operands[1]), computeType) : a;
        Value c = operands.length > 2 ? cast(valueOf(operands[2]), computeType) : a;
        return cast(
                step(Loops.of(op, computeType), op.rule() == Op.Rule.TEST ? DType.BOOL : computeType, a, b, c),
                expression.dtype);
    }

    private Value cast(Value value, DType to) {
        return value.dtype == to ? value : step(Loops.cast(value.dtype, to), to, value, value, value);
    }

    private Value step(Loop loop, DType dtype, Value a, Value b, Value c) {
        Value out = new Value(dtype);
        a.lastUse = steps.size();
        b.lastUse = steps.size();
        c.lastUse = steps.size();
        steps.add(new Step(loop, out, a, b, c));
        return out;
    }

    /** A step's result never shares a tile with its operands, whose width may differ. */
    private void assignTiles() {
        Deque<Integer> free = new ArrayDeque<>();
        for (int i = 0; i < steps.size(); i++) {
            Step step = steps.get(i);
            if (step.out.tile < 0) {
                step.out.tile = free.isEmpty() ? tiles++ : free.pop();
                step.out.temporary = true;
            }
            release(step.a, i, free);
            release(step.b, i, free);
            release(step.c, i, free);
        }
    }

    private static void release(Value value, int step, Deque<Integer> free) {
        if (value.temporary && value.lastUse == step) {
            value.temporary = false;
            free.push(value.tile);
        }
    }
}
