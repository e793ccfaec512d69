package io.chagres.ml;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.util.ArrayList;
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

/** Converts between a column and matrices of its rows, in order. Values pass through {@code double}. */
public final class TensorColumns {
    private TensorColumns() {}

    /**
     * The rows of a vector, array or number column, as matrices that the collector frees. A null, or rows of different
     * lengths in one matrix, fail the task.
     *
     * @param rows the most in one matrix; the last of a partition may have fewer
     */
    public static JavaRDD<Tensor> toTensors(Dataset<?> data, String column, DType dtype, int rows) {
        if (rows < 1) {
            throw new IllegalArgumentException("toTensors: a matrix needs 1 or more rows, not " + rows);
        }
        Cells cells = Cells.of("toTensors", data.schema(), column);
        return data.select(Cells.column(column))
                .javaRDD()
                .mapPartitions(input -> Batches.of(input, rows, batch -> List.of(matrix(batch, cells, dtype))));
    }

    private static Tensor matrix(List<Row> rows, Cells cells, DType dtype) {
        List<double[]> values = new ArrayList<>();
        for (Row row : rows) {
            values.add(cells.read(row.get(0)));
            cells.requireLength(values.getLast(), values.getFirst().length);
        }
        try (Scope.Entry _ = Scope.automatic().enter();
                Scope temporary = Scope.open()) {
            return temporary.keep(Batches.matrix(values).astype(dtype));
        }
    }

    /** A vector for each row of each matrix. */
    public static Dataset<Row> toVectors(SparkSession spark, JavaRDD<Tensor> matrices, String column) {
        return toColumn(spark, matrices, column, SQLDataTypes.VectorType(), row -> Vectors.dense(row.toDoubleArray()));
    }

    /** An {@code array<double>} for each row of each matrix. */
    public static Dataset<Row> toArrays(SparkSession spark, JavaRDD<Tensor> matrices, String column) {
        return toColumn(
                spark, matrices, column, DataTypes.createArrayType(DataTypes.DoubleType, false), Tensor::toDoubleArray);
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
