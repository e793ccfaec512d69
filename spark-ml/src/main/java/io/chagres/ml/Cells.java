package io.chagres.ml;

import java.io.Serializable;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.collection.Iterator;
import scala.collection.Seq;

/**
 * Reads numbers out of vectors, arrays and scalars.
 *
 * @param subject starts each message, such as {@code fit: column 'features'}
 */
record Cells(String subject) implements Serializable {
    /** For a column that is there and holds numbers. */
    static Cells of(String operation, StructType schema, String column) {
        Cells cells = new Cells(operation + ": column '" + column + "'");
        DataType type = field(operation, schema, column).dataType();
        DataType element = type instanceof ArrayType array ? array.elementType() : type;
        if (!(element instanceof NumericType) && !type.equals(SQLDataTypes.VectorType())) {
            throw cells.wrong("is " + type.simpleString() + ", but must be a vector, an array of numbers or a number");
        }
        return cells;
    }

    static StructField field(String operation, StructType schema, String column) {
        if (schema.getFieldIndex(column).isEmpty()) {
            throw new IllegalArgumentException(operation + ": there is no column '" + column + "', only "
                    + String.join(", ", schema.fieldNames()));
        }
        return schema.apply(column);
    }

    /** The column of exactly that name, dots and all. */
    static Column column(String name) {
        return functions.col("`" + name.replace("`", "``") + "`");
    }

    /** The result may be the cell's own array. */
    double[] read(@Nullable Object cell) {
        return switch (cell) {
            case null -> throw wrong("has a null. Drop such rows, or fill them in");
            case Vector vector -> vector.toArray();
            case Number number -> new double[] {number.doubleValue()};
            case Seq<?> array -> {
                double[] values = new double[array.size()];
                Iterator<?> elements = array.iterator();
                for (int i = 0; i < values.length; i++) {
                    Object element = elements.next();
                    if (!(element instanceof Number number)) {
                        throw wrong("has " + describe(element) + " at index " + i + ", where a number must be");
                    }
                    values[i] = number.doubleValue();
                }
                yield values;
            }
            default -> throw wrong("has " + describe(cell) + ", but must be a vector, an array of numbers or a number");
        };
    }

    /** Also refuses what float32 cannot hold. */
    double[] readFinite(@Nullable Object cell) {
        double[] values = read(cell);
        for (int i = 0; i < values.length; i++) {
            if (!(Math.abs(values[i]) <= Float.MAX_VALUE)) {
                throw wrong("has " + values[i] + " at index " + i + ", where a finite float32 must be. Drop such"
                        + " rows, or fill them in");
            }
        }
        return values;
    }

    double[] requireLength(double[] values, int length) {
        if (values.length != length) {
            throw wrong("has a row of " + values.length + " values, but its first row has " + length
                    + ". Give all rows one length");
        }
        return values;
    }

    private static String describe(@Nullable Object value) {
        return value == null
                ? "null"
                : value instanceof Seq ? "an array" : "a " + value.getClass().getSimpleName();
    }

    BadRowException wrong(String what) {
        return new BadRowException(subject + " " + what + ".");
    }

    /** A type of its own, so that the driver can pick it out of a failed job. */
    static final class BadRowException extends IllegalArgumentException {
        private static final long serialVersionUID = 1L;

        BadRowException(String message) {
            super(message);
        }
    }
}
