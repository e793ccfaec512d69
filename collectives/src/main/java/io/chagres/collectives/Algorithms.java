package io.chagres.collectives;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.lang.foreign.MemorySegment;

/** Carries out a call on plain memory. The choice of algorithm depends only on what all ranks have agreed. */
final class Algorithms {
    private final Mesh mesh;
    private final Workspace space;
    private final Ring ring;
    private final Halving halving;
    private final Tree tree;
    private final Agreement agreement;
    private final HalfPrecision halves;

    Algorithms(Mesh mesh, Workspace space) {
        this.mesh = mesh;
        this.space = space;
        ring = new Ring(mesh, space);
        halving = new Halving(mesh, space);
        tree = new Tree(mesh, space);
        agreement = new Agreement(mesh, space, ring);
        halves = new HalfPrecision(mesh, space);
    }

    /** For an operation on one tensor, {@code input} is {@code output}. {@code other} is the root or the peer. Only a send has a shape. */
    void run(
            Operation operation,
            DType type,
            long[] shape,
            Reduction reduction,
            int other,
            MemorySegment input,
            MemorySegment output)
            throws IOException {
        long bytes = input.byteSize();
        long signature = Signature.of(operation, type, reduction, operation.hasRoot() ? other : 0);
        long count = bytes / type.byteSize();
        if (HalfPrecision.appliesTo(operation, type, reduction)) {
            space.combiner.choose(DType.FLOAT32, reduction);
            reduceHalves(operation, type, signature, other, input, output);
            return;
        }
        space.combiner.choose(type, reduction);
        if (operation == Operation.ALL_REDUCE && bytes <= Agreement.SMALL) {
            agreement.amongAll(signature, count, output);
            return;
        }
        if (operation.isPairwise()) {
            agreement.withOne(other, signature, count, shape);
        } else {
            agreement.amongAll(signature, count, MemorySegment.NULL);
        }
        if (bytes == 0) {
            return;
        }
        switch (operation) {
            case SEND -> mesh.send(other, input, 0, bytes);
            case RECEIVE -> mesh.receive(other, output, 0, bytes);
            case BARRIER -> {}
            case BROADCAST -> tree.broadcast(output, other);
            case REDUCE -> tree.reduce(output, other);
            case ALL_REDUCE -> allReduce(output);
            case ALL_GATHER -> allGather(input, output);
            case REDUCE_SCATTER -> reduceScatter(input, output);
            case ALL_TO_ALL -> allToAll(input, output);
        }
    }

    private void reduceHalves(
            Operation operation, DType type, long signature, int root, MemorySegment input, MemorySegment output)
            throws IOException {
        long count = input.byteSize() / type.byteSize();
        if (operation == Operation.ALL_REDUCE && count * Float.BYTES <= Agreement.SMALL) {
            halves.reduceSmall(type, output, floats -> agreement.amongAll(signature, count, floats));
            return;
        }
        agreement.amongAll(signature, count, MemorySegment.NULL);
        switch (operation) {
            case ALL_REDUCE -> halves.reduce(type, output, true, this::allReduce);
            case REDUCE -> halves.reduce(type, output, root == mesh.rank, floats -> tree.reduce(floats, root));
            default -> halves.reduceScatter(type, input, output);
        }
    }

    Tensor receive(int from) throws IOException {
        Tensor tensor = agreement.toWhateverIsSent(from);
        if (tensor.size() > 0) {
            mesh.receive(from, tensor.segment(), 0, tensor.segment().byteSize());
        }
        return tensor;
    }

    private void allReduce(MemorySegment data) throws IOException {
        if (halving.allReduceSteps(data.byteSize()) < ring.allReduceSteps(data.byteSize())) {
            halving.allReduce(data);
        } else if (mesh.size > 1) {
            ring.allReduce(data);
        }
    }

    private void allGather(MemorySegment input, MemorySegment output) throws IOException {
        long at = mesh.rank * input.byteSize();
        if (input.address() != output.address() + at) {
            MemorySegment.copy(input, 0, output, at, input.byteSize());
        }
        ring.allGather(output);
    }

    private void reduceScatter(MemorySegment input, MemorySegment output) throws IOException {
        if (mesh.size == 1) {
            output.copyFrom(input);
        } else {
            ring.reduceScatter(input, output);
        }
    }

    private void allToAll(MemorySegment input, MemorySegment output) throws IOException {
        long block = input.byteSize() / mesh.size;
        MemorySegment.copy(input, mesh.rank * block, output, mesh.rank * block, block);
        for (int step = 1; step < mesh.size; step++) {
            int to = (mesh.rank + step) % mesh.size;
            int from = Math.floorMod(mesh.rank - step, mesh.size);
            mesh.exchange(to, input, to * block, block, from, output, from * block, block);
        }
    }
}
