package io.chagres.tensor;

import io.chagres.memory.Keepable;
import io.chagres.memory.Scope;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * An array of any rank in native memory. Its type and shape never change. A negative axis or index counts from the end.
 *
 * <p>Any number of threads may read a tensor if its scope lets them; writing and keeping need the caller's own
 * synchronization. Once the scope is closed, all but the type, the shape and {@link #toString} throw {@link
 * IllegalStateException}. Equality is identity.
 */
public final class Tensor implements Keepable {
    final Storage storage;
    final Layout layout;
    final @Nullable Node node;
    private final DType dtype;

    Tensor(Storage storage, DType dtype, Layout layout, @Nullable Node node) {
        this.storage = storage;
        this.dtype = dtype;
        this.layout = layout;
        this.node = node;
    }

    /** The same storage under another layout, without history. */
    Tensor view(Layout other) {
        return new Tensor(storage, dtype, other, null);
    }

    Tensor detached() {
        return node == null ? this : view(layout);
    }

    // Creation

    /** With no sizes, a single number of rank 0. */
    public static Tensor zeros(DType dtype, long... shape) {
        return Creation.zeros("zeros", dtype, shape.clone());
    }

    public static Tensor full(DType dtype, double value, long... shape) {
        return Creation.full(dtype, value, shape);
    }

    /** Copies values that are in C order. With no sizes, the result has one axis. So for the other array types. */
    public static Tensor of(float[] values, long... shape) {
        return Creation.fromArray(DType.FLOAT32, MemorySegment.ofArray(values), shape);
    }

    public static Tensor of(double[] values, long... shape) {
        return Creation.fromArray(DType.FLOAT64, MemorySegment.ofArray(values), shape);
    }

    public static Tensor of(long[] values, long... shape) {
        return Creation.fromArray(DType.INT64, MemorySegment.ofArray(values), shape);
    }

    public static Tensor of(int[] values, long... shape) {
        return Creation.fromArray(DType.INT32, MemorySegment.ofArray(values), shape);
    }

    public static Tensor of(short[] values, long... shape) {
        return Creation.fromArray(DType.INT16, MemorySegment.ofArray(values), shape);
    }

    public static Tensor of(byte[] values, long... shape) {
        return Creation.fromArray(DType.INT8, MemorySegment.ofArray(values), shape);
    }

    public static Tensor of(boolean[] values, long... shape) {
        return Creation.fromBooleans(values, shape);
    }

    /** Values in [0, 1), drawn in C order, so that a seeded generator gives the same tensor each time. */
    public static Tensor uniform(DType dtype, RandomGenerator random, long... shape) {
        return Creation.uniform(dtype, random, shape);
    }

    /** Values of mean 0 and variance 1, drawn in C order. */
    public static Tensor normal(DType dtype, RandomGenerator random, long... shape) {
        return Creation.normal(dtype, random, shape);
    }

    // Type, shape and lifetime

    public DType dtype() {
        return dtype;
    }

    public long[] shape() {
        return layout.shape.clone();
    }

    /** The number of axes. */
    public int ndim() {
        return layout.rank();
    }

    /** The number of elements. */
    public long size() {
        return layout.size;
    }

    /** The length of one axis. */
    public long size(int axis) {
        return layout.shape[Shapes.axis("size", axis, layout.shape)];
    }

    /** Whether the elements lie in C order without gaps, as those of every computed result do. */
    public boolean isContiguous() {
        return layout.isContiguous();
    }

    /** Returns this tensor, or throws in the name of {@code operation} if this thread cannot use it now. */
    public Tensor requireOpen(String operation) {
        storage.check(operation);
        return this;
    }

    /** Call {@code scope.keep(tensor)} instead. The whole storage moves, and with it every view of it. */
    @Override
    public void moveOutOf(Scope scope) {
        storage.moveOutOf(scope);
    }

    // Elements

    /**
     * The tensor's own memory, in C order and the machine's byte order. Writing to it changes the tensor, unseen by the
     * check that {@link #backward} makes for writes.
     *
     * @throws IllegalStateException unless the tensor {@linkplain #isContiguous is contiguous}
     */
    public MemorySegment segment() {
        return Access.segment(this);
    }

    /** The value of a tensor with one element. */
    public double item() {
        return Access.item(this);
    }

    /** One element, converted as by {@link #astype}. So for the other accessors and the exports. */
    public double getDouble(long... index) {
        return Access.getDouble(this, index);
    }

    public long getLong(long... index) {
        return Access.getLong(this, index);
    }

    public void setDouble(double value, long... index) {
        Access.setDouble(this, value, index);
    }

    public void setLong(long value, long... index) {
        Access.setLong(this, value, index);
    }

