package io.chagres.tensor;

import static io.chagres.tensor.internal.core.TensorInternals.detached;

import com.esotericsoftware.kryo.DefaultSerializer;
import com.esotericsoftware.kryo.serializers.JavaSerializer;
import io.chagres.memory.Keepable;
import io.chagres.memory.Scope;
import io.chagres.tensor.internal.core.Backward;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.core.ExpressionNode;
import io.chagres.tensor.internal.core.Node;
import io.chagres.tensor.internal.core.Storage;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.elements.ElementAccess;
import io.chagres.tensor.internal.elements.Printer;
import io.chagres.tensor.internal.elementwise.Copies;
import io.chagres.tensor.internal.elementwise.EagerOps;
import io.chagres.tensor.internal.elementwise.Evaluation;
import io.chagres.tensor.internal.elementwise.TypeRules;
import io.chagres.tensor.internal.indexing.Indexing;
import io.chagres.tensor.internal.indexing.Searching;
import io.chagres.tensor.internal.indexing.Sets;
import io.chagres.tensor.internal.indexing.Sorting;
import io.chagres.tensor.internal.layout.Layout;
import io.chagres.tensor.internal.layout.Shapes;
import io.chagres.tensor.internal.loops.ArrayType;
import io.chagres.tensor.internal.loops.Op;
import io.chagres.tensor.internal.manipulation.Concatenation;
import io.chagres.tensor.internal.manipulation.Rearrangements;
import io.chagres.tensor.internal.manipulation.Views;
import io.chagres.tensor.internal.matmul.Contraction;
import io.chagres.tensor.internal.matmul.Matmul;
import io.chagres.tensor.internal.reductions.ArgMax;
import io.chagres.tensor.internal.reductions.Cumulative;
import io.chagres.tensor.internal.reductions.Reductions;
import io.chagres.tensor.internal.reductions.Softmax;
import io.chagres.tensor.internal.reductions.Statistics;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * An array of any rank in native memory. Its type and shape never change. A negative axis or index counts from the end.
 *
 * <p>A method gives a new contiguous tensor in the thread's innermost scope, unless it says that it gives a view or works
 * in place. A view shares its base's memory and lifetime. Every method throws {@link IllegalArgumentException} for an
 * axis that does not exist or is named twice, for a negative size, and for shapes that do not fit together. It throws
 * {@link io.chagres.memory.BudgetExceededException} if the result does not fit the scope's budget. A write in place throws
 * {@link IllegalStateException} if its target is read-only, is a broadcast view, or records gradients.
 *
 * <p>Any number of threads may read a tensor if its scope lets them; writing and keeping need the caller's own
 * synchronization. Once the scope is closed, all but the type, the shape and {@link #toString} throw {@link
 * IllegalStateException}. Equality is identity.
 *
 * <p>Java serialization and Kryo stream its type, shape and values. The copy that is read has no gradient history, and
 * belongs to the {@linkplain Scope#automatic automatic scope}.
 */
@DefaultSerializer(JavaSerializer.class) // The JVM ignores it where Kryo is absent.
public final class Tensor extends Operand<Tensor> implements Keepable, Serializable {
    private static final long serialVersionUID = 1L;

    final transient Storage storage;
    final transient Layout layout;
    final transient @Nullable Node node;
    private final transient DType dtype;

    Tensor(Storage storage, DType dtype, Layout layout, @Nullable Node node) {
        this.storage = storage;
        this.dtype = dtype;
        this.layout = layout;
        this.node = node;
    }

    @Override
    ExpressionNode tree() {
        return new ExpressionNode(this);
    }

    @Override
    Tensor finish(ExpressionNode result) {
        return EagerOps.compute(result);
    }

    private Object writeReplace() {
        return new SerialForm(requireOpen("serialize"));
    }

    private void readObject(ObjectInputStream in) throws InvalidObjectException {
        throw new InvalidObjectException("a tensor is read through its serial form");
    }

    // Creation

    /** A tensor of zeros. With no sizes, it is a single number with no axes. */
    public static Tensor zeros(DType dtype, long... shape) {
        return Creation.zeros("zeros", dtype, shape.clone());
    }

    /**
     * One value in every element. A floating type rounds it.
     *
     * @throws IllegalArgumentException if an integer type cannot hold the value exactly
     */
    public static Tensor full(DType dtype, long value, long... shape) {
        return Creation.full(dtype, value, shape);
    }

    /** Like {@link #full(DType, long, long...)}, so an integer type refuses a fraction. */
    public static Tensor full(DType dtype, double value, long... shape) {
        return Creation.full(dtype, value, shape);
    }

    /**
     * A float32 copy of values that are in C order. With no sizes, the result has one axis.
     *
     * @throws IllegalArgumentException if the shape does not have as many elements as the array
     */
    public static Tensor of(float[] values, long... shape) {
        return Creation.fromArray(DType.FLOAT32, MemorySegment.ofArray(values), shape);
    }

    /** Like {@link #of(float[], long...)}, in float64. */
    public static Tensor of(double[] values, long... shape) {
        return Creation.fromArray(DType.FLOAT64, MemorySegment.ofArray(values), shape);
    }

    /** Like {@link #of(float[], long...)}, in int64. */
    public static Tensor of(long[] values, long... shape) {
        return Creation.fromArray(DType.INT64, MemorySegment.ofArray(values), shape);
    }

    /** Like {@link #of(float[], long...)}, in int32. */
    public static Tensor of(int[] values, long... shape) {
        return Creation.fromArray(DType.INT32, MemorySegment.ofArray(values), shape);
    }

    /** Like {@link #of(float[], long...)}, in int16. */
    public static Tensor of(short[] values, long... shape) {
        return Creation.fromArray(DType.INT16, MemorySegment.ofArray(values), shape);
    }

    /** Like {@link #of(float[], long...)}, in int8. */
    public static Tensor of(byte[] values, long... shape) {
        return Creation.fromArray(DType.INT8, MemorySegment.ofArray(values), shape);
    }

    /** Like {@link #of(float[], long...)}, in bool. */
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

    /** A tensor of ones. With no sizes, it is a single number with no axes. */
    public static Tensor ones(DType dtype, long... shape) {
        return Creation.full(dtype, 1, shape);
    }

    /** Ones on the diagonal. */
    public static Tensor eye(DType dtype, long rows, long columns) {
        return Creation.eye(dtype, rows, columns, 0);
    }

    /**
     * A vector of the values from {@code start} up to but without {@code stop}.
     *
     * @throws IllegalArgumentException if the step is 0, or an integer type cannot hold a value
     */
    public static Tensor arange(DType dtype, long start, long stop, long step) {
        return Creation.arange(dtype, start, stop, step);
    }

    /** Like {@link #arange(DType, long, long, long)}, for finite numbers. The values are computed in float64. */
    public static Tensor arange(DType dtype, double start, double stop, double step) {
        return Creation.arange(dtype, start, stop, step);
    }

    /**
     * A vector of evenly spaced values, with both ends.
     *
     * @throws IllegalArgumentException unless the type is floating
     */
    public static Tensor linspace(DType dtype, double start, double stop, long count) {
        return Creation.linspace(dtype, start, stop, count, true);
    }

    /** A tensor on all of a native segment, without a copy: in C order and the machine's byte order, at any alignment. It lives as long as the segment does and is charged to no budget. */
    public static Tensor wrap(MemorySegment memory, DType dtype, long... shape) {
        return Creation.wrap(memory, dtype, shape);
    }

    /**
     * Wraps the remaining bytes of a direct buffer.
     *
     * @throws IllegalArgumentException if the type has several bytes and the buffer is not in the machine's byte order
     */
    public static Tensor wrap(ByteBuffer buffer, DType dtype, long... shape) {
        return Creation.wrap(buffer, dtype, shape);
    }

    /** Joins tensors along an axis that they have, in their promoted type. Their other axes must be equal. */
    public static Tensor concat(List<Tensor> parts, int axis) {
        return Concatenation.concat(parts, axis);
    }

    /** Joins tensors of one shape along a new axis, in their promoted type. */
    public static Tensor stack(List<Tensor> parts, int axis) {
        return Concatenation.stack(parts, axis);
    }

    /**
     * A new matrix with ones on one diagonal and zeros elsewhere.
     *
     * @param offset how far the diagonal lies above the main one; below if negative
     */
    public static Tensor eye(DType dtype, long rows, long columns, long offset) {
        return Creation.eye(dtype, rows, columns, offset);
    }

    /** Like {@link #linspace(DType, double, double, long)}. Without {@code endpoint}, it ends one step before {@code stop}. */
    public static Tensor linspace(DType dtype, double start, double stop, long count, boolean endpoint) {
        return Creation.linspace(dtype, start, stop, count, endpoint);
    }

    /** A new tensor for the caller to fill. It holds zeros, so that it never shows what was in its memory before. */
    public static Tensor empty(DType dtype, long... shape) {
        return Creation.zeros("empty", dtype, shape.clone());
    }

    /** {@link #empty} in the type and shape of another tensor. */
    public static Tensor emptyLike(Tensor other) {
        return empty(other.dtype, other.layout.shape);
    }

    /** {@link #zeros} in the type and shape of another tensor. */
    public static Tensor zerosLike(Tensor other) {
        return zeros(other.dtype, other.layout.shape);
    }

    /** {@link #ones} in the type and shape of another tensor. */
    public static Tensor onesLike(Tensor other) {
        return ones(other.dtype, other.layout.shape);
    }

    /** {@link #full(DType, long, long...)} in the type and shape of another tensor. */
    public static Tensor fullLike(Tensor other, long value) {
        return full(other.dtype, value, other.layout.shape);
    }

    /** {@link #full(DType, double, long...)} in the type and shape of another tensor. */
    public static Tensor fullLike(Tensor other, double value) {
        return full(other.dtype, value, other.layout.shape);
    }

    /** {@link #meshgrid(List, String)} with the indexing {@code xy}, as in NumPy. */
    public static List<Tensor> meshgrid(List<Tensor> lines) {
        return meshgrid(lines, "xy");
    }

    /**
     * The coordinates of a grid: for each line, a broadcast view with one axis for every line.
     *
     * @param indexing {@code ij} for axes in the order of the lines, or {@code xy} to swap the first two
     * @throws IllegalArgumentException if a line does not have exactly one axis
     */
    public static List<Tensor> meshgrid(List<Tensor> lines, String indexing) {
        return Views.meshgrid(lines, indexing);
    }

    /**
     * A view of each tensor in the shape that they all broadcast to.
     *
     * @throws IllegalArgumentException if there is no such shape
     */
    public static List<Tensor> broadcastArrays(List<Tensor> tensors) {
        return Views.broadcastArrays(tensors);
    }

    /**
     * The shape that the given ones broadcast to.
     *
     * @throws IllegalArgumentException if there is none
     */
    public static long[] broadcastShapes(long[]... shapes) {
        return Shapes.broadcast("broadcastShapes", List.of(shapes));
    }

    /**
     * A new tensor of sums of products, in Einstein's notation as NumPy writes it: {@code "ij,jk->ik"} is the matrix
     * product. A letter names an axis, and {@code ...} stands for axes that broadcast. The letters that the result lacks
     * are summed over. Without {@code ->}, the result has the letters that occur once, in alphabetical order.
     *
     * <p>The result has the promoted type. Floating products run on OpenBLAS, two operands at a time.
     *
     * @throws IllegalArgumentException if the subscripts do not fit the tensors, or one letter has two sizes other than 1
     */
    public static Tensor einsum(String subscripts, Tensor... operands) {
        return Contraction.einsum(subscripts, List.of(operands));
    }

    // Type, shape and lifetime

    /** The type of the elements. */
    public DType dtype() {
        return dtype;
    }

    /** The length of each axis, in a new array. */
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
     * The tensor's own memory, in C order and the machine's byte order. Writing to it changes the tensor, and {@link
     * #backward} notices that as it does any other write.
     *
     * @throws IllegalStateException unless the tensor {@linkplain #isContiguous is contiguous}
     */
    public MemorySegment segment() {
        return ElementAccess.segment(this);
    }

    /**
     * The value of a tensor with one element. An int64 beyond 2^53 is rounded, which {@link #getLong} avoids.
     *
     * @throws IllegalArgumentException if there is not exactly one
     */
    public double item() {
        return ElementAccess.item(this);
    }

    /**
     * One element, converted to float64 as by {@link #astype}.
     *
     * @throws IllegalArgumentException unless there is one index for each axis
     * @throws IndexOutOfBoundsException if an index is outside its axis
     */
    public double getDouble(long... index) {
        return ElementAccess.getDouble(this, index);
    }

    /** Like {@link #getDouble}, converted to int64. */
    public long getLong(long... index) {
        return ElementAccess.getLong(this, index);
    }

    /**
     * Overwrites one element. A floating type rounds the value.
     *
     * @throws IllegalArgumentException if an integer type cannot hold the value exactly
     */
    public void setDouble(double value, long... index) {
        ElementAccess.setDouble(this, value, index);
    }

    /** Like {@link #setDouble}, and exact for every int64. */
    public void setLong(long value, long... index) {
        ElementAccess.setLong(this, value, index);
    }

    /** Overwrites every element with {@code source}, broadcast and converted. The two may overlap. */
    public void copyFrom(Tensor source) {
        Copies.copyFrom("copyFrom", this, source);
    }

    /**
     * A new array of the elements in C order, converted to float32 as by {@link #astype}.
     *
     * @throws IllegalArgumentException if there are more than a Java array holds
     */
    public float[] toFloatArray() {
        return (float[]) Copies.export("toFloatArray", this, DType.FLOAT32, ArrayType.FLOAT);
    }

    /** Like {@link #toFloatArray}, converted to float64. */
    public double[] toDoubleArray() {
        return (double[]) Copies.export("toDoubleArray", this, DType.FLOAT64, ArrayType.DOUBLE);
    }

    /** Like {@link #toFloatArray}, converted to int32. */
    public int[] toIntArray() {
        return (int[]) Copies.export("toIntArray", this, DType.INT32, ArrayType.INT);
    }

    /** Like {@link #toFloatArray}, converted to int64. */
    public long[] toLongArray() {
        return (long[]) Copies.export("toLongArray", this, DType.INT64, ArrayType.LONG);
    }

    /** Like {@link #toFloatArray}, converted to int16. */
    public short[] toShortArray() {
        return (short[]) Copies.export("toShortArray", this, DType.INT16, ArrayType.SHORT);
    }

    /** Like {@link #toFloatArray}, converted to int8. */
    public byte[] toByteArray() {
        return (byte[]) Copies.export("toByteArray", this, DType.INT8, ArrayType.BYTE);
    }

    /** Like {@link #toFloatArray}, converted to bool. */
    public boolean[] toBooleanArray() {
        return ElementAccess.toBooleans((byte[]) Copies.export("toBooleanArray", this, DType.BOOL, ArrayType.BYTE));
    }

    // Copies

    /**
     * A contiguous copy in another type. Floating types round to nearest and integers wrap. A floating value becomes an
     * int32 or int64 as by Java's cast, and a narrower integer by way of int64. Anything but zero is true.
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

    /**
     * A view of {@code length} positions of an axis.
     *
     * @throws IndexOutOfBoundsException if they do not all lie within it
     */
    public Tensor narrow(int axis, long start, long length) {
        return Views.narrow(this, axis, start, length);
    }

    /**
     * A view of one position of an axis, without that axis.
     *
     * @throws IndexOutOfBoundsException if it is outside the axis
     */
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

    /** Python's {@code start:stop:step} as a view. Bounds are clamped, so the ends of {@code long} leave a side open. */
    public Tensor slice(int axis, long start, long stop, long step) {
        return Views.slice(this, axis, start, stop, step);
    }

    /** Views of the given lengths, which must make up the axis. */
    public List<Tensor> split(int axis, long... lengths) {
        return Views.split(this, axis, lengths);
    }

    /** A view of each position of an axis. */
    public List<Tensor> unstack(int axis) {
        return Views.unstack(this, axis);
    }

    /** A view with a new axis of size 1. */
    public Tensor expandDims(int axis) {
        return Views.expandDims("expandDims", this, axis);
    }

    /** A view without the given axes of size 1; none means all such. */
    public Tensor squeeze(int... axes) {
        return Views.squeeze(this, axes);
    }

    /** The array API standard's name for {@link #permute}. */
    public Tensor permuteDims(int... axes) {
        return permute(axes);
    }

    /** A view in which one axis has moved to another position, and the others keep their order. */
    public Tensor moveaxis(int source, int destination) {
        return Views.moveaxis(this, source, destination);
    }

    /** {@link #diagonal(long)} for the main diagonal. */
    public Tensor diagonal() {
        return diagonal(0);
    }

    /**
     * A view in which a diagonal takes the place of the last two axes. It is empty if that lies outside the matrix.
     *
     * @param offset how far the diagonal lies above the main one; below if negative
     * @throws IllegalArgumentException if there are fewer than two axes
     */
    public Tensor diagonal(long offset) {
        return Views.diagonal(this, offset);
    }

    // Rearranged copies

    /** A copy, under the array API standard's name for {@code +x}. */
    public Tensor positive() {
        return Copies.astype("positive", this, dtype);
    }

    /** A copy in which the elements have moved {@code shift} positions along an axis, wrapping around at its ends. */
    public Tensor roll(long shift, int axis) {
        return Rearrangements.roll(this, shift, axis);
    }

    /** A copy of the same shape, in which the elements have moved {@code shift} positions in C order, wrapping around. */
    public Tensor roll(long shift) {
        return Rearrangements.roll(this, shift);
    }

    /**
     * A copy in which each position of an axis occurs {@code count} times in a row.
     *
     * @throws IllegalArgumentException if the count is negative
     */
    public Tensor repeat(long count, int axis) {
        return Rearrangements.repeat(this, count, axis);
    }

    /**
     * A copy in which each position of an axis occurs as often as its own count says.
     *
     * @throws IllegalArgumentException unless the counts are integers from 0 up that broadcast to the axis
     */
    public Tensor repeat(Tensor counts, int axis) {
        return Rearrangements.repeat(this, counts, axis);
    }

    /**
     * A copy that holds the whole tensor several times along each axis. The counts are for the last axes, and more counts
     * than axes add leading ones.
     *
     * @throws IllegalArgumentException if a count is negative
     */
    public Tensor tile(long... counts) {
        return Rearrangements.tile(this, counts);
    }

    /**
     * A copy with zeros around it.
     *
     * @param widths how many positions to add before the first axis, after it, before the second, and so on
     * @throws IllegalArgumentException unless there are two widths for each axis, and none is negative
     */
    public Tensor pad(long... widths) {
        return pad(widths, 0L);
    }

    /** Like {@link #pad(long...)}, with a value that must fit the type as for {@link #full(DType, long, long...)}. */
    public Tensor pad(long[] widths, long value) {
        return Rearrangements.pad(this, widths, shape -> full(dtype, value, shape));
    }

    /** Like {@link #pad(long...)}, with a value that must fit the type as for {@link #full(DType, double, long...)}. */
    public Tensor pad(long[] widths, double value) {
        return Rearrangements.pad(this, widths, shape -> full(dtype, value, shape));
    }

    /** Like {@link #pad(long...)}, with the tensor's own elements. An empty axis cannot be extended. */
    public Tensor pad(long[] widths, Padding mode) {
        return Rearrangements.pad(this, widths, mode);
    }

    /** {@link #tril(long)} for the main diagonal. */
    public Tensor tril() {
        return tril(0);
    }

    /**
     * A copy with zeros above a {@linkplain #diagonal(long) diagonal} of the last two axes.
     *
     * @throws IllegalArgumentException if there are fewer than two axes
     */
    public Tensor tril(long offset) {
        return Rearrangements.triangle("tril", this, offset, false);
    }

    /** {@link #triu(long)} for the main diagonal. */
    public Tensor triu() {
        return triu(0);
    }

    /** Like {@link #tril(long)}, with zeros below the diagonal. */
    public Tensor triu(long offset) {
        return Rearrangements.triangle("triu", this, offset, true);
    }

    // One pass, and in place

    /** Starts an expression, which is computed in one pass over memory, into a new tensor or a given one. */
    public Expression lazy() {
        return new Expression(Node.refuse("lazy", this).tree());
    }

    /**
     * Adds in place, as {@code lazy().add(other).into(this)} does, and returns this tensor.
     *
     * @throws IllegalArgumentException if the result is of a higher kind than this type, or the other records
     *     gradients
     */
    public Tensor addInPlace(Operand<?> other) {
        return Evaluation.into("addInPlace", TypeRules.apply(Op.ADD, tree(), other.tree()), this);
    }

    /** {@link #add(double)} in place, under the rules of {@link #addInPlace(Operand)}. */
    public Tensor addInPlace(double number) {
        return Evaluation.into("addInPlace", TypeRules.apply(Op.ADD, tree(), number), this);
    }

    /** {@link #add(long)} in place, under the rules of {@link #addInPlace(Operand)}. */
    public Tensor addInPlace(long number) {
        return Evaluation.into("addInPlace", TypeRules.apply(Op.ADD, tree(), number), this);
    }

    /** {@link #subtract(Operand)} in place, under the rules of {@link #addInPlace(Operand)}. */
    public Tensor subtractInPlace(Operand<?> other) {
        return Evaluation.into("subtractInPlace", TypeRules.apply(Op.SUBTRACT, tree(), other.tree()), this);
    }

    /** {@link #subtract(double)} in place, under the rules of {@link #addInPlace(Operand)}. */
    public Tensor subtractInPlace(double number) {
        return Evaluation.into("subtractInPlace", TypeRules.apply(Op.SUBTRACT, tree(), number), this);
    }

    /** {@link #subtract(long)} in place, under the rules of {@link #addInPlace(Operand)}. */
    public Tensor subtractInPlace(long number) {
        return Evaluation.into("subtractInPlace", TypeRules.apply(Op.SUBTRACT, tree(), number), this);
    }

    /** {@link #multiply(Operand)} in place, under the rules of {@link #addInPlace(Operand)}. */
    public Tensor multiplyInPlace(Operand<?> other) {
        return Evaluation.into("multiplyInPlace", TypeRules.apply(Op.MULTIPLY, tree(), other.tree()), this);
    }

    /** {@link #multiply(double)} in place, under the rules of {@link #addInPlace(Operand)}. */
    public Tensor multiplyInPlace(double number) {
        return Evaluation.into("multiplyInPlace", TypeRules.apply(Op.MULTIPLY, tree(), number), this);
    }

    /** {@link #multiply(long)} in place, under the rules of {@link #addInPlace(Operand)}. */
    public Tensor multiplyInPlace(long number) {
        return Evaluation.into("multiplyInPlace", TypeRules.apply(Op.MULTIPLY, tree(), number), this);
    }

    /** {@link #divide(Operand)} in place, under the rules of {@link #addInPlace(Operand)}. */
    public Tensor divideInPlace(Operand<?> other) {
        return Evaluation.into("divideInPlace", TypeRules.apply(Op.DIVIDE, tree(), other.tree()), this);
    }

    /** {@link #divide(double)} in place, under the rules of {@link #addInPlace(Operand)}. */
    public Tensor divideInPlace(double number) {
        return Evaluation.into("divideInPlace", TypeRules.apply(Op.DIVIDE, tree(), number), this);
    }

    /** {@link #divide(long)} in place, under the rules of {@link #addInPlace(Operand)}. */
    public Tensor divideInPlace(long number) {
        return Evaluation.into("divideInPlace", TypeRules.apply(Op.DIVIDE, tree(), number), this);
    }

    // Reductions

    /** The sum over the given axes, which are dropped; none means all. Integers and bool give int64. */
    public Tensor sum(int... axes) {
        return Reductions.sum(this, axes);
    }

    /**
     * The product over the given axes, which are dropped; none means all. Integers and bool give int64, and wrap. The
     * product of nothing is 1.
     */
    public Tensor prod(int... axes) {
        return Reductions.prod(this, axes);
    }

    /**
     * The mean over the given axes, which are dropped; none means all. Integers and bool give float64. The mean of
     * nothing is NaN.
     */
    public Tensor mean(int... axes) {
        return Reductions.mean(this, axes);
    }

    /**
     * The largest value over the given axes, which are dropped; none means all. It has this type, and is NaN if any
     * value is.
     *
     * @throws IllegalArgumentException if a reduced axis is empty
     */
    public Tensor max(int... axes) {
        return Reductions.max(this, axes);
    }

    /**
     * The least value over the given axes, which are dropped; none means all. It has this type, and is NaN if any
     * value is.
     *
     * @throws IllegalArgumentException if a reduced axis is empty
     */
    public Tensor min(int... axes) {
        return Reductions.min(this, axes);
    }

    /** Whether no value is zero, as bool, over the given axes, which are dropped; none means all. */
    public Tensor all(int... axes) {
        return Reductions.all(this, axes);
    }

    /** Whether some value is not zero, as bool, over the given axes, which are dropped; none means all. */
    public Tensor any(int... axes) {
        return Reductions.any(this, axes);
    }

    /** How many values are not zero, as int64, over the given axes, which are dropped; none means all. */
    public Tensor countNonzero(int... axes) {
        return Reductions.countNonzero(this, axes);
    }

    /**
     * The variance of a population over the given axes, which are dropped; none means all. Integers and bool give
     * float64.
     */
    public Tensor var(int... axes) {
        return Reductions.variance(this, 0, axes, false);
    }

    /** The variance with {@code correction} taken from the count: 1 for that of a sample. */
    public Tensor var(int[] axes, double correction) {
        return Reductions.variance(this, correction, axes, false);
    }

    /** The square root of {@link #var(int...)}, in its shape and type. */
    public Tensor std(int... axes) {
        return Reductions.variance(this, 0, axes, true);
    }

    /** The square root of {@link #var(int[], double)}, in its shape and type. */
    public Tensor std(int[] axes, double correction) {
        return Reductions.variance(this, correction, axes, true);
    }

    /**
     * {@code log(sum(exp(x)))} without overflow, over the given axes, which are dropped; none means all. It has the
     * type that {@link #exp} gives.
     */
    public Tensor logsumexp(int... axes) {
        return Softmax.logsumexp(this, axes);
    }

    /** The reductions in a form that keeps the reduced axes at size 1, as in {@code x.keepdims().sum(1)}. */
    public KeepDims keepdims() {
        return new KeepDims(requireOpen("keepdims"));
    }

    /** The {@linkplain #quantile(double, int...) quantile} at 0.5: the middle value, or the mean of the middle two. */
    public Tensor median(int... axes) {
        return Statistics.quantiles("median", this, new double[] {0.5}, axes).squeeze(0);
    }

    /**
     * The value below which that share of the elements lies, interpolated linearly, over the given axes, which are dropped;
     * none means all. Integers and bool give float64. It is NaN if any element is, or if there are none.
     *
     * @throws IllegalArgumentException unless the share is from 0 to 1
     */
    public Tensor quantile(double share, int... axes) {
        return quantile(new double[] {share}, axes).squeeze(0);
    }

    /** Several {@linkplain #quantile(double, int...) quantiles} from one sort, along a new first axis. */
    public Tensor quantile(double[] shares, int... axes) {
        return Statistics.quantiles("quantile", this, shares, axes);
    }

    /** {@link #argmax(int)} over all elements: one position, counted in C order. */
    public Tensor argmax() {
        return Composite.of(
                "argmax",
                List.of(detached(this)),
                () -> detached(this).reshape(size()).argmax(0));
    }

    /** {@link #argmin(int)} over all elements: one position, counted in C order. */
    public Tensor argmin() {
        return Composite.of(
                "argmin",
                List.of(detached(this)),
                () -> detached(this).reshape(size()).argmin(0));
    }

    // Searching, counting and comparing

    /**
     * The positions of the elements that are not zero, in C order: a new int64 vector for each axis.
     *
     * @throws IllegalArgumentException if there are no axes
     */
    public List<Tensor> nonzero() {
        return Searching.nonzero(this);
    }

    /**
     * A copy of the positions of an axis at which the condition is not zero, as NumPy's {@code x[mask]} gives for axis 0.
     *
     * @throws IllegalArgumentException unless the condition is a vector as long as the axis
     */
    public Tensor compress(Tensor condition, int axis) {
        return Searching.compress(this, condition, axis);
    }

    /**
     * A new vector of the elements at which the condition is not zero, in C order.
     *
     * @throws IllegalArgumentException unless the condition has this tensor's shape
     */
    public Tensor extract(Tensor condition) {
        return Searching.extract(this, condition);
    }

    /** {@link #searchsorted(Tensor, boolean)} for the first such place. */
    public Tensor searchsorted(Tensor values) {
        return searchsorted(values, false);
    }

    /**
     * Where each value would go in this vector, which must ascend as {@link #sort(int)} leaves it. That is not checked. The
     * result is int64, in the shape of the values.
     *
     * @param right whether a value goes after equal elements, and not before them
     * @throws IllegalArgumentException unless this tensor has exactly one axis
     */
    public Tensor searchsorted(Tensor values, boolean right) {
        return Searching.searchsorted(this, values, right);
    }

    /**
     * A new vector of the distinct values, ascending. Both zeros are one value, and each NaN is one of its own.
     *
     * @throws IllegalArgumentException if this tensor records gradients
     */
    public Tensor uniqueValues() {
        return Sets.uniqueValues(this);
    }

    /** The {@linkplain #uniqueValues distinct values}, and how often each occurs. */
    public UniqueCounts uniqueCounts() {
        return Sets.uniqueCounts(this);
    }

    /** The {@linkplain #uniqueValues distinct values}, and which of them each element is. */
    public UniqueInverse uniqueInverse() {
        return Sets.uniqueInverse(this);
    }

    /** The {@linkplain #uniqueValues distinct values} with their first positions, the inverse and the counts. */
    public UniqueAll uniqueAll() {
        return Sets.uniqueAll("uniqueAll", this);
    }

    /** Whether each element equals any of {@code members}, which may have any shape: bool, in this tensor's shape. */
    public Tensor isin(Tensor members) {
        return Sets.isin(this, members);
    }

    /** {@link #bincount(long)} with no least length. */
    public Tensor bincount() {
        return bincount(0);
    }

    /**
     * How often each number from 0 up occurs: a new int64 vector that ends with the largest, or has {@code minLength}
     * elements if that is more.
     *
     * @throws IllegalArgumentException unless this is a vector of integers or bool with no negative element
     */
    public Tensor bincount(long minLength) {
        return Composite.of("bincount", List.of(this), () -> Statistics.bincount(this, ones(DType.INT64), minLength));
    }

    /** Like {@link #bincount(long)}, but each element adds its weight, and the result is float64. */
    public Tensor bincount(Tensor weights, long minLength) {
        return Composite.of(
                "bincount",
                List.of(this, weights),
                () -> Statistics.bincount(this, Composite.as(weights, DType.FLOAT64), minLength));
    }

    /** {@link #isclose(Tensor, double, double)} with NumPy's tolerances: 1e-5 relative and 1e-8 absolute. */
    public Tensor isclose(Tensor other) {
        return isclose(other, 1e-5, 1e-8);
    }

    /**
     * Whether {@code |this - other| <= atol + rtol * |other|}, as bool in the broadcast shape. An infinity is close only to
     * itself, and NaN to nothing.
     */
    public Tensor isclose(Tensor other, double rtol, double atol) {
        return Statistics.isclose(this, other, rtol, atol);
    }

    // Along one axis

    /**
     * {@code exp(x)} divided by its sum along an axis, without overflow, in this shape and the type that {@link #exp}
     * gives.
     */
    public Tensor softmax(int axis) {
        return Softmax.of("softmax", this, axis, false);
    }

    /** The logarithm of {@link #softmax}, which stays accurate where that rounds to 0. */
    public Tensor logSoftmax(int axis) {
        return Softmax.of("logSoftmax", this, axis, true);
    }

    /**
     * The first position of the largest value, or of NaN, as int64. The axis is dropped.
     *
     * @throws IllegalArgumentException if it is empty
     */
    public Tensor argmax(int axis) {
        return ArgMax.position("argmax", this, axis, true);
    }

    /** Like {@link #argmax(int)}, for the least value. */
    public Tensor argmin(int axis) {
        return ArgMax.position("argmin", this, axis, false);
    }

    /** Running sums, in the type that {@link #sum} gives. */
    public Tensor cumulativeSum(int axis) {
        return Cumulative.of("cumulativeSum", this, axis, true);
    }

    /**
     * Running products, in this shape and the type that {@link #prod} gives.
     *
     * @throws IllegalArgumentException if this tensor records gradients
     */
    public Tensor cumulativeProd(int axis) {
        return Cumulative.of("cumulativeProd", this, axis, false);
    }

    /** Like {@link #cumulativeSum(int)}. With {@code includeInitial}, the axis is one longer and starts with 0. */
    public Tensor cumulativeSum(int axis, boolean includeInitial) {
        return Composite.of(
                "cumulativeSum",
                List.of(this),
                () -> includeInitial ? Statistics.withInitial(cumulativeSum(axis), axis, 0) : cumulativeSum(axis));
    }

    /** Like {@link #cumulativeProd(int)}. With {@code includeInitial}, the axis is one longer and starts with 1. */
    public Tensor cumulativeProd(int axis, boolean includeInitial) {
        return Composite.of(
                "cumulativeProd",
                List.of(this),
                () -> includeInitial ? Statistics.withInitial(cumulativeProd(axis), axis, 1) : cumulativeProd(axis));
    }

    /** Each element less the one before it, in this type, so the axis is one shorter. For bool, whether the two differ. */
    public Tensor diff(int axis) {
        return diff(axis, 1);
    }

    /**
     * {@link #diff(int)}, applied {@code times} times.
     *
     * @throws IllegalArgumentException if that is negative
     */
    public Tensor diff(int axis, int times) {
        return Statistics.diff(this, axis, times);
    }

    /** A stable sort, ascending. NaN counts as the largest value. */
    public Tensor sort(int axis) {
        return sort(axis, false);
    }

    /** Like {@link #sort(int)}, in either direction. Equal values keep their order in both. */
    public Tensor sort(int axis, boolean descending) {
        return Sorting.sort(this, axis, descending);
    }

    /** The positions, as int64, from which {@link #sort} takes its values. */
    public Tensor argsort(int axis) {
        return argsort(axis, false);
    }

    /** The positions, as int64, from which {@link #sort(int, boolean)} takes its values. */
    public Tensor argsort(int axis, boolean descending) {
        return Sorting.argsort(this, axis, descending);
    }

    /**
     * The {@code k} largest values along an axis, the largest first. Of equal ones the earlier comes first.
     *
     * @throws IllegalArgumentException if the axis does not have that many
     */
    public TopK topK(long k, int axis) {
        return Sorting.topK(this, k, axis);
    }

    /**
     * The given positions of an axis. The axes of {@code indices} take the place of that one.
     *
     * @throws IllegalArgumentException unless the indices are integers
     * @throws IndexOutOfBoundsException if one is outside the axis
     */
    public Tensor take(Tensor indices, int axis) {
        return Indexing.take(this, indices, axis);
    }

    /** Gathers: each index names a position along the axis, at its own place on the others, which broadcast. */
    public Tensor takeAlongAxis(Tensor indices, int axis) {
        return Indexing.gather("takeAlongAxis", this, indices, axis);
    }

    /** Writes, in place, where {@link #takeAlongAxis} reads. Of several values for one element the last stays. */
    public void scatter(Tensor indices, Tensor values, int axis) {
        Indexing.scatter(this, indices, values, axis);
    }

    /**
     * The matrix product, as NumPy's {@code @}: the last two axes are matrices, the others broadcast, and a tensor with
     * one axis is a vector.
     */
    public Tensor matmul(Tensor other) {
        return Matmul.of(this, other);
    }

    /**
     * A copy to which each value has been added where {@link #takeAlongAxis} would read. Unlike {@link #scatter}, it leaves
     * this tensor as it is, and all values for one element count. The values broadcast to the indices, and the result has
     * this shape and the promoted type.
     *
     * @throws IllegalArgumentException unless the indices are integers with as many axes as this tensor
     * @throws IndexOutOfBoundsException if an index is outside the axis
     */
    public Tensor scatterAdd(Tensor indices, Tensor values, int axis) {
        return Indexing.scatterAdd(this, indices, values, axis);
    }

    /** {@link #tensordot(Tensor, int[], int[])} over the last {@code count} axes of this and the first of the other. */
    public Tensor tensordot(Tensor other, int count) {
        return Contraction.tensordot(this, other, count);
    }

    /**
     * Sums of products over pairs of axes, in the promoted type. The result has this tensor's other axes, then the other's.
     *
     * @throws IllegalArgumentException if the axes of a pair differ in size
     */
    public Tensor tensordot(Tensor other, int[] axes, int[] otherAxes) {
        return Contraction.tensordot(this, other, axes, otherAxes);
    }

    /** {@link #vecdot(Tensor, int)} along the last axis. */
    public Tensor vecdot(Tensor other) {
        return vecdot(other, -1);
    }

    /**
     * The dot products of the vectors along an axis, which is dropped, in the promoted type. The other axes broadcast.
     *
     * @throws IllegalArgumentException if the vectors differ in length
     */
    public Tensor vecdot(Tensor other, int axis) {
        return Contraction.vecdot(this, other, axis);
    }

    // Gradients

    /**
     * A view that starts a history: what is computed from it can be differentiated with respect to it.
     *
     * @throws IllegalArgumentException unless the type is floating
     */
    public Tensor withGrad() {
        return Node.leaf(this);
    }

    /** Whether this tensor came from {@link #withGrad} or was computed from one that did. */
    public boolean requiresGrad() {
        return node != null;
    }

    /** A view without history. */
    public Tensor detach() {
        return detached(requireOpen("detach"));
    }

    /**
     * Differentiates this single number. Nothing is changed or accumulated, so it may be called again.
     *
     * @throws IllegalArgumentException if there is not exactly one element
     * @throws IllegalStateException if it records no gradients, or a value that it needs has been changed or closed
     */
    public Gradients backward() {
        return new Gradients(Backward.from(this));
    }

    /** The type, the shape and the values, shortened when there are many. */
    @Override
    public String toString() {
        return Printer.print(this);
    }
}
