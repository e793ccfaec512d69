package io.chagres.ffi.blas;

import java.lang.foreign.MemorySegment;

/**
 * A strided matrix inside a segment, counted in elements. Making one checks nothing: the routines do.
 *
 * @param offset the first element
 * @param rowStride the distance from one row to the next
 * @param columnStride the distance from one column to the next
 */
public record Matrix(MemorySegment data, long offset, long rows, long columns, long rowStride, long columnStride) {

    /** That many rows, from the given one on. */
    public Matrix rows(long first, long count) {
        return new Matrix(data, offset + first * rowStride, count, columns, rowStride, columnStride);
    }

    /** That many columns, from the given one on. */
    public Matrix columns(long first, long count) {
        return new Matrix(data, offset + first * columnStride, rows, count, rowStride, columnStride);
    }

    public Matrix transposed() {
        return new Matrix(data, offset, columns, rows, columnStride, rowStride);
    }

    /** Whether BLAS can take it as it is: adjacent elements one way, a leading dimension the other, all in 32 bits. */
    public boolean fitsBlas() {
        return isRowMajor() || isColumnMajor();
    }

    boolean isRowMajor() {
        return fits(rows, columns, rowStride, columnStride);
    }

    boolean isColumnMajor() {
        return fits(columns, rows, columnStride, rowStride);
    }

    /** The stride of an axis of size 1 means nothing. */
    private static boolean fits(long lines, long length, long lineStride, long step) {
        return lines >= 1
                && lines <= Integer.MAX_VALUE
                && length >= 1
                && length <= Integer.MAX_VALUE
                && (length == 1 || step == 1)
                && (lines == 1 || (lineStride >= length && lineStride <= Integer.MAX_VALUE));
    }

    /** The leading dimension of a matrix that is row-major. */
    int rowLeading() {
        return (int) (rows == 1 ? columns : rowStride);
    }

    /** The leading dimension of a matrix that is column-major. */
    int columnLeading() {
        return (int) (columns == 1 ? rows : columnStride);
    }

    /** The bytes from the first element to the last, after every check that native code relies on. */
    MemorySegment span(String routine, String role, Precision precision, boolean written) {
        if (!fitsBlas()) {
            throw refuse(routine, role, "is empty, beyond 32 bits, or has strides that BLAS cannot express");
        }
        long length = (rows - 1) * rowStride + (columns - 1) * columnStride + 1; // Each product is below 2^62.
        long capacity = data.byteSize() / precision.bytes;
        if (offset < 0 || offset > capacity - length) {
            throw refuse(routine, role, "does not lie within its " + capacity + " elements");
        }
        if (!data.isNative() || data.address() % precision.bytes != 0) {
            throw refuse(routine, role, "is not in native memory aligned to " + precision.bytes + " bytes");
        }
        if (written && data.isReadOnly()) {
            throw refuse(routine, role, "is read-only");
        }
        if (!data.scope().isAlive()) {
            throw new IllegalStateException(routine + ": the memory of " + role + " is closed");
        }
        if (!data.isAccessibleBy(Thread.currentThread())) {
            throw new WrongThreadException(routine + ": the memory of " + role + " belongs to another thread");
        }
        return data.asSlice(offset * precision.bytes, length * precision.bytes);
    }

    static void requireApart(String routine, MemorySegment written, MemorySegment other) {
        if (written.address() < other.address() + other.byteSize()
                && other.address() < written.address() + written.byteSize()) {
            throw new IllegalArgumentException(routine + ": an output overlaps another argument");
        }
    }

    IllegalArgumentException refuse(String routine, String role, String why) {
        return new IllegalArgumentException(routine + ": " + role + " (" + this + ") " + why);
    }

    @Override
    public String toString() {
        return rows + " x " + columns + " at " + offset + " with strides " + rowStride + " and " + columnStride;
    }
}
