package io.chagres.tensor.internal.layers;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.loops.RowLoops;
import io.chagres.tensor.internal.loops.Span;

/**
 * The geometry of one convolution, and the moves between pictures, their padded copies and their patches. A patch is the
 * values under one place of the window, for one group of channels: a row of the matrix that BLAS multiplies.
 */
final class Patches {
    final Window down;
    final Window across;
    final int height;
    final int width;
    final int channels;
    final int groups;
    final int outHeight;
    final int outWidth;

    /** The values in a patch. */
    final int depth;

    /** The values in a line of a padded picture, and in all of it. */
    final long line;

    final long padded;

    private final RowLoops rows;

    /** How many taps of a line of the window lie next to each other in memory, and how many values that is. */
    private final int joined;

    private final int run;

    Patches(Tensor pictures, Window down, Window across, int groups) {
        this.down = down;
        this.across = across;
        this.groups = groups;
        rows = Kernels.of(pictures).rows();
        height = Kernels.size(pictures, 1);
        width = Kernels.size(pictures, 2);
        channels = Kernels.size(pictures, 3);
        outHeight = down.places(height);
        outWidth = across.places(width);
        depth = Math.toIntExact((long) down.size() * across.size() * (channels / groups));
        line = (width + 2L * across.padding()) * channels;
        padded = (height + 2L * down.padding()) * line;
        joined = groups == 1 && across.dilation() == 1 ? across.size() : 1;
        run = joined * (channels / groups);
    }

    /** Copies a picture into the middle of a padded one. */
    void pad(Span into, Span pictures, long picture) {
        rows.copy(height, Math.multiplyExact(width, channels), middle(into), lines(pictures, picture));
    }

    void unpad(Span pictures, long picture, Span from) {
        rows.copy(height, Math.multiplyExact(width, channels), lines(pictures, picture), middle(from));
    }

    private Span lines(Span pictures, long picture) {
        return pictures.withStride((long) width * channels).row(picture * height);
    }

    private Span middle(Span picture) {
        return picture.withStride(line).row(down.padding()).skip((long) across.padding() * channels);
    }

    /** What one tap of the window sees in a padded picture, with a row for each place along an output line. */
    Span tap(Span picture, int outLine, int y, int x) {
        long top = (long) outLine * down.stride() + (long) y * down.dilation();
        return picture.skip(top * line + (long) x * across.dilation() * channels)
                .withStride((long) across.stride() * channels);
    }

    /** Writes the patches of some output lines. */
    void gather(Span patches, Span picture, int group, int top, int lines) {
        Span from = picture.skip((long) group * (channels / groups));
        for (int outLine = 0; outLine < lines; outLine++) {
            Span into = patches.row((long) outLine * outWidth);
            for (int y = 0; y < down.size(); y++) {
                for (int x = 0; x < across.size(); x += joined) {
                    rows.copy(outWidth, run, into, tap(from, top + outLine, y, x));
                    into = into.skip(run);
                }
            }
        }
    }

    /** Adds patches to where they came from. A loop runs down the picture, since places along a line overlap. */
    void scatter(Span picture, Span patches, int group, int top, int lines) {
        Span first = picture.skip((long) group * (channels / groups));
        for (int place = 0; place < outWidth; place++) {
            Span from = patches.row(place).withStride((long) outWidth * depth);
            for (int y = 0; y < down.size(); y++) {
                for (int x = 0; x < across.size(); x += joined) {
                    Span into = tap(first, top, y, x).row(place).withStride(down.stride() * line);
                    rows.add(lines, run, into, into, from);
                    from = from.skip(run);
                }
            }
        }
    }
}
