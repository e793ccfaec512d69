package io.chagres.ml;

import io.chagres.memory.Scope;
import io.chagres.ml.internal.data.Batches;
import io.chagres.ml.internal.data.Cells;
import io.chagres.ml.internal.data.Numbers;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.Function;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** Converts between a column and matrices of its rows, in order. No integer is rounded on the way. */
public final class TensorColumns {
    private TensorColumns() {}

    /**
     * The rows of a vector, array or number column, as matrices that the collector frees. A null, rows of different
     * lengths in one matrix, or a number outside the range of an integer {@code dtype} fail the task.
     *
     * @param rows the most in one matrix; the last of a partition may have fewer
     */
    public static JavaRDD<Tensor> toTensors(Dataset<?> data, String column, DType dtype, int rows) {
        if (rows < 1) {
            throw new IllegalArgumentException("toTensors: a matrix needs 1 or more rows, not " + rows);
        }
        Cells cells = Cells.of("toTensors", data.schema(), column);
        Dataset<Row> selected = data.select(Cells.column(column));
        DataType type = selected.schema().apply(0).dataType();
        return selected.queryExecution()
                .toRdd()
                .toJavaRDD()
                .map(row -> cells.read(row.isNullAt(0) ? null : row.get(0, type), type))
                .mapPartitions(input -> Batches.of(input, rows, batch -> List.of(matrix(batch, cells, dtype))));
    }

    private static Tensor matrix(List<Numbers> rows, Cells cells, DType dtype) {
        for (Numbers row : rows) {
            cells.requireLength(row, rows.getFirst().length());
            if (!dtype.isFloating() && dtype != DType.BOOL) {
                requireRange(row, cells, dtype);
            }
        }
        try (Scope.Entry _ = Scope.automatic().enter();
                Scope temporary = Scope.open()) {
            return temporary.keep(Numbers.matrix(rows).astype(dtype));
        }
    }

    /** A fraction is cut off, as by SQL's CAST. */
    private static void requireRange(Numbers row, Cells cells, DType dtype) {
        if (dtype == DType.INT64 && row.isBeyondDouble()) {
            return;
        }
        double end = Math.scalb(1.0, Byte.SIZE * dtype.byteSize() - (dtype == DType.UINT8 ? 0 : 1));
        double start = dtype == DType.UINT8 ? 0 : -end;
        for (double value : row.values) {
            if (!(Math.ceil(value) >= start && value < end)) {
                throw cells.wrong("has " + value + ", which " + dtype + " cannot hold. Ask for a wider type");
            }
        }
    }

    /** A vector for each row of each matrix. An integer that {@code double} would round fails the task. */
    public static Dataset<Row> toVectors(SparkSession spark, JavaRDD<Tensor> matrices, String column) {
        return toColumn(spark, matrices, column, SQLDataTypes.VectorType(), row -> Vectors.dense(doubles(row, column)));
    }

    /** An {@code array<double>} for each row of each matrix. An integer that it would round fails the task. */
    public static Dataset<Row> toArrays(SparkSession spark, JavaRDD<Tensor> matrices, String column) {
        DataType type = DataTypes.createArrayType(DataTypes.DoubleType, false);
        return toColumn(spark, matrices, column, type, row -> doubles(row, column));
    }

    /** An {@code array<bigint>} for each row of each matrix. A matrix of a floating type fails the task. */
    public static Dataset<Row> toLongArrays(SparkSession spark, JavaRDD<Tensor> matrices, String column) {
        return toColumn(spark, matrices, column, DataTypes.createArrayType(DataTypes.LongType, false), row -> {
            if (row.dtype().isFloating()) {
                throw new IllegalArgumentException("column '" + column + "' is made of integers, but a tensor is "
                        + row.dtype() + ". Convert it with astype, or use toArrays.");
            }
            return row.toLongArray();
        });
    }

    private static double[] doubles(Tensor row, String column) {
        if (row.dtype() == DType.INT64) {
            for (long value : row.toLongArray()) {
                if (!Numbers.fitsDouble(value)) {
                    throw new IllegalArgumentException("column '" + column + "' is made of doubles, which would round "
                            + value + ". Use toLongArrays, or convert the tensor with astype.");
                }
            }
        }
        return row.toDoubleArray();
    }

    private static Dataset<Row> toColumn(
            SparkSession spark, JavaRDD<Tensor> matrices, String column, DataType type, Function<Tensor, Object> cell) {
        JavaRDD<Row> rows = matrices.flatMap(matrix -> {
                    if (matrix.ndim() != 2) {
                        throw new IllegalArgumentException(
                                "column '" + column + "' is made of matrices, but a tensor" + " has the shape "
                                        + Arrays.toString(matrix.shape()) + ". Reshape it to [rows, values].");
                    }
                    return LongStream.range(0, matrix.size(0))
                            .mapToObj(row -> matrix.select(0, row))
                            .iterator();
                })
                .map(row -> {
                    try (Scope temporary = Scope.open()) {
                        return RowFactory.create(cell.call(row));
                    }
                });
        return spark.createDataFrame(rows, new StructType().add(column, type, false));
    }
}
