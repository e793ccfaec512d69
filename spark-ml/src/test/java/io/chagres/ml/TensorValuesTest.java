package io.chagres.ml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.serializer.JavaSerializer;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.serializer.SerializerInstance;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Tuple2;
import scala.reflect.ClassTag;

class TensorValuesTest {
    private static final ClassTag<Tensor> TAG = ClassTag.apply(Tensor.class);

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyTypeAndViewSurvivesAndOutlivesTheReadersScope(boolean kryo) {
        SerializerInstance serializer =
                (kryo ? new KryoSerializer(new SparkConf()) : new JavaSerializer(new SparkConf())).newInstance();
        for (DType dtype : DType.values()) {
            Tensor base = Tensor.arange(DType.INT32, 0, 210_000, 1)
                    .remainder(101)
                    .astype(dtype)
                    .reshape(1, 3, 70_000);
            for (Tensor sent :
                    List.of(base, base.flip(2), base.permute(2, 1, 0), base.narrow(1, 0, 0), Tensor.ones(dtype))) {
                Tensor received;
                try (Scope scope = Scope.open()) {
                    received = serializer.deserialize(serializer.serialize(sent, TAG), TAG);
                }
                assertThat(received.dtype()).isEqualTo(dtype);
                assertThat(received.shape()).isEqualTo(sent.shape());
                assertThat(received.segment().mismatch(sent.contiguous().segment()))
                        .isEqualTo(-1);
            }
        }
        ByteBuffer whole = serializer.serialize(Tensor.ones(DType.INT8, 5000), TAG);
        assertThatThrownBy(() -> serializer.deserialize(whole.limit(4000), TAG)).isInstanceOf(Exception.class);
        Tensor closed;
        try (Scope scope = Scope.open()) {
            closed = Tensor.ones(DType.INT8, 1);
        }
        assertThatThrownBy(() -> serializer.serialize(closed, TAG)).hasStackTraceContaining("which is closed");
    }

    @Test
    void tensorsCrossAShuffleAndAreCaptured() {
        Tensor captured = Tensor.of(new double[] {1, 10});
        Tensor sum = Sparks.context()
                .parallelize(List.of(1, 2, 3, 4), 4)
                .mapToPair(i -> new Tuple2<>(i % 2, captured.multiply(i)))
                .reduceByKey(Tensor::add, 2)
                .values()
                .reduce(Tensor::add);
        assertThat(sum.toDoubleArray()).containsExactly(10, 100);
    }

    @Test
    void columnsConvertBothWays() {
        Dataset<Row> arrays = Sparks.spark().sql("SELECT array(id, -id) AS a FROM range(0, 10, 1, 2)");
        JavaRDD<Tensor> matrices = TensorColumns.toTensors(arrays, "a", DType.FLOAT32, 4);
        assertThat(matrices.collect()).extracting(matrix -> matrix.size(0)).containsExactly(4L, 1L, 4L, 1L);
        Dataset<Row> vectors = TensorColumns.toVectors(Sparks.spark(), matrices, "v");
        Dataset<Row> back =
                TensorColumns.toArrays(Sparks.spark(), TensorColumns.toTensors(vectors, "v", DType.INT64, 3), "a");
        assertThat(back.collectAsList())
                .isEqualTo(arrays.selectExpr("CAST(a AS array<double>)").collectAsList());
        assertThatThrownBy(() -> TensorColumns.toTensors(
                                Sparks.spark().sql("SELECT sequence(0, id) AS a FROM range(0, 2, 1, 1)"),
                                "a",
                                DType.FLOAT32,
                                4)
                        .count())
                .hasMessageContaining("column 'a' has a row of 2 values, but its first row has 1");
    }
}
