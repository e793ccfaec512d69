package io.chagres.tensor;

import io.chagres.memory.Scope;
import java.lang.foreign.MemorySegment;

/** Copies and casts. */
final class Copies {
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

    static void copyFrom(Tensor target, Tensor source) {
        if (source.requireOpen("copyFrom").requiresGrad()) {
            throw new IllegalArgumentException("copyFrom: gradients cannot flow through it; copy from source.detach()");
        }
        Layout spread = source.layout.broadcastTo("copyFrom", target.layout.shape);
        Access.beginWrite("copyFrom", target);
        if (source.storage != target.storage) {
            transfer(source.view(spread), target);
            return;
        }
        try (Scope temporary = Scope.open()) {
            transfer(source.copy().broadcastTo(target.layout.shape), target);
        }
    }

    /** Converts between tensors of one shape that do not overlap. */
    static void transfer(Tensor source, Tensor target) {
        if (source.dtype() != target.dtype()) {
            convert(source, target);
            return;
        }
        int width = source.dtype().byteSize();
        StridedIterator run = new StridedIterator(Long.MAX_VALUE, target.layout, source.layout);
        if (run.step(0) != 1 || run.step(1) != 1) {
            convert(bitsOf(source), bitsOf(target));
            return;
        }
        MemorySegment from = source.storage.bytes();
        MemorySegment to = target.storage.bytes();
        while (run.next()) {
            MemorySegment.copy(from, run.offset(1) * width, to, run.offset(0) * width, run.count() * width);
        }
    }

    private static void convert(Tensor source, Tensor target) {
        Tile tile = new Tile(source.dtype(), target.size());
        for (StridedIterator run = new StridedIterator(Tile.LENGTH, target.layout, source.layout); run.next(); ) {
            tile.load(source, run, 1);
            tile.store(target, run, 0);
        }
    }

    /** The elements as integers of their width, which carry every bit of a NaN. */
    private static Tensor bitsOf(Tensor tensor) {
        DType bits = switch (tensor.dtype().byteSize()) {
            case 1 -> DType.INT8;
            case 2 -> DType.INT16;
            case 4 -> DType.INT32;
            default -> DType.INT64;
        };
        return new Tensor(tensor.storage, bits, tensor.layout, null);
    }
}
