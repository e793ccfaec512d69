package io.chagres.collectives;

import io.chagres.tensor.Tensor;
import java.lang.foreign.MemorySegment;

/** What a call's arguments must be. A rank that fails here has said nothing to the others. */
final class Operands {
    private Operands() {}

    static void checkRank(Operation operation, int rank, Mesh mesh) {
        if (rank < 0 || rank >= mesh.size) {
            throw refuse(operation, "rank " + rank + " is not from 0 to " + (mesh.size - 1));
        }
        if (operation.isPairwise() && rank == mesh.rank) {
            throw refuse(operation, "rank " + rank + " is this one. Use copyFrom.");
        }
    }

    static void check(
            Operation operation, Tensor input, Tensor output, Reduction reduction, boolean written, int ranks) {
        input.requireOpen(operation.method);
        if (output.requireOpen(operation.method).requiresGrad() && written) {
            throw refuse(operation, "cannot write to a tensor that records gradients. Pass its detach().");
        }
        if (input.dtype() != output.dtype()) {
            throw refuse(operation, "the input is " + input.dtype() + " but the output is " + output.dtype());
        }
        if (reduction == Reduction.MEAN && !input.dtype().isFloating()) {
            throw refuse(operation, "a mean does not fit " + input.dtype() + ". Use a sum, or a floating type.");
        }
        String rule = switch (operation) {
            case ALL_GATHER -> isMultiple(output, input, ranks) ? null : "the output needs the input's for each rank";
            case REDUCE_SCATTER ->
                isMultiple(input, output, ranks) ? null : "the input needs the output's for each rank";
            case ALL_TO_ALL ->
                input.size() == output.size() && input.size() % ranks == 0
                        ? null
                        : "they need the same number, and a multiple of the ranks";
            default -> null;
        };
        if (rule != null) {
            throw refuse(
                    operation,
                    "the input has " + input.size() + " elements and the output " + output.size() + " on " + ranks
                            + " ranks, but " + rule);
        }
    }

    private static boolean isMultiple(Tensor whole, Tensor part, int ranks) {
        return whole.size() % ranks == 0 && whole.size() / ranks == part.size();
    }

    /** The smaller of two tensors may be this rank's own block of the larger, and may overlap it in no other way. */
    static void checkApart(Operation operation, MemorySegment input, MemorySegment output, int rank) {
        long gap = input.address() - output.address();
        boolean fine = switch (operation) {
            case ALL_GATHER -> gap == rank * input.byteSize();
            case REDUCE_SCATTER -> -gap == rank * output.byteSize();
            case ALL_TO_ALL -> false;
            default -> true;
        };
        if (!fine && gap < output.byteSize() && -gap < input.byteSize()) {
            throw refuse(operation, "the input and the output overlap. Pass a copy() as the input.");
        }
    }

    private static IllegalArgumentException refuse(Operation operation, String why) {
        return new IllegalArgumentException(operation.method + ": " + why);
    }
}
