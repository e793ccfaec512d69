package io.chagres.tensor;

import io.chagres.memory.Scope;
import io.chagres.tensor.internal.Moves;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Copies, casts, and what to do when a source overlaps its target. */
final class Copies {
    private static final int LONGEST_RUN = 1 << 16;

    private Copies() {}

    static Tensor astype(String operation, Tensor source, DType dtype) {
        source.requireOpen(operation);
        Tensor result = Creation.uninitialized(operation, dtype, source.layout.shape);
        transfer(source, result);
        return source.requiresGrad() && dtype.isFloating() ? Node.record(result, source, slope -> slope) : result;
    }

    static Tensor contiguous(Tensor source) {
        return source.requireOpen("contiguous").isContiguous() ? source : astype("contiguous", source, source.dtype());
    }

    static void copyFrom(String operation, Tensor target, Tensor source) {
        Layout spread = Node.refuse(operation, source).layout.broadcastTo(operation, target.layout.shape);
        Access.beginWrite(operation, target);
        if (!clashes(source, target)) {
            transfer(source.view(spread), target);
            return;
        }
        try (Scope temporary = Scope.open()) {
            transfer(snapshot(source).broadcastTo(target.layout.shape), target);
        }
    }

    /** A copy in which an element that repeats is held once. */
    static Tensor snapshot(Tensor source) {
        return source.view(source.layout.distinct()).copy().broadcastTo(source.layout.shape);
    }

    /** Whether the two may share a byte. It goes by addresses, since memory can be wrapped more than once. */
    static boolean overlaps(Tensor a, Tensor b) {
        return a.size() > 0
                && b.size() > 0
                && address(a, a.layout.lowest()) < address(b, b.layout.highest() + 1)
                && address(b, b.layout.lowest()) < address(a, a.layout.highest() + 1);
    }

    /** Whether writing an element of {@code target} may change one of {@code source} that is read for another. */
    static boolean clashes(Tensor source, Tensor target) {
        if (!overlaps(source, target)) {
            return false;
        }
        Layout spread = source.layout.broadcastTo("copy", target.layout.shape);
        boolean same = source.dtype() == target.dtype()
                && address(source, spread.offset) == address(target, target.layout.offset);
        for (int axis = 0; axis < spread.rank(); axis++) {
            same &= spread.shape[axis] == 1 || spread.strides[axis] == target.layout.strides[axis];
        }
        return !same;
    }

    private static long address(Tensor tensor, long element) {
        return tensor.storage.bytes().address() + element * tensor.dtype().byteSize();
    }

    /** Converts between tensors of one shape that do not clash. */
    static void transfer(Tensor source, Tensor target) {
        if (target.size() == 0) {
            return;
        }
        if (source.dtype() != target.dtype()) {
            Program cast = new Program("astype", source.detached().expression().astype(target.dtype()));
            Pass.run(cast, cast.inputs(), target);
            return;
        }
        int width = source.dtype().byteSize();
        if (source.isContiguous() && target.isContiguous() && source.size() <= LONGEST_RUN) {
            MemorySegment.copy(
                    source.storage.bytes(),
                    source.layout.offset * width,
                    target.storage.bytes(),
                    target.layout.offset * width,
                    source.size() * width);
            return;
        }
        Blocks blocks = new Blocks(LONGEST_RUN, target.layout, source.layout);
        Parallel.run(blocks.count(), target.size(), 0, new Tensor[] {target, source}, (memory, _) -> {
            Copy copy = new Copy(
                    blocks,
                    width,
                    memory[0],
                    memory[1],
                    blocks.step(0) == 1 ? Transposer.of(blocks, 1, source, memory[1]) : null);
            return (from, to) -> blocks.visit(from, to, copy);
        });
    }

    private record Copy(
            Blocks blocks,
            int width,
            MemorySegment target,
            MemorySegment source,
            @Nullable Transposer transposer) implements Blocks.Visitor {
        @Override
        public void startBlock(long[] offsets, int runs, int count) {
            if (transposer != null) {
                transposer.load(offsets[1], runs, count);
            }
        }

        @Override
        public void visit(long[] offsets, int count) {
            if (transposer != null) {
                transposer.nextRun(target, offsets[0] * width, count);
            } else {
                Moves.copy(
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
