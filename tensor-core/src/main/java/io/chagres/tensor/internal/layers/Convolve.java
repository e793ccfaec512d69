package io.chagres.tensor.internal.layers;

import io.chagres.ffi.blas.Matrix;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.loops.RowLoops;
import io.chagres.tensor.internal.loops.Span;
import io.chagres.tensor.internal.parallel.Primitives;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Convolution as matrix products, on as many patches at a time as stay in the cache. The backward pass gathers them again,
 * which is faster than keeping them. With one filter for each channel, loops over the channels replace the products.
 */
public final class Convolve {
    private static final int PLACES_AT_ONCE = 256;
    private static final int CACHED_VALUES = 1 << 17;

    private final Kernels kernels;
    private final RowLoops rows;
    private final Patches patches;
    private final int count;
    private final int outputs;
    private final long places;
    private final int together;
    private final int band;
    private final boolean depthwise;

    private Convolve(Tensor x, int outputs, Window down, Window across, int groups) {
        this.outputs = outputs;
        kernels = Kernels.of(x);
        rows = kernels.rows();
        patches = new Patches(x, down, across, groups);
        count = Kernels.size(x, 0);
        places = (long) patches.outHeight * patches.outWidth;
        depthwise = groups > 1 && groups == patches.channels && groups == outputs;
        together = depthwise ? 1 : Math.clamp(PLACES_AT_ONCE / places, 1, Math.max(count, 1));
        int atOnce = Math.max(PLACES_AT_ONCE, CACHED_VALUES / patches.depth);
        band = Math.clamp(atOnce / patches.outWidth, 1, patches.outHeight);
    }

    /**
     * Gives [pictures, height, width, outputs].
     *
     * @param input of [pictures, height, width, channels]
     * @param filters of [height, width, channels of a group, outputs]
     */
    public static Tensor of(Tensor input, Tensor filters, Tensor bias, Window down, Window across, int groups) {
        Tensor x = Primitives.plain(input);
        Tensor w = Primitives.plain(filters);
        Convolve call = new Convolve(x, Kernels.size(w, 3), down, across, groups);
        Tensor result = call.forward(x, w, Primitives.plain(bias));
        List<Tensor> inputs = List.of(input, filters, bias);
        if (inputs.stream().noneMatch(Tensor::requiresGrad)) {
            return result;
        }
        Supplier<Tensor> savedX = Primitives.save("conv", x);
        Supplier<Tensor> savedW = Primitives.save("conv", w);
        boolean ofInput = input.requiresGrad();
        boolean ofFilters = filters.requiresGrad();
        return Node.record(
                result,
                inputs,
                grad -> call.backward(Primitives.plain(grad), savedX.get(), savedW.get(), ofInput, ofFilters));
    }

    /** Some output lines of one picture, or all of several pictures, for one group. */
    private record Piece(int first, int pictures, int top, int lines, int group) {}

    private void forEachPiece(int first, int pictures, Consumer<Piece> work) {
        for (int top = 0; top < patches.outHeight; top += band) {
            for (int group = 0; group < patches.groups; group++) {
                work.accept(new Piece(first, pictures, top, Math.min(band, patches.outHeight - top), group));
            }
        }
    }

    private int placesOf(Piece piece) {
        return piece.pictures * piece.lines * patches.outWidth;
    }

    /** The piece's part of the output, or of its gradient. */
    private Span rowsOf(Span output, Piece piece) {
        return ofGroup(output.row(piece.first * places + (long) piece.top * patches.outWidth), piece);
    }

    private Span ofGroup(Span channels, Piece piece) {
        return channels.skip((long) piece.group * (outputs / patches.groups));
    }

    private long work() {
        return count * places * outputs * (1 + patches.depth / (depthwise ? 1 : Kernels.BLAS_GAIN));
    }

    /** The scratch space holds padded pictures, as many again for their gradients, and the patches. */
    private long scratch() {
        return together * (2 * patches.padded + (depthwise ? 0 : (long) band * patches.outWidth * patches.depth));
    }

    private Span patchesIn(Span scratch) {
        return scratch.skip(2L * together * patches.padded).withStride(patches.depth);
    }

    private Matrix gather(Span scratch, Piece piece) {
        for (int i = 0; i < piece.pictures; i++) {
            patches.gather(
                    patchesIn(scratch).row(i * places),
                    scratch.skip(i * patches.padded),
                    piece.group,
                    piece.top,
                    piece.lines);
        }
        return patchesIn(scratch).matrix(placesOf(piece), patches.depth);
    }

    /** Pads one part's pictures a few at a time, and says which are in the scratch space. */
    private void forEachPadded(int part, int parts, Span x, Span scratch, BiConsumer<Integer, Integer> work) {
        kernels.zero(scratch, together * patches.padded);
        int end = Kernels.start(count, part + 1, parts);
        for (int first = Kernels.start(count, part, parts); first < end; first += together) {
            int pictures = Math.min(together, end - first);
            for (int i = 0; i < pictures; i++) {
                patches.pad(scratch.skip(i * patches.padded), x, (long) first + i);
            }
            work.accept(first, pictures);
        }
    }

