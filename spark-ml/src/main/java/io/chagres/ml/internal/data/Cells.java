package io.chagres.ml.internal.data;

import java.io.Serializable;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntToDoubleFunction;
import java.util.stream.Collectors;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.VectorUDT;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Reads numbers out of vectors, arrays and scalars in Catalyst's internal form.
 *
 * @param subject starts each message, such as {@code fit: column 'features'}
 */
public record Cells(String subject) implements Serializable {
    private static final VectorUDT VECTORS = new VectorUDT();

    /** For a column that is there and holds numbers. */
    public static Cells of(String operation, StructType schema, String column) {
        Cells cells = new Cells(operation + ": column '" + column + "'");
        cells.requireNumbers(field(operation, schema, column).dataType());
        return cells;
    }

    /** For a message about all inputs of a network. */
    public static Cells together(List<Cells> all) {
        return new Cells(all.getFirst().subject
                + all.stream()
                        .skip(1)
                        .map(one -> ", with" + one.subject.substring(one.subject.indexOf(':') + 1) + ",")
                        .collect(Collectors.joining())
                        .replace(",,", ","));
    }

    public void requireNumbers(DataType type) {
        if (!(element(type) instanceof NumericType) && !(type instanceof VectorUDT)) {
            throw wrong("is " + type.simpleString() + ", but must be a vector, an array of numbers or a number");
        }
    }

    /** The type of an array's elements, and any other type itself. */
    public static DataType element(DataType type) {
        return type instanceof ArrayType array ? array.elementType() : type;
    }

    public static StructField field(String operation, StructType schema, String column) {
        if (schema.getFieldIndex(column).isEmpty()) {
            throw new IllegalArgumentException(operation + ": there is no column '" + column + "', only "
                    + String.join(", ", schema.fieldNames()));
        }
        if (Arrays.stream(schema.fieldNames()).filter(column::equals).count() > 1) {
            throw new IllegalArgumentException(
                    operation + ": there are several columns '" + column + "'. Drop or rename all but one.");
        }
        return schema.apply(column);
    }

    /** The column of exactly that name, dots and all. */
    public static Column column(String name) {
        return functions.col("`" + name.replace("`", "``") + "`");
    }

    public static boolean isInteger(DataType type) {
        return type instanceof IntegralType || (type instanceof DecimalType decimal && decimal.scale() <= 0);
    }

    /** Copies a cell of a type that {@link #requireNumbers} accepts. */
    public Numbers read(@Nullable Object cell, DataType type) {
        if (cell == null) {
            throw wrong("has a null. Drop such rows, or fill them in");
        }
        if (type instanceof VectorUDT) {
            Vector vector = VECTORS.deserialize(cell);
            return vector instanceof SparseVector sparse
                    ? Numbers.sparse(sparse.size(), sparse.indices(), sparse.values())
                    : Numbers.of(vector.toArray());
        }
        ArrayData array = cell instanceof ArrayData many ? many : new GenericArrayData(new Object[] {cell});
        for (int i = 0; i < array.numElements(); i++) {
            if (array.isNullAt(i)) {
                throw wrong("has null at index " + i + ", where a number must be");
            }
        }
        DataType element = element(type);
        if (isInteger(element)) {
            return integers(array, element);
        }
        return switch (element) {
            case FloatType _ -> reals(array, array::getFloat);
            case DecimalType _ -> reals(array, i -> ((Decimal) array.get(i, element)).toDouble());
            default -> Numbers.of(array.toDoubleArray());
        };
    }

    private static Numbers reals(ArrayData array, IntToDoubleFunction element) {
        double[] values = new double[array.numElements()];
        Arrays.setAll(values, element);
        return Numbers.of(values);
    }

    private Numbers integers(ArrayData array, DataType element) {
        long[] values = new long[array.numElements()];
        for (int i = 0; i < values.length; i++) {
            Object value = array.get(i, element);
            Number whole = value instanceof Decimal decimal ? decimal.toJavaBigInteger() : (Number) value;
            if (whole instanceof BigInteger big && big.bitLength() >= Long.SIZE) {
                throw wrong("has " + big + " at index " + i + ", which no tensor holds exactly. If it may be rounded,"
                        + " cast the column to double");
            }
            values[i] = whole.longValue();
        }
        return Numbers.of(values);
    }

    /** Also refuses what is outside the range of float32. */
    public Numbers readFinite(@Nullable Object cell, DataType type) {
        Numbers numbers = read(cell, type);
        double[] values = numbers.values;
        for (int i = 0; i < values.length; i++) {
            if (!(Math.abs(values[i]) <= Float.MAX_VALUE)) {
                throw wrong("has " + values[i] + " at index " + numbers.index(i)
                        + ", where a finite float32 must be. Drop such" + " rows, or fill them in");
            }
        }
        return numbers;
    }

    public Numbers requireLength(Numbers numbers, int length) {
        if (numbers.length() != length) {
            throw wrong("has a row of " + numbers.length() + " values, but its first row has " + length
                    + ". Give all rows one length");
        }
        return numbers;
    }

    public BadRowException wrong(String what) {
        return new BadRowException(subject + " " + what + ".");
    }

    /** A type of its own, so that the driver can pick it out of a failed job. */
    public static final class BadRowException extends IllegalArgumentException {
        private static final long serialVersionUID = 1L;

        BadRowException(String message) {
            super(message);
        }
    }
}