    /** Overwrites every element with {@code source}, broadcast and converted. The two may overlap. */
    public void copyFrom(Tensor source) {
        Copies.copyFrom(this, source);
    }

    /** The elements in C order. */
    public float[] toFloatArray() {
        return Access.export("toFloatArray", this, DType.FLOAT32, bytes -> bytes.toArray(ValueLayout.JAVA_FLOAT));
    }

    public double[] toDoubleArray() {
        return Access.export("toDoubleArray", this, DType.FLOAT64, bytes -> bytes.toArray(ValueLayout.JAVA_DOUBLE));
    }

    public int[] toIntArray() {
        return Access.export("toIntArray", this, DType.INT32, bytes -> bytes.toArray(ValueLayout.JAVA_INT));
    }

    public long[] toLongArray() {
        return Access.export("toLongArray", this, DType.INT64, bytes -> bytes.toArray(ValueLayout.JAVA_LONG));
    }

    // Copies

    /**
     * A contiguous copy in another type. Floating types round to nearest and integers wrap. A floating value becomes an
     * integer as by Java's cast to {@code long}, and then wraps. Anything but zero is true.
     */
    public Tensor astype(DType type) {
        return Copies.astype("astype", this, type);
    }

    /** A contiguous copy. */
    public Tensor copy() {
        return Copies.astype("copy", this, dtype);
    }

    /** This tensor if it is contiguous, else a copy that is. */
    public Tensor contiguous() {
        return Copies.contiguous(this);
    }

    // Views

    /** A view of {@code length} positions of an axis. */
    public Tensor narrow(int axis, long start, long length) {
        return Views.narrow(this, axis, start, length);
    }

    /** A view of one position of an axis, without that axis. */
    public Tensor select(int axis, long index) {
        return Views.select(this, axis, index);
    }

    /** A view whose axis {@code i} is this tensor's axis {@code axes[i]}. */
    public Tensor permute(int... axes) {
        return Views.permute(this, axes);
    }

    /** A view with the last two axes swapped. */
    public Tensor matrixTranspose() {
        return Views.matrixTranspose(this);
    }

    /** A view with the given axes reversed; none means all. */
    public Tensor flip(int... axes) {
        return Views.flip(this, axes);
    }

    /** A view that repeats elements along new leading axes and axes of size 1. */
    public Tensor broadcastTo(long... shape) {
        return Views.broadcastTo(this, shape);
    }

    /** The same elements in C order: a view where strides allow, else a copy. One size may be -1. */
    public Tensor reshape(long... shape) {
        return Views.reshape(this, shape);
    }

    // Arithmetic

    /** The elementwise sum, with broadcasting and {@linkplain DType#promote promotion}. */
    public Tensor add(Tensor other) {
        return Arithmetic.ADD.of(this, other);
    }

    /** A floating tensor keeps its type, and any other gives float64. */
    public Tensor add(double number) {
        return Arithmetic.ADD.of(this, number);
    }

    /** The tensor keeps its type, which the number must fit; only bool gives int64. */
    public Tensor add(long number) {
        return Arithmetic.ADD.of(this, number);
    }

    public Tensor subtract(Tensor other) {
        return Arithmetic.SUBTRACT.of(this, other);
    }

    public Tensor subtract(double number) {
        return Arithmetic.SUBTRACT.of(this, number);
    }

    public Tensor subtract(long number) {
        return Arithmetic.SUBTRACT.of(this, number);
    }

    public Tensor multiply(Tensor other) {
        return Arithmetic.MULTIPLY.of(this, other);
    }

    public Tensor multiply(double number) {
        return Arithmetic.MULTIPLY.of(this, number);
    }

    public Tensor multiply(long number) {
        return Arithmetic.MULTIPLY.of(this, number);
    }

    /** The sum over the given axes, which are dropped; none means all. Integers and bool give int64. */
    public Tensor sum(int... axes) {
        return Reductions.sum(this, axes);
    }

    /**
     * The matrix product, as NumPy's {@code @}: the last two axes are matrices, the others broadcast, and a tensor with
     * one axis is a vector.
     */
    public Tensor matmul(Tensor other) {
        return Matmul.of(this, other);
    }

    // Gradients

    /** A view that starts a history: what is computed from it can be differentiated with respect to it. */
    public Tensor withGrad() {
        return Node.leaf(this);
    }

    /** Whether this tensor came from {@link #withGrad} or was computed from one that did. */
    public boolean requiresGrad() {
        return node != null;
    }

    /** A view without history. */
    public Tensor detach() {
        return requireOpen("detach").detached();
    }

    /** Differentiates this single number. Nothing is changed or accumulated, so it may be called again. */
    public Gradients backward() {
        return Backward.from(this);
    }

    /** The type, the shape and the values, shortened when there are many. */
    @Override
    public String toString() {
        return Printer.print(this);
    }
}
