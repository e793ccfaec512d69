package io.chagres.sql.internal.sort;

import io.chagres.sql.internal.decimal.WideDecimals;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.UserDefinedType;
import org.apache.spark.sql.types.YearMonthIntervalType;
import org.jspecify.annotations.Nullable;

/** How a sort key lies in one of Spark's rows. */
enum KeyKind {
    BYTE,
    SHORT,
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    /** Text and binary values, which compare as unsigned bytes. */
    BYTES,
    /** A decimal of more than 18 digits. */
    WIDE_DECIMAL;

    /** Null if the bytes of a value do not tell its place in Spark's order, as with a collation or a nested value. */
    static @Nullable KeyKind of(DataType type) {
        if (type instanceof DecimalType decimal) {
            return WideDecimals.isWide(decimal) ? WIDE_DECIMAL : LONG;
        }
        if (type instanceof StringType) {
            return type.equals(DataTypes.StringType) ? BYTES : null;
        }
        if (type instanceof YearMonthIntervalType) {
            return INT;
        }
        if (type instanceof DayTimeIntervalType
                || type.getClass().getName().equals("org.apache.spark.sql.types.TimeType")) {
            return LONG;
        }
        return type instanceof UserDefinedType
                ? null
                : switch (type.typeName()) {
                    case "void", "boolean", "byte" -> BYTE;
                    case "short" -> SHORT;
                    case "integer", "date" -> INT;
                    case "long", "timestamp", "timestamp_ntz" -> LONG;
                    case "float" -> FLOAT;
                    case "double" -> DOUBLE;
                    case "binary" -> BYTES;
                    default -> null;
                };
    }
}
