package io.chagres.tensor.internal.layers;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.loops.RowLoops;
import io.chagres.tensor.internal.loops.Span;
import io.chagres.tensor.internal.parallel.Primitives;
import java.util.ArrayList;
import java.util.List;

/** Max and average pooling of [pictures, height, width, channels]. A plan lists the loops that one picture needs. */
public final class Pool {
    /**
     * One tap of the windows of {@code count} adjacent outputs.
     *
     * @param tap tells it from the other taps of a window
     * @param share its weight in an average
     */
    private record Run(long out, long in, int count, int step, int tap, double share) {}

    private final List<Run> plan = new ArrayList<>();
    private final int outHeight;
    private final int outWidth;

    private Pool(int outHeight, int outWidth) {
        this.outHeight = outHeight;
        this.outWidth = outWidth;
    }

    /** The padding counts as zeros in an average, and never wins a maximum. */
    public static Tensor sliding(Tensor input, Window down, Window across, boolean largest) {
        int height = Kernels.size(input, 1);
        int width = Kernels.size(input, 2);
        Pool pool = new Pool(down.places(height), across.places(width));
        double share = 1.0 / down.size() / across.size();
        for (long line = 0; line < pool.outHeight; line++) {
            for (int tap = 0; tap < down.size() * across.size(); tap++) {
                long y = line * down.stride() - down.padding() + tap / across.size();
                int shift = tap % across.size() - across.padding();
                int first = Math.max(0, Math.ceilDiv(-shift, across.stride()));
                int end = Math.min(pool.outWidth, Math.ceilDiv(width - shift, across.stride()));
                if (y >= 0 && y < height && first < end) {
                    long in = y * width + (long) first * across.stride() + shift;
                    pool.plan.add(new Run(line * pool.outWidth + first, in, end - first, across.stride(), tap, share));
                }
            }
        }
        return pool.apply(input, largest);
    }

    /** With PyTorch's windows, which overlap if the sizes do not divide. */
    public static Tensor adaptive(Tensor input, int outHeight, int outWidth, boolean largest) {
        long height = input.size(1);
        long width = input.size(2);
        Pool pool = new Pool(outHeight, outWidth);
        for (long out = 0; out < (long) outHeight * outWidth; out++) {
            long top = out / outWidth * height / outHeight;
            long left = out % outWidth * width / outWidth;
            long lines = Math.ceilDiv((out / outWidth + 1) * height, outHeight) - top;
            long columns = Math.ceilDiv((out % outWidth + 1) * width, outWidth) - left;
            for (int tap = 0; tap < lines * columns; tap++) {
                long in = (top + tap / columns) * width + left + tap % columns;
                pool.plan.add(new Run(out, in, 1, 1, tap, 1.0 / lines / columns));
            }
        }
        return pool.apply(input, largest);
    }

    private Tensor apply(Tensor input, boolean largest) {
        Tensor x = Primitives.plain(input);
        long[] shape = x.shape();
        int channels = Kernels.size(x, 3);
        int ins = Math.toIntExact(shape[1] * shape[2]);
        int outs = Math.multiplyExact(outHeight, outWidth);
        RowLoops rows = Kernels.of(x).rows();
        Tensor y = Primitives.uninitialized(x.dtype(), shape[0], outHeight, outWidth, channels);
        Tensor taken = largest ? Primitives.uninitialized(x.dtype(), y.shape()) : y;
        Primitives.parallel(shape[0], x.size(), 0, List.of(y, x, taken), (picture, spans, _) -> {
            Span out = spans[0].row((long) picture * outs);
            Span in = spans[1].row((long) picture * ins);
            Span taps = spans[2].row((long) picture * outs);
            rows.fill(outs, channels, out, largest ? Double.NEGATIVE_INFINITY : 0);
            for (Run run : plan.reversed()) { // A tie goes to the tap that comes last here, and first in the window.
                Span values = in.row(run.in).withStride((long) run.step * channels);
                if (largest) {
                    rows.takeLargest(run.count, channels, out.row(run.out), taps.row(run.out), values, run.tap);
                } else {
                    rows.addScaled(run.count, channels, out.row(run.out), values, run.share);
                }
            }
        });
        return Node.record(y, List.of(input), grad -> _ -> {
            Tensor dx = Primitives.uninitialized(grad.dtype(), shape);
            Tensor g = Primitives.plain(grad);
            Primitives.parallel(shape[0], dx.size(), 0, List.of(dx, g, largest ? taken : g), (picture, spans, _) -> {
                Span in = spans[0].row((long) picture * ins);
                Span out = spans[1].row((long) picture * outs);
                Span taps = spans[2].row((long) picture * outs);
                rows.fill(ins, channels, in, 0);
                for (Run run : plan) {
                    Span sums = in.row(run.in).withStride((long) run.step * channels);
                    if (largest) {
                        rows.addWhereTaken(run.count, channels, sums, out.row(run.out), taps.row(run.out), run.tap);
                    } else {
                        rows.addScaled(run.count, channels, sums, out.row(run.out), run.share);
                    }
                }
            });
            return dx;
        });
    }
}