    private Tensor forward(Tensor x, Tensor w, Tensor bias) {
        Tensor y = Primitives.uninitialized(x.dtype(), count, patches.outHeight, patches.outWidth, outputs);
        int parts = Math.min(Math.ceilDiv(count, together), 4 * Kernels.MOST_PARTS);
        int each = outputs / patches.groups;
        Primitives.parallel(
                parts,
                work(),
                scratch(),
                List.of(y, x, w, bias),
                (part, spans, scratch) -> forEachPadded(part, parts, spans[1], scratch, (first, pictures) -> {
                    if (depthwise) {
                        forwardByChannel(spans[0].row(first * places), scratch, spans[2], spans[3]);
                        return;
                    }
                    forEachPiece(first, pictures, piece -> {
                        Span out = rowsOf(spans[0], piece);
                        rows.copy(
                                placesOf(piece),
                                each,
                                out,
                                ofGroup(spans[3], piece).repeated());
                        kernels.addProduct(
                                out,
                                gather(scratch, piece),
                                ofGroup(spans[2], piece).matrix(patches.depth, each));
                    });
                }));
        return y;
    }

    private Span tap(Span picture, int line, int tap) {
        return patches.tap(picture, line, tap / patches.across.size(), tap % patches.across.size());
    }

    private void forwardByChannel(Span y, Span picture, Span w, Span bias) {
        for (int line = 0; line < patches.outHeight; line++) {
            Span out = y.row((long) line * patches.outWidth);
            for (int tap = 0; tap < patches.depth; tap++) {
                Span sum = tap == 0 ? bias.repeated() : out;
                rows.multiplyAdd(
                        patches.outWidth,
                        outputs,
                        out,
                        tap(picture, line, tap),
                        w.row(tap).repeated(),
                        sum);
            }
        }
    }

    private IntFunction<Tensor> backward(Tensor grad, Tensor x, Tensor w, boolean ofInput, boolean ofFilters) {
        int parts = Kernels.summingParts(Math.ceilDiv(count, together), w.size());
        Tensor dx = Primitives.uninitialized(x.dtype(), ofInput ? x.shape() : new long[] {0});
        Tensor dw = Tensor.zeros(x.dtype(), ofFilters ? parts : 0, patches.depth, outputs);
        Tensor turned = depthwise || !ofInput
                ? w
                : w.reshape(patches.depth, outputs).matrixTranspose().copy();
        Tensor db = Tensor.zeros(x.dtype(), count, outputs);
        Primitives.parallel(
                parts, 2 * work(), scratch(), List.of(grad, x, turned, dx, dw, db), (part, spans, scratch) -> {
                    Span grads = ofInput ? scratch.skip(together * patches.padded) : null;
                    Span sums = ofFilters ? spans[4].row((long) part * patches.depth) : null;
                    forEachPadded(part, parts, spans[1], scratch, (first, pictures) -> {
                        if (grads != null) {
                            kernels.zero(grads, pictures * patches.padded);
                        }
                        if (depthwise) {
                            backwardByChannel(spans[0].row(first * places), scratch, spans[2], grads, sums);
                        } else {
                            forEachPiece(
                                    first,
                                    pictures,
                                    piece -> backward(piece, spans[0], scratch, spans[2], grads, sums));
                        }
                        for (long i = 0; i < pictures; i++) {
                            Span sum = spans[5].row(first + i).repeated();
                            rows.add(Math.toIntExact(places), outputs, sum, sum, spans[0].row((first + i) * places));
                            if (grads != null) {
                                patches.unpad(spans[3], first + i, grads.skip(i * patches.padded));
                            }
                        }
                    });
                });
        return index -> index == 0 ? dx : index == 1 ? dw.sum(0).reshape(w.shape()) : db.sum(0);
    }

    private void backward(
            Piece piece, Span grad, Span scratch, Span turned, @Nullable Span grads, @Nullable Span sums) {
        int each = outputs / patches.groups;
        Matrix g = rowsOf(grad, piece).matrix(placesOf(piece), each);
        if (sums != null) {
            kernels.addProduct(ofGroup(sums, piece), gather(scratch, piece).transposed(), g);
        }
        if (grads != null) {
            kernels.setProduct(
                    patchesIn(scratch), g, turned.row((long) piece.group * each).matrix(each, patches.depth));
            for (int i = 0; i < piece.pictures; i++) {
                patches.scatter(
                        grads.skip(i * patches.padded),
                        patchesIn(scratch).row(i * places),
                        piece.group,
                        piece.top,
                        piece.lines);
            }
        }
    }

    private void backwardByChannel(Span grad, Span picture, Span w, @Nullable Span grads, @Nullable Span sums) {
        for (int line = 0; line < patches.outHeight; line++) {
            Span g = grad.row((long) line * patches.outWidth);
            for (int tap = 0; tap < patches.depth; tap++) {
                if (sums != null) {
                    Span sum = sums.row(tap).repeated();
                    rows.multiplyAdd(patches.outWidth, outputs, sum, tap(picture, line, tap), g, sum);
                }
                if (grads != null) {
                    Span sum = tap(grads, line, tap);
                    rows.multiplyAdd(patches.outWidth, outputs, sum, w.row(tap).repeated(), g, sum);
                }
            }
        }
    }
}
