package io.chagres.tensor;

import io.chagres.tensor.internal.layout.Shapes;
import io.chagres.tensor.internal.reductions.Reductions;

/**
 * The reductions of one tensor, which keep each reduced axis at size 1, as with NumPy's {@code keepdims=True}. Their
 * results broadcast against the tensor, as in {@code x.subtract(x.keepdims().mean(1))}. Types, gradients and errors are
 * those of the plain reductions.
 */
public final class KeepDims {
    private final Tensor input;

    KeepDims(Tensor input) {
        this.input = input;
    }

    /** As {@link Tensor#sum(int...)}. */
    public Tensor sum(int... axes) {
        return restore(input.sum(axes), axes);
    }

    /** As {@link Tensor#prod(int...)}. */
    public Tensor prod(int... axes) {
        return restore(input.prod(axes), axes);
    }

    /** As {@link Tensor#mean(int...)}. */
    public Tensor mean(int... axes) {
        return restore(input.mean(axes), axes);
    }

    /** As {@link Tensor#max(int...)}. */
    public Tensor max(int... axes) {
        return restore(input.max(axes), axes);
    }

    /** As {@link Tensor#min(int...)}. */
    public Tensor min(int... axes) {
        return restore(input.min(axes), axes);
    }

    /** As {@link Tensor#all(int...)}. */
    public Tensor all(int... axes) {
        return restore(input.all(axes), axes);
    }

    /** As {@link Tensor#any(int...)}. */
    public Tensor any(int... axes) {
        return restore(input.any(axes), axes);
    }

    /** As {@link Tensor#countNonzero(int...)}. */
    public Tensor countNonzero(int... axes) {
        return restore(input.countNonzero(axes), axes);
    }

    /** As {@link Tensor#var(int...)}. */
    public Tensor var(int... axes) {
        return restore(input.var(axes), axes);
    }

    /** As {@link Tensor#var(int[], double)}. */
    public Tensor var(int[] axes, double correction) {
        return restore(input.var(axes, correction), axes);
    }

    /** As {@link Tensor#std(int...)}. */
    public Tensor std(int... axes) {
        return restore(input.std(axes), axes);
    }

    /** As {@link Tensor#std(int[], double)}. */
    public Tensor std(int[] axes, double correction) {
        return restore(input.std(axes, correction), axes);
    }

    /** As {@link Tensor#median(int...)}. */
    public Tensor median(int... axes) {
        return restore(input.median(axes), axes);
    }

    /** As {@link Tensor#logsumexp(int...)}. */
    public Tensor logsumexp(int... axes) {
        return restore(input.logsumexp(axes), axes);
    }

    /** As {@link Tensor#argmax(int)}. */
    public Tensor argmax(int axis) {
        return restore(input.argmax(axis), axis);
    }

    /** As {@link Tensor#argmax()}. */
    public Tensor argmax() {
        return restore(input.argmax());
    }

    /** As {@link Tensor#argmin(int)}. */
    public Tensor argmin(int axis) {
        return restore(input.argmin(axis), axis);
    }

    /** As {@link Tensor#argmin()}. */
    public Tensor argmin() {
        return restore(input.argmin());
    }

    /** As {@link Tensor#quantile(double, int...)}. */
    public Tensor quantile(double share, int... axes) {
        return restore(input.quantile(share, axes), axes);
    }

    /** As {@link Tensor#quantile(double[], int...)}. */
    public Tensor quantile(double[] shares, int... axes) {
        return input.quantile(shares, axes).reshape(Shapes.append(new long[] {shares.length}, kept(axes)));
    }

    private Tensor restore(Tensor result, int... axes) {
        return result.reshape(kept(axes));
    }

    private long[] kept(int[] axes) {
        return Reductions.collapsed(input.layout.shape, Reductions.mark("keepdims", input, axes));
    }
}
