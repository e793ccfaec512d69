package io.chagres.tensor.internal.elementwise;

import static io.chagres.tensor.internal.core.TensorInternals.detached;
import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.storageOf;
import static io.chagres.tensor.internal.core.TensorInternals.view;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.ExpressionNode;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.elements.ElementAccess;
import io.chagres.tensor.internal.layout.Blocks;
import io.chagres.tensor.internal.layout.Layout;
import io.chagres.tensor.internal.loops.ArrayType;
import io.chagres.tensor.internal.loops.Span;
import io.chagres.tensor.internal.loops.StridedMemory;
import io.chagres.tensor.internal.loops.Transpose;
import io.chagres.tensor.internal.parallel.Parallel;
import java.lang.foreign.MemorySegment;

/** Copies, casts, and what to do when a source overlaps its target. */
public final class Copies {
    private static final int LONGEST_ARRAY = Integer.MAX_VALUE - 8;
    private static final int LONGEST_RUN = 1 << 16;

    private Copies() {}

    public static Tensor astype(String operation, Tensor source, DType dtype) {
        source.requireOpen(operation);
        Tensor result = Creation.uninitialized(operation, dtype, layoutOf(source).shape);
        transfer(source, result);
        return source.requiresGrad() && dtype.isFloating() ? Node.record(result, source, grad -> grad) : result;
    }

    /** The elements in C order, converted to a type, in a new array of the Java type that holds it. */
    public static Object export(String operation, Tensor tensor, DType as, ArrayType type) {
        if (tensor.requireOpen(operation).size() > LONGEST_ARRAY) {
            throw new IllegalArgumentException(
                    operation + ": " + tensor.size() + " elements do not fit a Java array; export it in parts");
        }
        if (tensor.dtype() != as || !tensor.isContiguous()) {
            try (Scope temporary = Scope.open()) {
                return export(operation, astype(operation, detached(tensor), as), as, type);
            }
        }
        Object array = type.newArray((int) tensor.size());
        type.load(ElementAccess.bytes(tensor), 0, array, (int) tensor.size());
        return array;
    }

    public static Tensor contiguous(Tensor source) {
        return source.requireOpen("contiguous").isContiguous() ? source : astype("contiguous", source, source.dtype());
    }

    public static void copyFrom(String operation, Tensor target, Tensor source) {
        Layout spread = layoutOf(Node.refuse(operation, source)).broadcastTo(operation, layoutOf(target).shape);
        ElementAccess.beginWrite(operation, target);
        if (!clashes(source, target)) {
            transfer(view(source, spread), target);
            return;
        }
        try (Scope temporary = Scope.open()) {
            transfer(snapshot(source).broadcastTo(layoutOf(target).shape), target);
        }
    }

    /** A copy in which an element that repeats is held once. */
    static Tensor snapshot(Tensor source) {
        return view(source, layoutOf(source).distinct()).copy().broadcastTo(layoutOf(source).shape);
    }

    /** Whether the two may share a byte. It goes by addresses, since memory can be wrapped more than once. */
    public static boolean overlaps(Tensor a, Tensor b) {
        return a.size() > 0
                && b.size() > 0
                && address(a, layoutOf(a).lowest()) < address(b, layoutOf(b).highest() + 1)
                && address(b, layoutOf(b).lowest()) < address(a, layoutOf(a).highest() + 1);
    }

    /** Whether writing an element of {@code target} may change one of {@code source} that is read for another. */
    static boolean clashes(Tensor source, Tensor target) {
        if (!overlaps(source, target)) {
            return false;
        }
        Layout spread = layoutOf(source).broadcastTo("copy", layoutOf(target).shape);
        boolean same = source.dtype() == target.dtype()
                && address(source, spread.offset) == address(target, layoutOf(target).offset);
        for (int axis = 0; axis < spread.rank(); axis++) {
            same &= spread.shape[axis] == 1 || spread.strides[axis] == layoutOf(target).strides[axis];
        }
        return !same;
    }

    private static long address(Tensor tensor, long element) {
        return storageOf(tensor).bytes().address() + element * tensor.dtype().byteSize();
    }

    /** Converts between tensors of one shape that do not clash. */
    public static void transfer(Tensor source, Tensor target) {
        if (target.size() == 0) {
            return;
        }
        if (source.dtype() != target.dtype()) {
            Program cast = new Program("astype", new ExpressionNode(detached(source)).astype(target.dtype()));
            ProgramRunner.run(cast, cast.inputs(), target);
            return;
        }
        int width = source.dtype().byteSize();
        if (source.isContiguous() && target.isContiguous() && source.size() <= LONGEST_RUN) {
            MemorySegment.copy(
                    storageOf(source).bytes(),
                    layoutOf(source).offset * width,
                    storageOf(target).bytes(),
                    layoutOf(target).offset * width,
                    source.size() * width);
            return;
        }
        Blocks blocks = new Blocks(LONGEST_RUN, layoutOf(target), layoutOf(source));
        Parallel.run(blocks.count(), target.size(), 0, new Tensor[] {target, source}, new Parallel.Task() {
            @Override
            public Parallel.Share start(MemorySegment[] memory, MemorySegment scratch) {
                return new Copy(
                        blocks, width, memory[0], memory[1], blocks.step(0) == 1 && blocks.isTransposed(1, width));
            }
        });
    }

    private record Copy(Blocks blocks, int width, MemorySegment target, MemorySegment source, boolean transposes)
            implements Blocks.Visitor, Parallel.Share {
        @Override
        public void run(long from, long to) {
            blocks.visit(from, to, this);
        }

        @Override
        public void startBlock(long[] offsets, int runs, int count) {
            if (transposes) {
                Transpose.copy(
                        width,
                        new Span(source, offsets[1], blocks.step(1)),
                        new Span(target, offsets[0], blocks.rowStep(0)),
                        runs,
                        count);
            }
        }

        @Override
        public void visit(long[] offsets, int count) {
            if (!transposes) {
                StridedMemory.copy(
                        width,
                        source,
                        offsets[1] * width,
                        blocks.step(1),
                        target,
                        offsets[0] * width,
                        blocks.step(0),
                        count);
            }
        }
    }
}
